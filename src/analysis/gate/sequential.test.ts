import { describe, expect, it } from 'vitest';
import { errored, failed, grid, madeUpRun, tasks, unfaulted } from '../measure/run.fixture.ts';
import { openCells } from './evaluate.ts';
import { gateOf, never, passing } from './gate.fixture.ts';
import { boundary } from './sequential.ts';

const floor = { metric: 'pass^1', atLeast: 0.8 };
const hit = { ...failed, violations: ['double-refund'] };

const isSettled = (run, baseline?) => gateOf(run, baseline).stoppedEarly !== null;
const openIn = (run) => openCells(run).map(({ key }) => key.lambda);

const upTo = (rounds: number, script = (_key) => ({}), fields = {}) =>
  madeUpRun({ tasks: tasks(5, 40), gate: [floor], untilDecided: true, ...fields }, (key) =>
    key.repeat <= rounds ? script(key) : null,
  );

it('settles a plain pass or failure in a few rounds, and the stored run says the same', () => {
  expect([1, 5].map((rounds) => isSettled(upTo(rounds)))).toEqual([false, true]);
  expect(gateOf(upTo(5))).toMatchObject({ verdict: 'pass', stoppedEarly: { trials: 25, planned: 200 } });
  expect(gateOf(upTo(2, () => failed))).toMatchObject({ verdict: 'fail', stoppedEarly: { trials: 10 } });
  expect(gateOf(upTo(40))).toMatchObject({ verdict: 'pass', stoppedEarly: null });
});

it('leaves a run that was merely interrupted inconclusive', () => {
  for (const run of [upTo(5, undefined, { untilDecided: false }), upTo(1)])
    expect(gateOf(run)).toMatchObject({ verdict: 'inconclusive', stoppedEarly: null });
});

it('counts only whole rounds, since slow trials may be the failing ones', () => {
  expect(isSettled(upTo(30, ({ task, repeat }) => (task === 't1' && repeat === 2 ? null : {})))).toBe(false);
});

it('is not unsettled by trials that were under way, unless one hits a never rule', () => {
  const verdict = (late) => gateOf(upTo(7, passing(5, late), { never })).verdict;
  expect([failed, errored, hit].map(verdict)).toEqual(['pass', 'pass', 'fail']);
});

it('is settled by neither errors nor stress that never arrived', () => {
  expect(isSettled(upTo(30, ({ task }) => (task < 't3' ? errored : {})))).toBe(false);
  expect(isSettled(upTo(30, () => unfaulted, { cells: grid([0], [0.2]) }))).toBe(false);
});

it('fails on one never hit, and never passes early on never rules alone', () => {
  expect([() => hit, undefined].map((script) => isSettled(upTo(39, script, { gate: [], never })))).toEqual([
    true,
    false,
  ]);
});

it('waits for the cap to pass a metric, but not to fail', () => {
  const fields = { gate: [floor, { metric: 'outcomeConsistency', atLeast: 0.1 }] };
  expect([undefined, () => failed].map((script) => isSettled(upTo(39, script, fields)))).toEqual([
    false,
    true,
  ]);
});

it('settles pass^k and pass@k on whole sets of k rounds', () => {
  const everyThird = ({ repeat }) => (repeat % 3 === 0 ? failed : {});
  const verdict = (metric, rounds, script?) =>
    gateOf(upTo(rounds, script, { gate: [{ ...floor, metric }] })).verdict;
  expect([11, 12].map((rounds) => verdict('pass^3', rounds))).toEqual(['inconclusive', 'pass']);
  expect(['pass^3', 'pass@3'].map((metric) => verdict(metric, 12, everyThird))).toEqual(['fail', 'pass']);
  const oneErrored = ({ repeat }) => (repeat % 3 === 0 ? errored : {});
  expect(['pass^3', 'pass@3'].map((metric) => verdict(metric, 12, oneErrored))).toEqual([
    'inconclusive',
    'pass',
  ]);
});

it('settles a percentile and the volume at a planned look', () => {
  const verdict = (rule, rounds) => gateOf(upTo(rounds, undefined, { gate: [rule] })).verdict;
  const quick = { metric: 'p90 time', atMost: '1h' };
  expect([verdict(quick, 6), verdict(quick, 12)]).toEqual(['inconclusive', 'pass']);
  expect(verdict({ ...quick, atMost: '1ms' }, 6)).toBe('fail');
  expect(verdict({ metric: 'volume', atLeast: 0.8 }, 6)).toBe('pass');
});

describe('against a baseline', () => {
  const verdict = (rule, rounds, script?, baseline = upTo(40)) =>
    gateOf(upTo(rounds, script, { gate: [{ metric: 'pass^1', ...rule }] }), baseline).verdict;

  it('fails a collapse at the first look', () => {
    expect([{ baseline: true }, { maxDrop: 0.1 }].map((rule) => verdict(rule, 6, () => failed))).toEqual([
      'fail',
      'fail',
    ]);
  });

  it('does not pass merely because no drop could be proven yet', () => {
    expect([6, 28].map((rounds) => verdict({ baseline: true }, rounds))).toEqual(['inconclusive', 'pass']);
    expect([6, 20].map((rounds) => verdict({ maxDrop: 0.1 }, rounds))).toEqual(['inconclusive', 'pass']);
  });

  it('does not pass early on an unfinished baseline, or with a task that it lacks', () => {
    expect(verdict({ baseline: true }, 28, undefined, upTo(30, undefined, { untilDecided: false }))).toBe(
      'inconclusive',
    );
    expect(verdict({ baseline: true }, 28, undefined, upTo(40, undefined, { tasks: tasks(4, 40) }))).toBe(
      'inconclusive',
    );
  });
});

describe('cell by cell', () => {
  const cells = grid([0], [0, 0.2]);
  /** The clean cell has 5 flawless rounds. The other is on the floor for `rounds`. */
  const uneven = (rounds, fields = {}) =>
    upTo(
      40,
      ({ lambda, task, repeat }) =>
        repeat > (lambda ? rounds : 5) ? null : lambda && task === 't1' ? failed : {},
      { cells, ...fields },
    );

  it('retires the settled cell, and ends inconclusive once the other has had every trial', () => {
    expect(openIn(uneven(20))).toEqual([0.2]);
    expect(openIn(uneven(40, { never }))).toEqual([]);
    expect(gateOf(uneven(40))).toMatchObject({
      verdict: 'inconclusive',
      stoppedEarly: { trials: 225, planned: 400 },
      rules: [{ cells: [{ verdict: 'pass' }, { doubt: 'too-few-trials' }] }],
    });
  });

  it('keeps a cell that no rule reads open only for never rules', () => {
    const gate = [{ ...floor, lambda: 0.2 }];
    expect([[], never].map((rules) => openIn(uneven(20, { gate, never: rules })))).toEqual([[0.2], [0, 0.2]]);
  });

  it('retires no cell while a rule lacks its baseline, so that the run can be one', () => {
    expect(
      openIn(upTo(20, undefined, { cells, gate: [floor, { metric: 'pass^1', baseline: true }] })),
    ).toEqual([0, 0.2]);
  });
});

it('settles a ceiling on silent failures', () => {
  const fields = { gate: [{ metric: 'silentFailures', atMost: 0.2 }] };
  expect([undefined, () => failed].map((script) => gateOf(upTo(5, script, fields)).verdict)).toEqual([
    'pass',
    'fail',
  ]);
});

it.each([
  [1, 'inconclusive', 'fail'],
  [0, 'pass', 'inconclusive'],
])('copes with a floor of %d', (atLeast, ...verdicts) => {
  const fields = { gate: [{ ...floor, atLeast }] };
  expect([undefined, () => failed].map((script) => gateOf(upTo(39, script, fields)).verdict)).toEqual(
    verdicts,
  );
});

// With one look it is the exact binomial test: P(Binomial(20, 0.5) ≥ 15) = 0.021, and P(≥ 14) = 0.058.
it('spends the whole tail on a single look', () => {
  const accepts = boundary({ edge: 0.5, tasks: 20, rounds: 2, tail: 0.025 });
  expect([accepts(14, 6), accepts(15, 5)]).toEqual([false, true]);
});
