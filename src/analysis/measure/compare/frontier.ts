import { exceeds, mean, sum } from '../arithmetic.ts';
import { type Cell, isGraded, type TaskTrials } from '../cells.ts';
import type { Interval } from '../interval.ts';
import { allPass, passAt } from '../pass-k.ts';

interface Option {
  cost: number;
  reliability: number;
}

/**
 * The options that no other beats on both cost and reliability, cheapest first (Kapoor et al., arXiv 2407.01502).
 * Figures that agree to nine digits are taken as equal.
 *
 * @example
 * frontier([{ name: 'a', cost: 2, reliability: 0.9 }, { name: 'b', cost: 3, reliability: 0.8 }]); // only a
 */
export function frontier<Item extends Option>(options: readonly Item[]): Item[] {
  const hasEdge = (a: Option, b: Option): boolean =>
    exceeds(b.cost, a.cost) || exceeds(a.reliability, b.reliability);
  return options
    .filter((option) => !options.some((other) => hasEdge(other, option) && !hasEdge(option, other)))
    .sort(cheapestFirst);
}

export function cheapestFirst(a: Option, b: Option): number {
  return Number(exceeds(a.cost, b.cost)) - Number(exceeds(b.cost, a.cost));
}

/** What a graded trial cost. Null if that is not known. */
export type Price = (trial: Cell['trials'][number]) => number | null;

/**
 * Trying each task until it passes, `tries` times at most: the chance of success, which is pass@tries, and the
 * mean cost of a task. Null unless every task has that many graded trials, each with a price.
 */
export function retried(
  cell: Cell,
  tries: number,
  price: Price,
): { cost: number; reliability: Interval } | null {
  if (cell.tasks.some(({ graded }) => graded < tries)) return null;
  if (cell.trials.some((trial) => isGraded(trial) && price(trial) === null)) return null;
  const cost = mean(cell.tasks.map((task) => expectedCost(task, tries, price)));
  const estimate = passAt(cell.tasks, tries);
  if (cost === null || !estimate) return null;
  return { cost, reliability: { value: estimate.value, low: estimate.low, high: estimate.high } };
}

/** Over every order of the task's trials. A try is paid for when all before it failed, and failures may cost more. */
function expectedCost({ trials, passed, graded }: TaskTrials, tries: number, price: Price): number {
  const meanPrice = (wanted: string): number =>
    mean(trials.filter(({ outcome }) => outcome === wanted).map((trial) => price(trial) ?? 0)) ?? 0;
  const [ofPass, ofFailure] = [meanPrice('passed'), meanPrice('failed')];
  const failures = graded - passed;
  return sum(
    Array.from({ length: tries }, (_, earlier) => {
      const reached = allPass({ passed: failures, graded }, earlier);
      return (reached * (passed * ofPass + (failures - earlier) * ofFailure)) / (graded - earlier);
    }),
  );
}
