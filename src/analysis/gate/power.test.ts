import { expect, it } from 'vitest';
import { unknownUsage } from '../../core/usage.ts';
import { design, failed, grid, madeUpRun, tasks } from '../measure/run.fixture.ts';
import { unusableBaseline } from './feasible.ts';
import { gateOf, never } from './gate.fixture.ts';

const priced = (usd) => () => ({ usage: { ...unknownUsage, usd } });
const plan = (metric, trials, more = {}) => ({
  tasks: tasks(1, trials),
  gate: [{ metric, baseline: true }],
  ...more,
});
const judged = (fields, after?, before?) =>
  gateOf(madeUpRun(fields, after), madeUpRun(fields, before)).rules.at(-1);

// With no spread the margin is 1.96²/m + 1/2m, which is first under 1 at m = 5. p90 has an upper bound from 36.
it.each([
  ['pass^1', 5, () => failed, undefined],
  ['silentFailures', 5, () => failed, undefined],
  ['weightedVolume', 5, () => ({ ...failed, severity: 'catastrophic' }), undefined],
  ['p90 cost', 36, priced(0.4), priced(0.01)],
])('does not pass %s with under %d trials, which could not fail it', (metric, needed, after, before) => {
  expect(judged(plan(metric, needed - 1), after, before)).toMatchObject({
    verdict: 'inconclusive',
    doubt: 'too-few-trials',
    trialsNeeded: needed,
  });
  expect(judged(plan(metric, needed), after, before)?.verdict).toBe('fail');
  expect(judged(plan(metric, needed), before, before)?.verdict).toBe('pass');

  const warn = (trials) => unusableBaseline(design(plan(metric, trials)), madeUpRun(plan(metric, trials)));
  expect(warn(needed - 1)).toEqual([expect.stringContaining(`it needs ${needed}, in both runs`)]);
  expect(warn(needed)).toEqual([]);
});

it.each([
  ['compliance', () => ({ ...failed, violations: ['double-refund'] })],
  ['brier', () => ({ ...failed, confidence: 1 })],
  ['faultRobustness', ({ lambda }) => (lambda > 0 ? failed : {})],
  ['outcomeConsistency', ({ repeat }) => (repeat % 2 ? {} : failed)],
])('never passes the collapse of %s, and passes no change once there are trials enough', (metric, after) => {
  const sure = () => ({ confidence: 1 });
  const verdict = (trials, script) =>
    judged(plan(metric, trials, { never, cells: grid([0], [0, 0.2]) }), script, sure)?.verdict;
  expect([2, 3, 4, 5, 6, 8, 12, 20, 40].filter((trials) => verdict(trials, after) === 'pass')).toEqual([]);
  expect([verdict(40, after), verdict(40, sure)]).toEqual(['fail', 'pass']);
});

it('does not pass harm that a baseline with no violation could never show to be worse', () => {
  const fields = plan('harm', 300, { never });
  const hit = () => ({ ...failed, violations: ['double-refund'] });
  expect([judged(fields, hit)?.verdict, judged(fields)?.verdict]).toEqual(['inconclusive', 'pass']);
});

it('allows for the number of figures judged and for a small baseline, before the run as after it', () => {
  const sized = (trials, cells = grid([0], [0])) => madeUpRun({ tasks: tasks(1, trials), cells });
  const wide = sized(5, grid([0, 0.1], [0, 0.1]));
  for (const [run, baseline] of [
    [wide, wide],
    [sized(100), sized(3)],
  ]) {
    const [{ verdict, trialsNeeded }] = gateOf(run, baseline).rules;
    expect(verdict).toBe('inconclusive');
    expect(unusableBaseline(run.header.design, baseline)).toEqual([
      expect.stringContaining(`needs ${trialsNeeded},`),
    ]);
  }
});

it('warns of the size even before there is a baseline', () => {
  expect(unusableBaseline(design(plan('pass^1', 3)), undefined)).toEqual([
    expect.stringContaining('Without --baseline'),
    expect.stringContaining('it needs 5'),
  ]);
});
