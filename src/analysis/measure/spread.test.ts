import { expect, it } from 'vitest';
import { unknownUsage } from '../../core/usage.ts';
import { cost } from './cost.ts';
import { errored, failed, grid, madeUpRun, tasks } from './run.fixture.ts';
import { percentile, spread } from './spread.ts';

const took = (steps: number | null, modelCalls = 1) => ({
  resources: { durationMs: 1, steps, modelCalls, errors: 0, callLatencyMs: 1 },
});
const spent = (usd: number | null) => ({ ...took(1), usage: { ...unknownUsage, usd } });
const squares = (count: number, cells = grid([0], [0])) =>
  madeUpRun({ tasks: tasks(1, count), cells }, ({ repeat }) => took(repeat ** 2));
const trialsOf = (results) =>
  madeUpRun({ tasks: tasks(1, results.length) }, ({ repeat }) => results[repeat - 1]).trials;

it('matches numpy.quantile, with bounds at the ranks of scipy.stats.binom.ppf', () => {
  expect(spread(squares(100), 'steps')).toEqual({
    p10: { value: expect.closeTo(118.9, 9), low: 25, high: 289 },
    p50: { value: 2550.5, low: 1600, high: 3721 },
    p90: { value: expect.closeTo(8118.1, 9), low: 7056, high: 9216 },
    max: 10_000,
    longTail: true,
  });
  expect(percentile(squares(100), 'steps', 0.5, 0.001)).toMatchObject({ low: 1225, high: 4356 });
});

it('bounds p90 from above only from 36 trials, which cells that share draws do not add to', () => {
  expect(percentile(squares(36), 'steps', 0.9)?.high).toBe(36 ** 2);
  expect(percentile(squares(35), 'steps', 0.9)?.high).toBeNull();
  expect(percentile(squares(35, grid([0, 0.1], [0])), 'steps', 0.9)?.high).toBeNull();
  expect(spread(squares(1), 'steps')).toMatchObject({
    p50: { value: 1, low: 0, high: null },
    longTail: false,
  });
});

it('gives no percentile of what some graded trial lacks', () => {
  expect(spread({ trials: trialsOf([took(3), took(null)]) }, 'steps')).toBeNull();
  expect(spread({ trials: trialsOf([spent(1), spent(null)]) }, 'cost')).toBeNull();
  expect(spread({ trials: trialsOf([took(3), { ...errored, ...took(null) }]) }, 'steps')?.max).toBe(3);
});

it('counts what failed and errored trials spent', () => {
  const trials = trialsOf([spent(1), { ...failed, ...spent(2) }, { ...errored, ...spent(3) }, took(1, 0)]);
  expect(cost(trials)).toEqual({ total: 6, perTrial: 2, perSuccess: 3, perThousand: 2000 });
  expect(cost(trials.slice(1, 3))).toMatchObject({ perTrial: 5, perSuccess: null });
});

it('never takes an unknown cost for none', () => {
  expect(cost(trialsOf([spent(1), { ...errored, ...spent(null) }])).perTrial).toBeNull();
  expect(cost(trialsOf([took(1, 0)])).total).toBeNull();
});
