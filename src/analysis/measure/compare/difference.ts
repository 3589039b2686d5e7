import normalQuantile from '@stdlib/stats-base-dists-normal-quantile';
import { standardError, sum } from '../arithmetic.ts';
import type { Cell } from '../cells.ts';
import type { Credit } from '../credit.ts';
import { groupBy } from '../grouping.ts';
import { type Interval, TAIL } from '../interval.ts';
import { boundsOf, type Share, volumeParts } from '../volume.ts';

/** A figure taken apart by task and repeat. */
export type Parts = NonNullable<ReturnType<typeof volumeParts>>;

/** `low` and `high` hold for these tasks. */
export interface Difference extends Interval {
  /** The standard error for other tasks like these. Null with one task. */
  taskSe: number | null;
}

/** The expected worst credit among k trials of one cell, which is the volume of a surface with one point. */
export function cellParts(cell: Cell, k: number, credit: Credit): Parts | null {
  return volumeParts([{ ...cell, key: { ...cell.key, condition: 'plain' } }], [k], credit);
}

/** `after` minus `before`, on the same tasks. If `paired`, a repeat is left out of both at once. */
export function difference(after: Parts, before: Parts, paired: boolean, tail = TAIL): Difference {
  const negatives = new Set(before.shares.map((share) => scaled(share, -1)));
  const byTask = [...groupBy([...after.shares, ...negatives], ({ task }) => task).values()];
  // With no repeat to spare, a task's own squared difference stands in for its variance, so it stays whole.
  const groups = byTask.flatMap((own) =>
    paired || own.some(({ shifts }) => shifts === null)
      ? [own]
      : [...groupBy(own, (share) => negatives.has(share)).values()],
  );
  const { low, high } = boundsOf(groups, Math.min(after.size, before.size), zAt(tail));
  const tasks = byTask.length;
  const values = byTask.map((own) => tasks * sum(own.map(({ value }) => value)));
  return {
    value: Number((after.value - before.value).toFixed(12)) + 0,
    low: Math.max(-1, low),
    high: Math.min(1, high),
    taskSe: standardError(values),
  };
}

/** A difference from two intervals alone, by squaring and adding their arms (Newcombe, 1998). */
export function differenceOfIntervals(after: Interval, before: Interval): Interval {
  const value = after.value - before.value;
  return {
    value,
    low: value - Math.hypot(after.value - after.low, before.high - before.value),
    high: value + Math.hypot(after.high - after.value, before.value - before.low),
  };
}

/** `+0.080`, `−0.080`, and `0.000` only for none at all. */
export function signed(amount: number, text = (size: number): string => size.toFixed(3)): string {
  return `${['−', '', '+'][Math.sign(amount) + 1]}${text(Math.abs(amount))}`;
}

function zAt(tail: number): number {
  return normalQuantile(1 - tail, 0, 1);
}

export function scaled({ task, value, shifts }: Share, factor: number): Share {
  return {
    task,
    value: factor * value,
    shifts: shifts?.map(({ repeats, shift }) => ({ repeats, shift: factor * shift })) ?? null,
  };
}
