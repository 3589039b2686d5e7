// A cut of the studies of stopping early in bench/simulate.mjs, on the built product.
import { expect, it } from 'vitest';
import {
  fittedToBudget,
  slack,
  untilDecided,
  untilDecidedOnBaseline,
} from '../../bench/simulate-studies.mjs';

const allowed = (runs: number) => 0.05 + slack(0.05, runs, 2);

it.each([
  { k: 1, cells: 9, others: 0.99, shared: 0.5 },
  { k: 3, cells: 1 },
])('a cell on its floor seldom gets a verdict, for %o', (setting) => {
  const { failed, passed } = untilDecided({ tasks: 20, trials: 10, floor: 0.8, rate: 0.8, ...setting }, 150);
  expect(Math.max(failed, passed)).toBeLessThanOrEqual(allowed(150));
});

it('stopping early against a baseline saves trials, and seldom changes the verdict', () => {
  const at = (setting) => untilDecidedOnBaseline({ tasks: 20, trials: 10, rate: 0.8, ...setting }, 100);
  const [same, worse] = [at({}), at({ drop: 0.12 })];
  expect(same.used).toBeLessThan(0.8);
  expect(worse.failedWhole).toBeGreaterThan(0.5);
  for (const rate of [same.failed, worse.missed, at({ drop: 0.15, maxDrop: 0.15 }).passed])
    expect(rate).toBeLessThanOrEqual(allowed(100));
});

it('a plan that is fitted to a budget keeps its error rates when failures cost more', () => {
  const { failed, passed } = fittedToBudget(
    { tasks: 10, trials: 20, floor: 0.8, rate: 0.8, failureCost: 10 },
    400,
  );
  expect(Math.max(failed, passed)).toBeLessThanOrEqual(allowed(400));
});
