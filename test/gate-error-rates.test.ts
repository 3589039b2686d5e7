// A quick cut of bench/simulate.mjs, on the built product.
import { expect, it } from 'vitest';
import { baselineGate, coverage, slack, untilDecided } from '../bench/simulate-studies.mjs';

it.each([
  { tasks: 1, trials: 5, rate: 0.98, shared: 1 },
  { tasks: 1, trials: 50, rate: 0.02, shared: 0 },
  { tasks: 10, trials: 10, rate: 0.5, unequal: true, shared: 0.5 },
])('intervals cover for %o', (setting) => {
  for (const [figure, share] of Object.entries(coverage(setting, 200)))
    expect(share, figure).toBeGreaterThanOrEqual(0.95 - slack(0.95, 200, 2));
});

it.each([
  { rules: 1, tasks: 10, trials: 10, shared: 0 },
  { rules: 20, tasks: 3, trials: 10, unequal: true, shared: 0.5 },
])('an unchanged agent seldom fails a baseline gate of %o', (setting) => {
  expect(baselineGate({ rate: 0.5, ...setting }, 150).failed).toBeLessThanOrEqual(0.05);
});

it('a drop of ten points on 50 tasks × 10 trials usually fails', () => {
  expect(
    baselineGate({ tasks: 50, trials: 10, rate: 0.55, drop: 0.1, shared: 0 }, 150).failed,
  ).toBeGreaterThanOrEqual(0.8);
});

it.each([
  { tasks: 40, trials: 5, floor: 0.5 },
  { tasks: 10, trials: 20, floor: 0.8, unequal: true },
])('stopping early keeps its error rates and saves half the trials for %o', (setting) => {
  const at = (offset: number, runs: number) =>
    untilDecided({ ...setting, rate: setting.floor + offset }, runs);
  const { failed, passed } = at(0, 400);
  expect(Math.max(failed, passed)).toBeLessThanOrEqual(0.05 + slack(0.05, 400, 2));
  for (const offset of [-0.15, 0.15]) expect(at(offset, 150).used).toBeLessThanOrEqual(0.5);
});

it('nine cells that are 15 points from the floor take under a third of the plan', () => {
  for (const rate of [0.65, 0.95])
    expect(
      untilDecided({ tasks: 20, trials: 10, cells: 9, floor: 0.8, rate, shared: 0.5 }, 15).used,
    ).toBeLessThan(1 / 3);
});
