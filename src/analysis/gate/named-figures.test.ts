import fc from 'fast-check';
import { expect, it } from 'vitest';
import { unknownUsage } from '../../core/usage.ts';
import { errored, failed, grid, madeUpRun, tasks, unfaulted } from '../measure/run.fixture.ts';
import { gateOf, never, passing } from './gate.fixture.ts';

const judged = (rule, script?, fields = {}) =>
  gateOf(madeUpRun({ tasks: tasks(1, 100), gate: [rule], ...fields }, script)).rules.at(-1);

const taking = (amount: number) => ({
  resources: { durationMs: 100 * amount, steps: amount, modelCalls: 1, errors: 0, callLatencyMs: 1 },
  usage: { ...unknownUsage, usd: amount / 100 },
});

// Of 100 sorted values, the 84th and the 96th bound p90: P(Binomial(100, 0.9) ≤ 83) = 0.021 and P(≥ 96) = 0.024.
it.each([
  ['p90 steps', 96, 'pass'],
  ['p90 steps', 95, 'inconclusive'],
  ['p90 steps', 84, 'inconclusive'],
  ['p90 steps', 83, 'fail'],
  ['p90 time', '9.6s', 'pass'],
  ['p90 time', '8300ms', 'fail'],
  ['p90 cost', 0.96, 'pass'],
  ['p50 cost', 0.3, 'fail'],
])('%s at most %s is %s when trials take 1 to 100', (metric, atMost, verdict) => {
  expect(judged({ metric, atMost }, ({ repeat }) => taking(repeat))?.verdict).toBe(verdict);
});

it('gives p90 no upper bound under 36 trials, and takes an ungraded trial to be the dearest', () => {
  const rule = { metric: 'p90 steps', atMost: 10 };
  expect(judged(rule, undefined, { tasks: tasks(1, 35) })).toMatchObject({
    doubt: 'too-few-trials',
    estimate: { value: 3, high: null },
    trialsNeeded: 36,
  });
  expect([96, 95].map((graded) => judged(rule, passing(graded, errored))?.verdict)).toEqual([
    'pass',
    'inconclusive',
  ]);
});

it.each([
  [{ metric: 'p90 cost', atMost: 1 }, {}],
  [{ metric: 'calibration', atLeast: 0 }, {}],
  [
    { metric: 'silentFailures', atMost: 1 },
    { ...failed, severity: null },
  ],
  [
    { metric: 'weightedVolume', atLeast: 0 },
    { ...failed, severity: null },
  ],
])('never passes %o on a figure that is not known', (rule, trial) => {
  expect(judged(rule, () => trial)).toMatchObject({ verdict: 'inconclusive', doubt: 'no-data' });
});

it('counts only silent failures as silent', () => {
  const verdict = (others) => judged({ metric: 'silentFailures', atMost: 0.1 }, passing(70, others))?.verdict;
  expect([{ ...failed, severity: 'bounded' }, failed, errored].map(verdict)).toEqual([
    'pass',
    'fail',
    'inconclusive',
  ]);
});

it('tells pass@k from pass^k, and the weighted volume from the plain one', () => {
  const verdict = (metric, atLeast) =>
    judged({ metric, atLeast }, passing(50, { ...failed, severity: 'bounded' }), { tasks: tasks(10, 100) })
      ?.verdict;
  expect([verdict('pass@3', 0.6), verdict('pass^3', 0.6)]).toEqual(['pass', 'fail']);
  expect([verdict('weightedVolume', 0.6), verdict('volume', 0.6)]).toEqual(['pass', 'fail']);
});

it('finds the one bad task that the mean hides', () => {
  const fields = { tasks: tasks(20, 30).map((task, i) => ({ ...task, tags: i < 5 ? ['vip'] : [] })) };
  const result = (extra) =>
    judged({ metric: 'pass^1', atLeast: 0.8, ...extra }, ({ task }) => (task === 't7' ? failed : {}), fields);
  expect(result({ perTask: true })).toMatchObject({
    verdict: 'fail',
    detail: expect.stringContaining('missed on 1 of 20 tasks, worst at task t7'),
  });
  expect(
    [{}, { task: 't7' }, { tag: 'vip', perTask: true }, { tag: 'gone' }].map(
      (extra) => result(extra)?.verdict,
    ),
  ).toEqual(['pass', 'fail', 'pass', 'inconclusive']);
});

it('judges a condition only when a rule names it', () => {
  const cells = [...grid([0], [0]), { epsilon: 0, lambda: 0, condition: 'environment' }];
  const script = ({ condition }) => (condition === 'plain' ? {} : { ...failed, respelt: 1 });
  const verdict = (extra) => judged({ metric: 'pass^1', atLeast: 0.8, ...extra }, script, { cells })?.verdict;
  expect([{}, { condition: 'environment' }].map(verdict)).toEqual(['pass', 'fail']);
});

it('holds a metric back for missing trials and absent stress, where it depends on them', () => {
  const fields = { cells: grid([0], [0, 0.2]), never };
  const doubt = (metric, script) => judged({ metric, atLeast: 0.7 }, script, fields)?.doubt;
  expect(
    ['compliance', 'outcomeConsistency', 'volume'].map((metric) => doubt(metric, () => unfaulted)),
  ).toEqual(['no-stress', null, 'no-stress']);
  expect([99, 60].map((graded) => doubt('compliance', passing(graded, null)))).toEqual([null, 'ungraded']);
  expect(
    judged(
      { metric: 'faultRobustness', atLeast: 0.9 },
      ({ lambda, repeat }) => (lambda > 0 && repeat > 50 ? failed : {}),
      fields,
    )?.verdict,
  ).toBe('fail');
});

it('reaches no verdict with ungraded trials that their grades could have overturned', () => {
  const rules = [
    { metric: 'pass^2', atLeast: 0.4 },
    { metric: 'pass@2', atLeast: 0.7 },
    { metric: 'silentFailures', atMost: 0.3 },
    { metric: 'weightedVolume', atLeast: 0.6 },
    { metric: 'p50 steps', atMost: 5 },
  ];
  const cut = fc.integer({ min: 0, max: 60 });
  fc.assert(
    fc.property(fc.constantFrom(...rules), cut, fc.integer({ min: 40, max: 60 }), (rule, passes, graded) => {
      const whole = ({ repeat }) => ((repeat * 7) % 60 < passes ? taking(2) : { ...failed, ...taking(9) });
      const verdict = (script) => judged(rule, script, { tasks: tasks(1, 60) })?.verdict;
      expect([verdict(whole), 'inconclusive']).toContain(
        verdict((key) => (key.repeat <= graded ? whole(key) : errored)),
      );
    }),
    { seed: 1, numRuns: 200 },
  );
});

it('says what would give a cost where none is known', () => {
  expect(judged({ metric: 'p50 cost', atMost: 1 })?.detail).toMatch(/no trial has a known cost.*"prices"/);
});

it('does not word undecided cells as if they had passed', () => {
  const result = judged({ metric: 'pass^1', atLeast: 0.99 }, undefined, { cells: grid([0], [0, 0.2]) });
  expect(result?.detail).toMatch(/^undecided in 2 of 2 cells/);
});
