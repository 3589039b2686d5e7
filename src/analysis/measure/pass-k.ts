import { standardError, sum } from './arithmetic.ts';
import { clopperPearson, type Interval, TAIL } from './interval.ts';

/** One task's results in one cell. */
export interface Tally {
  passed: number;
  graded: number;
}

/** `low` and `high` hold for these tasks. */
interface Estimate extends Interval {
  /** The standard error for other tasks like these. Null with one task. */
  taskSe: number | null;
  /** How many tasks had at least k graded trials. The others are left out. */
  tasks: number;
}

/** An estimate for each k; null where no task has k graded trials. */
export type EstimateByK = Record<string, Estimate | null>;

/** C(passed, k) / C(graded, k): the chance that k trials drawn without replacement all passed. */
export function allPass({ passed, graded }: Tally, k: number): number {
  if (passed < k) return 0;
  // A product of ratios cannot overflow. It is symmetric in k and the failures, so take the shorter form.
  const terms = Math.min(k, graded - passed);
  const other = Math.max(k, graded - passed);
  let chance = 1;
  for (let i = 0; i < terms && chance > 0; i++) chance *= (graded - other - i) / (graded - i);
  return chance;
}

/** How many disjoint sets of k trials the tasks hold: the sample size behind an interval. */
export function sampleSize(tallies: readonly Tally[], k: number): number {
  return sum(tallies.map(({ graded }) => Math.floor(graded / k)));
}

/** pass^k, the chance that k trials of a task all pass (Yao et al., τ-bench, arXiv 2406.12045). */
export function passHat(tallies: readonly Tally[], k: number, tail = TAIL): Estimate | null {
  return overTasks(tallies, k, tail, (tally) => allPass(tally, k));
}

/** pass@k, the chance that at least one of k does (Chen et al., arXiv 2107.03374). */
export function passAt(tallies: readonly Tally[], k: number): Estimate | null {
  return overTasks(tallies, k, TAIL, ({ passed, graded }) =>
    k === 1 ? allPass({ passed, graded }, 1) : 1 - allPass({ passed: graded - passed, graded }, k),
  );
}

export function forEachK(ks: readonly number[], estimate: (k: number) => Estimate | null): EstimateByK {
  return Object.fromEntries(ks.map((k) => [k, estimate(k)]));
}

function overTasks(
  tallies: readonly Tally[],
  k: number,
  tail: number,
  chance: (tally: Tally) => number,
): Estimate | null {
  const values = tallies.filter(({ graded }) => graded >= k).map(chance);
  const tasks = values.length;
  if (tasks === 0) return null;
  const value = sum(values) / tasks;
  return {
    value,
    ...clopperPearson(value, sampleSize(tallies, k), tail),
    taskSe: standardError(values),
    tasks,
  };
}

/** The chance that `tasks` tasks drawn at random all pass: pass^1 to that power. */
export interface Streak extends Interval {
  tasks: number;
}

export function streak(tallies: readonly Tally[], tasks: number): Streak | null {
  const one = passHat(tallies, 1);
  return one && { tasks, value: one.value ** tasks, low: one.low ** tasks, high: one.high ** tasks };
}
