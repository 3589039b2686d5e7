import betaQuantile from '@stdlib/stats-base-dists-beta-quantile';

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

/** Three decimals, never rounded up to 1.000, which must mean that nothing failed. */
export function rateText(rate: number): string {
  const text = rate.toFixed(3);
  return text === '1.000' && rate < 1 ? '0.999' : text;
}

export function boundsText({ low, high }: Bounds): string {
  return `${rateText(low)}–${rateText(high)}`;
}
