import betaQuantile from '@stdlib/stats-base-dists-beta-quantile';
import type { Trial } from '../../core/trial.ts';
import { squaredDeviations, sum } from './arithmetic.ts';

export interface Bounds {
  low: number;
  high: number;
}

export interface Interval extends Bounds {
  value: number;
}

/** The chance left beyond each end of a 95% interval. */
export const TAIL = 0.025;

/** A count this near to none or all is taken as exactly that: the quantile is unstable for shapes near 0. */
const NEGLIGIBLE = 1e-9;

/** Clopper and Pearson (1934), for a rate seen in `size` tries. `rate × size` need not be whole. */
export function clopperPearson(rate: number, size: number, tail = TAIL): Bounds {
  const hits = rate * size;
  const misses = size - hits;
  return {
    low: hits < NEGLIGIBLE ? 0 : betaQuantile(tail, hits, misses + 1),
    high: misses < NEGLIGIBLE ? 1 : betaQuantile(1 - tail, hits + 1, misses),
  };
}

/** The share `hits / size`, with its Clopper–Pearson bounds. */
export function proportion(hits: number, size: number, tail = TAIL): Interval {
  const value = hits / size;
  return { value, ...clopperPearson(value, size, tail) };
}

/** Three decimals, never rounded up to 1.000, which must mean that nothing failed. */
export function rateText(rate: number): string {
  const text = rate.toFixed(3);
  return text === '1.000' && rate < 1 ? '0.999' : text;
}

export function boundsText({ low, high }: Bounds): string {
  return `${rateText(low)}–${rateText(high)}`;
}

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

/** Repeats up to this number are stored as bits of one integer, since a Set for each task would use too much memory. */
const BITS = 30;

/** How many independent tries the trials hold. Those with one task and repeat share their draws, so count once. */
export function independentDraws(trials: readonly Trial[]): number {
  const [early, late] = [new Map<string, number>(), new Map<string, Set<number>>()];
  let draws = 0;
  for (const { task, repeat } of trials) {
    if (repeat <= BITS) {
      const [seen, bit] = [early.get(task) ?? 0, 1 << (repeat - 1)];
      if ((seen & bit) === 0) draws++;
      early.set(task, seen | bit);
    } else {
      const seen = late.get(task) ?? new Set();
      if (!seen.has(repeat)) draws++;
      late.set(task, seen.add(repeat));
    }
  }
  return draws;
}
