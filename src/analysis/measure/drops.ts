import { effectiveSize, sum } from './arithmetic.ts';
import { type Cell, gradedIn, type TaskTrials } from './cells.ts';
import type { Interval } from './interval.ts';
import { jackknife, type TaskValue } from './jackknife.ts';
import { stressIn } from './stress.ts';
import { besideClean, hardestCell } from './stressed.ts';

/** Clean pass^1 less pass^1 under one stress alone, on the same tasks. */
export interface Drop extends Interval {
  /** The highest ε or λ that was run; 0 for a condition. */
  level: number;
  flagged: boolean;
}

export const LARGE_DROP = 0.15;

/** Null where the stress was not run or never arrived. */
export function drop(cells: readonly Cell[], kind: 'prompt' | 'fault'): Drop | null {
  const cell = hardestCell(cells, kind);
  return cell ? dropIn(cells, cell) : null;
}

/** From the clean cell to this one, on the tasks graded in both. Null where there are none, or its stress never arrived. */
export function dropIn(cells: readonly Cell[], cell: Cell): Drop | null {
  const tasks = besideClean(cells, cell);
  if (tasks.length === 0 || stressIn(cell).absent.length > 0) return null;
  const values = tasks.map(({ clean, stressed }) => taskDrop(clean, stressed));
  const size = effectiveSize(tasks.map(({ clean, stressed }) => Math.min(clean.graded, stressed.graded)));
  const { low, high } = jackknife(values, size);
  // Rounded, so that a drop of exactly 15 points is not flagged by floating point.
  const value = Number((sum(values.map((task) => task.value)) / values.length).toFixed(12)) + 0;
  const level = cell.key.epsilon + cell.key.lambda;
  return { level, value, low: Math.max(-1, low), high: Math.min(1, high), flagged: value > LARGE_DROP };
}

function taskDrop(clean: TaskTrials, stressed: TaskTrials): TaskValue {
  const value = clean.passed / clean.graded - stressed.passed / stressed.graded;
  if (clean.graded === 1 || stressed.graded === 1) return { value, leftOut: null };
  const leftOut = new Map<number, number>();
  for (const [{ trials, passed, graded }, sign] of [
    [clean, 1],
    [stressed, -1],
  ] as const) {
    for (const { repeat, outcome } of gradedIn(trials)) {
      const shift = (passed - Number(outcome === 'passed')) / (graded - 1) - passed / graded;
      leftOut.set(repeat, (leftOut.get(repeat) ?? value) + sign * shift);
    }
  }
  return { value, leftOut: [...leftOut.values()] };
}
