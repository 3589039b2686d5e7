import { describe, expect, it } from 'vitest';
import { errored, failed, grid, madeUpRun, tasks, unfaulted } from '../measure/run.fixture.ts';
import { gateOf, passing } from './gate.fixture.ts';

const run = (script?, fields = {}) => madeUpRun({ tasks: tasks(10, 50), ...fields }, script);
const maxDrop = { gate: [{ metric: 'pass^1', maxDrop: 0.1 }] };

it('judges pass^1 in each shared cell when no rule speaks of the baseline', () => {
  const cells = [...grid([0], [0, 0.2]), { epsilon: 0, lambda: 0, condition: 'environment' }];
  const worse = ({ condition }) => ({ respelt: 1, ...(condition === 'plain' ? {} : failed) });
  const { verdict, rules } = gateOf(
    run(worse, { cells }),
    run(() => ({ respelt: 1 }), { cells }),
  );
  expect(verdict).toBe('fail');
  expect(rules[0]?.cells.map((cell) => cell.verdict)).toEqual(['pass', 'pass', 'fail']);
});

// No spread, so the margin is 1.96²/500 + 1/1000.
it('passes an unchanged agent, with the largest drop not ruled out', () => {
  expect(gateOf(run(passing(40)), run(passing(40))).rules).toMatchObject([
    { verdict: 'pass', detail: expect.stringContaining('a drop of up to 0.009 is not ruled out') },
  ]);
});

it.each([
  [50, 'pass'],
  [47, 'pass'],
  [46, 'inconclusive'],
  [44, 'fail'],
])('with maxDrop 0.1, %d passes in 50 against 50 is %s', (passes, verdict) => {
  expect(gateOf(run(passing(passes), maxDrop), run()).verdict).toBe(verdict);
});

it('is inconclusive with no baseline, and says so', () => {
  expect(gateOf(run(undefined, maxDrop)).rules).toMatchObject([
    { doubt: 'no-baseline', detail: expect.stringContaining('--baseline') },
  ]);
});

it.each([{}, maxDrop])('lets no ungraded trial on either side decide %o', (fields) => {
  expect(gateOf(run(passing(35, errored), fields), run()).rules[0]?.doubt).toBe('ungraded');
  expect(gateOf(run(passing(35), fields), run(passing(35, errored))).rules[0]?.doubt).toBe('ungraded');
  for (const partial of [passing(35, null), () => errored])
    expect(gateOf(run(passing(35), fields), run(partial)).rules[0]?.doubt).toBe('partial-baseline');
  expect(gateOf(run(passing(10), fields), run(passing(35, errored))).verdict).toBe('fail');
});

it('does not pass a run that was cut short because it found no drop', () => {
  const small = { tasks: tasks(1, 5) };
  expect(gateOf(run(passing(2, null), small), run(undefined, small)).verdict).toBe('inconclusive');
});

it('needs the stress to have arrived in both runs', () => {
  const [calm, stormy] = [() => unfaulted, undefined].map((script) =>
    run(script, { cells: grid([0], [0.2]) }),
  );
  expect([gateOf(calm, stormy), gateOf(stormy, calm)].map(({ rules }) => rules[0]?.doubt)).toEqual([
    'no-stress',
    'no-stress',
  ]);
});

it.each(['volume', 'weightedVolume', 'pass@2', 'silentFailures', 'p90 steps', 'outcomeConsistency'])(
  'holds %s to a baseline, in the direction that is worse for it',
  (metric) => {
    const fields = { gate: [{ metric, baseline: true }] };
    const slow = {
      ...failed,
      resources: { durationMs: 1, steps: 9, modelCalls: 0, errors: 0, callLatencyMs: 1 },
    };
    const [good, bad] = [run(undefined, fields), run(passing(25, slow), fields)];
    expect([gateOf(bad, good), gateOf(good, bad), gateOf(bad, bad)].map(({ verdict }) => verdict)).toEqual([
      'fail',
      'pass',
      'pass',
    ]);
  },
);

describe('a baseline of another design', () => {
  it('is compared on the tasks and cells that it shares, and says so', () => {
    const extra = ({ task, lambda }) => (task !== 't10' && lambda > 0 ? failed : {});
    const gate = gateOf(run(extra, { cells: grid([0], [0, 0.2]) }), run(undefined, { tasks: tasks(9, 20) }));
    expect(gate).toMatchObject({ verdict: 'pass', baseline: { tasks: 9, cells: 1, paired: true } });
    expect(gate.notes.join(' ')).toMatch(/not used for t10.*1 cell.*different numbers of trials/);
  });

  it.each([2, null])('is not paired by repeat when its seed is %s', (seed) => {
    const { rules, notes } = gateOf(run(passing(25)), run(passing(25), { seed }));
    // Two independent means of 500 trials at a half: 1.96 √(2 × 0.25/490 + (1.96/500)²) + 1/1000.
    expect(rules[0]?.difference?.high).toBeCloseTo(0.0641, 4);
    expect(notes).toEqual([expect.stringContaining('do not share a seed')]);
  });

  it.each([
    ['task', { tasks: [{ id: 'other', tags: [], trials: 5 }] }],
    ['cell', { cells: grid([0], [0.2]) }],
    ['agent', { agents: ['a', 'b'] }],
  ])('never passes when it shares no %s', (_, fields) => {
    expect(gateOf(run(), run(undefined, fields))).toMatchObject({
      verdict: 'inconclusive',
      rules: [{ doubt: 'nothing-shared' }],
    });
  });

  it('matches agents by name, or a lone agent with a lone agent', () => {
    const both = run(({ agent }) => (agent === 'new' ? failed : {}), { agents: ['new', 'default'] });
    expect(gateOf(both, run()).rules.map(({ verdict }) => verdict)).toEqual(['fail', null, 'pass']);
    expect(gateOf(run(passing(10), { agents: ['renamed'] }), run()).verdict).toBe('fail');
  });

  it('does not let a new name hide a regression', () => {
    const now = run(({ agent, repeat }) => (agent === 'b2' && repeat > 1 ? failed : {}), {
      agents: ['a', 'b2'],
    });
    expect(gateOf(now, run(undefined, { agents: ['a', 'b'] }))).toMatchObject({
      verdict: 'inconclusive',
      rules: [
        { verdict: 'pass' },
        { doubt: 'nothing-shared', detail: expect.stringMatching(/b2.*lacks its b,/) },
      ],
    });
  });

  it('is taken as far as it went when it stopped early', () => {
    const gate = gateOf(run(undefined, maxDrop), run(passing(10, null), { untilDecided: true }));
    expect(gate).toMatchObject({ verdict: 'pass', notes: [expect.stringContaining('after 10 rounds')] });
  });
});

describe('a baseline with another fault mix', () => {
  const withMix = (use: object[], cells = grid([0], [0, 0.2])) => {
    const made = madeUpRun({ tasks: tasks(5, 10), cells });
    const source = { type: 'spec', file: null, overrides: {}, code: {}, spec: { faults: { use } } };
    return { ...made, header: { ...made.header, source } };
  };
  const [timeout, crash] = [
    { kind: 'timeout', weight: 1 },
    { kind: 'crash', weight: 1 },
  ];

  it('still serves when the mix has grown or is weighted otherwise, and the report says so', () => {
    expect(gateOf(withMix([{ ...timeout, weight: 2 }, crash]), withMix([timeout]))).toMatchObject({
      verdict: 'pass',
      notes: [expect.stringContaining('it adds crash and changes timeout.')],
    });
    expect(gateOf(withMix([{ ...timeout, newOption: true }]), withMix([timeout])).notes).toEqual([]);
  });

  it('passes no faulted cell once a fault is taken out or narrowed', () => {
    for (const use of [[timeout], [timeout, { ...crash, match: 'GET /health' }]])
      expect(gateOf(withMix(use), withMix([timeout, crash])).rules[0].cells).toMatchObject([
        { verdict: 'pass' },
        {
          doubt: 'nothing-shared',
          detail: expect.stringContaining('only the baseline was tried with crash'),
        },
      ]);
    expect(gateOf(withMix([timeout], grid([0], [0])), withMix([timeout, crash]))).toMatchObject({
      verdict: 'pass',
      notes: [expect.not.stringContaining('fault mix')],
    });
  });
});

it.each([
  [0, 1, 'inconclusive'],
  [0, 0, 'inconclusive'],
  [1, 1, 'pass'],
  [9, 10, 'pass'],
])('with %d passes in 10 against a baseline of %d, on two tasks, is %s', (now, before, verdict) => {
  const small = (passes) => run(passing(passes), { tasks: tasks(2, 10) });
  expect(gateOf(small(now), small(before)).verdict).toBe(verdict);
});
