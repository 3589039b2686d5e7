import { squaredDeviations, sum } from './arithmetic.ts';
import type { Bounds } from './interval.ts';

const Z = 1.96;

/** One task's part in a figure that spans cells or runs. */
export interface TaskValue {
  value: number;
  /** The value with each repeat removed everywhere in turn. Null when there is no repeat to spare. */
  leftOut: number[] | null;
}

/**
 * 95% bounds for the mean of the tasks' values. Trials with one task and repeat share their draws, so the repeat
 * is the unit left out. The terms in `size`, one cell's sample size, keep the interval open when every trial agrees.
 */
export function jackknife(tasks: readonly TaskValue[], size: number, z = Z): Bounds {
  const centre = sum(tasks.map(({ value }) => value)) / tasks.length;
  const variance = sum(tasks.map(varianceOf)) / tasks.length ** 2;
  const margin = z * Math.sqrt(variance + (z / size) ** 2) + 1 / (2 * size);
  return { low: centre - margin, high: centre + margin };
}

function varianceOf({ value, leftOut }: TaskValue): number {
  if (leftOut === null) return value ** 2;
  return leftOut.length === 0 ? 0 : (1 - 1 / leftOut.length) * squaredDeviations(leftOut);
}
