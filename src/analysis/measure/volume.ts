import normalQuantile from '@stdlib/stats-base-dists-normal-quantile';
import { ascending, sum } from './arithmetic.ts';
import { type Cell, cellAt, cellName, gradedIn, levels, type TaskTrials } from './cells.ts';
import type { Credit } from './credit.ts';
import { groupBy } from './grouping.ts';
import { type Bounds, clopperPearson, type Interval, jackknife, TAIL, type TaskValue } from './interval.ts';
import { memoize } from './memoize.ts';
import { allPass, sampleSize } from './pass-k.ts';

interface Weighted {
  level: number;
  weight: number;
}

/** One task's weighted share of one cell, and how removing each repeat would move it. */
export interface Share {
  task: string;
  value: number;
  shifts: { repeats: readonly number[]; shift: number }[] | null;
}

/** The repeats of a task's graded trials, by their credit from the least up. */
type RepeatsByCredit = [worth: number, repeats: number[]][];

const repeatsByCredit = memoize((credit: Credit) =>
  memoize(
    ({ trials }: TaskTrials): RepeatsByCredit =>
      [...groupBy(gradedIn(trials), credit)]
        .map(([worth, own]): RepeatsByCredit[number] => [worth, own.map(({ repeat }) => repeat)])
        .sort(([a], [b]) => a - b),
  ),
);

/** Why the surface has no volume, as a clause; null when it has one. */
export function holeIn(cells: readonly Cell[], ks: readonly number[]): string | null {
  const keys = cells.map(({ key }) => key);
  const k = ascending(ks).at(-1);
  if (k === undefined || levels(keys, 'epsilon').length === 0) return 'the run has no grid';
  for (const epsilon of levels(keys, 'epsilon')) {
    for (const lambda of levels(keys, 'lambda')) {
      const cell = cellAt(cells, epsilon, lambda);
      const name = cellName({ epsilon, lambda, condition: 'plain' });
      if (!cell) return `the grid is not full: ${name} was not run`;
      if (sampleSize(cell.tasks, k) === 0) return `too few trials were graded at ${name} for pass^${k}`;
    }
  }
  return null;
}

/**
 * The trapezoid-rule mean, over the grid, of the expected worst credit among k trials. With a credit of 1 for a
 * pass and 0 for a failure, that is the mean of pass^k.
 */
export function volume(
  cells: readonly Cell[],
  ks: readonly number[],
  credit: Credit,
  tail = TAIL,
): Interval | null {
  const parts = volumeParts(cells, ks, credit);
  if (!parts) return null;
  const { value, shares, size } = parts;
  const z = tail === TAIL ? undefined : normalQuantile(1 - tail, 0, 1);
  // Both intervals are conservative: the jackknife in small samples, and the binomial where tasks differ. The tighter
  // end of each is used.
  const spread = boundsOf([...groupBy(shares, ({ task }) => task).values()], size, z);
  const binomial = binomialBounds(cells, ks, credit, tail);
  return {
    value,
    low: Math.min(value, Math.max(spread.low, binomial.low)),
    high: Math.max(value, Math.min(spread.high, binomial.high)),
  };
}

/** The mean along k of each k's Clopper–Pearson bounds, as if every cell and every k erred together. */
function binomialBounds(cells: readonly Cell[], ks: readonly number[], credit: Credit, tail: number): Bounds {
  const parts = trapezoid(ascending(ks)).flatMap(({ level, weight }) => {
    const at = volumeParts(cells, [level], credit, { withShifts: false });
    return at ? { weight, ...clopperPearson(at.value, at.size, tail) } : [];
  });
  return {
    low: sum(parts.map(({ weight, low }) => weight * low)),
    high: Math.min(1, sum(parts.map(({ weight, high }) => weight * high))),
  };
}

/** Bounds for the sum of the shares. Each group is independent of the others. */
export function boundsOf(groups: readonly (readonly Share[])[], size: number, z?: number): Bounds {
  return jackknife(
    groups.map((own) => taskValue(own, groups.length)),
    size,
    z,
  );
}

/** A volume, the shares that sum to it, and one cell's sample size. */
export function volumeParts(
  cells: readonly Cell[],
  ks: readonly number[],
  credit: Credit,
  { withShifts = true } = {},
): { value: number; shares: Share[]; size: number } | null {
  if (holeIn(cells, ks) !== null) return null;
  const keys = cells.map(({ key }) => key);
  const alongK = trapezoid(ascending(ks));
  const parts = trapezoid(levels(keys, 'epsilon')).flatMap((epsilon) =>
    trapezoid(levels(keys, 'lambda')).map((lambda) => ({
      tasks: cellAt(cells, epsilon.level, lambda.level)?.tasks ?? [],
      points: alongK.map(({ level, weight }) => ({ level, weight: weight * epsilon.weight * lambda.weight })),
    })),
  );
  const shares = parts.flatMap(({ tasks, points }) => {
    // Each point is a mean over the tasks that have k graded trials there.
    const perTask = points.map(({ level, weight }) => ({
      level,
      weight: weight / tasks.filter(({ graded }) => graded >= level).length,
    }));
    return tasks.map((task) => shareOf(task, perTask, repeatsByCredit(credit)(task), withShifts));
  });
  // A cell's sample size differs with k. Margins go with its inverse, so they take the weighted harmonic mean.
  const inverseSize = sum(
    parts.flatMap(({ tasks, points }) =>
      points.map(({ level, weight }) => weight / sampleSize(tasks, level)),
    ),
  );
  // Rounded, since the weights sum to 1 only nearly and a perfect agent must score exactly 1.
  const value = Number(sum(shares.map((share) => share.value)).toPrecision(12));
  return { value, shares, size: 1 / inverseSize };
}

/** Weights that sum to 1. An axis with one level drops out. */
function trapezoid(axis: readonly number[]): Weighted[] {
  const span = (axis.at(-1) ?? 0) - (axis[0] ?? 0);
  return axis.map((level, i) => ({
    level,
    weight: span === 0 ? 1 : ((axis[i + 1] ?? level) - (axis[i - 1] ?? level)) / (2 * span),
  }));
}

function shareOf(
  task: TaskTrials,
  points: readonly Weighted[],
  groups: RepeatsByCredit,
  withShifts: boolean,
): Share {
  const usable = points.filter(({ level }) => level <= task.graded);
  const without = (removed: number | null): number => {
    const counts = groups.map(([worth, { length }]) => ({
      worth,
      count: length - Number(worth === removed),
    }));
    return sum(usable.map(({ level, weight }) => weight * expectedWorst(counts, level)));
  };
  const value = without(null);
  if (!withShifts || usable.some(({ level }) => level === task.graded))
    return { task: task.id, value, shifts: null };
  // Trials of equal credit are interchangeable, which keeps the jackknife linear in their number.
  const shifts = groups.map(([worth, repeats]) => ({ repeats, shift: without(worth) - value }));
  return { task: task.id, value, shifts };
}

/**
 * The expected lowest credit among k trials: each step up in credit, weighted by the chance that all k trials reach it.
 */
function expectedWorst(counts: readonly { worth: number; count: number }[], k: number): number {
  const graded = sum(counts.map(({ count }) => count));
  let reaching = graded;
  let previous = 0;
  let expected = 0;
  for (const { worth, count } of counts) {
    expected += (worth - previous) * allPass({ passed: reaching, graded }, k);
    reaching -= count;
    previous = worth;
  }
  return expected;
}

function taskValue(shares: readonly Share[], tasks: number): TaskValue {
  const value = tasks * sum(shares.map((share) => share.value));
  const leftOut = new Map<number, number>();
  for (const { shifts } of shares) {
    if (shifts === null) return { value, leftOut: null };
    for (const { repeats, shift } of shifts)
      for (const repeat of repeats) leftOut.set(repeat, (leftOut.get(repeat) ?? value) + tasks * shift);
  }
  return { value, leftOut: [...leftOut.values()] };
}
