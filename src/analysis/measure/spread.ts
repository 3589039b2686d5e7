import { dollars, duration, figure } from '../../core/text.ts';
import type { Trial } from '../../core/trial.ts';
import { quantile } from './arithmetic.ts';
import { gradedIn } from './cells.ts';
import { costsOf } from './cost.ts';
import { type Bounds, clopperPearson, independentDraws, TAIL } from './interval.ts';
import { memoize } from './memoize.ts';

/** In US dollars, milliseconds and steps. */
export const quantities = ['cost', 'time', 'steps'] as const;

export type Quantity = (typeof quantities)[number];

export interface Percentile {
  value: number;
  /** 0 where there are too few trials to say more. */
  low: number;
  /** Null where there are too few trials for one: p90 takes 36. */
  high: number | null;
}

export interface Spread {
  p10: Percentile;
  p50: Percentile;
  p90: Percentile;
  max: number;
  longTail: boolean;
}

/** An agent or one of its cells. */
interface Sample {
  trials: readonly Trial[];
}

/** A tail is long when p90 is over this many medians. */
const LONG_TAIL = 3;
/** Below these, a p90 is lost in the noise of the machine or too small to matter. */
const NOTICEABLE: Record<Quantity, number> = { cost: 0, time: 5000, steps: 0 };

/** The percentile at `share` (0.9 for p90) over the graded trials. Null if any of them lacks the quantity. */
export function percentile(
  sample: Sample,
  quantity: Quantity,
  share: number,
  tail = TAIL,
): Percentile | null {
  return percentilesOf(sample, quantity, tail)(share);
}

export const spreads: (sample: Sample) => Record<Quantity, Spread | null> = memoize((sample) => ({
  cost: spread(sample, 'cost'),
  time: spread(sample, 'time'),
  steps: spread(sample, 'steps'),
}));

export function spread(sample: Sample, quantity: Quantity): Spread | null {
  const [p10, p50, p90, top] = [0.1, 0.5, 0.9, 1].map(percentilesOf(sample, quantity, TAIL));
  if (!p10 || !p50 || !p90 || !top) return null;
  const longTail = p50.value > 0 && p90.value > Math.max(LONG_TAIL * p50.value, NOTICEABLE[quantity]);
  return { p10, p50, p90, max: top.value, longTail };
}

const gradedDraws = memoize(({ trials }: Sample) => {
  const graded = gradedIn(trials);
  return { graded, draws: independentDraws(graded) };
});

/** Order-statistic bounds. Cells share their draws, so the ranks are those for one trial per task and repeat. */
function percentilesOf(
  sample: Sample,
  quantity: Quantity,
  tail: number,
): (share: number) => Percentile | null {
  const { graded, draws } = gradedDraws(sample);
  const sorted = new Float64Array(amounts(graded, quantity) ?? []).sort();
  if (sorted.length === 0) return () => null;
  const shareWithin = (rank: number): Bounds => clopperPearson(rank / sorted.length, draws, tail);
  const firstRank = (holds: (bounds: Bounds) => boolean): number => {
    let [from, to] = [0, sorted.length + 1];
    while (from < to) {
      const middle = Math.floor((from + to) / 2);
      if (holds(shareWithin(middle))) to = middle;
      else from = middle + 1;
    }
    return from;
  };
  return (share) => {
    const value = quantile(sorted, share);
    if (value === null) return null;
    const low = sorted[firstRank(({ high }) => high > share) - 1] ?? 0;
    const high = sorted[firstRank((bounds) => bounds.low >= share) - 1];
    return { value, low: Math.min(low, value), high: high === undefined ? null : Math.max(high, value) };
  };
}

/** Each trial's amount. Null if any of them lacks it. */
function amounts(trials: readonly Trial[], quantity: Quantity): number[] | null {
  if (quantity === 'cost') return costsOf(trials);
  const all = trials.map(({ resources }) => (quantity === 'time' ? resources.durationMs : resources.steps));
  return all.every((amount) => typeof amount === 'number') ? all : null;
}

export const amountText: Record<Quantity, (amount: number) => string> = {
  cost: dollars,
  time: duration,
  steps: (steps) => figure(Math.round(steps * 10) / 10),
};

/** The graded trials whose amount is at least `from` and under `to`. */
export interface Bin {
  from: number;
  to: number;
  passed: number;
  failed: number;
}

const ABOUT_BINS = 20;

/** Equal bins of a round width, from 0 up. Null if any graded trial lacks the quantity. */
export function histogram(trials: readonly Trial[], quantity: Quantity): Bin[] | null {
  const graded = gradedIn(trials);
  const values = amounts(graded, quantity);
  if (!values?.length) return null;
  const most = values.reduce((a, b) => Math.max(a, b));
  const width = Math.max(roundUp(most / ABOUT_BINS || 1), quantity === 'cost' ? 0 : 1);
  const edge = (index: number): number => Number((index * width).toPrecision(12));
  const bins: Bin[] = [];
  while (edge(bins.length) <= most)
    bins.push({ from: edge(bins.length), to: edge(bins.length + 1), passed: 0, failed: 0 });
  for (const [i, value] of values.entries()) {
    const bin = bins.find(({ to }) => value < to);
    if (bin) bin[graded[i]?.outcome === 'passed' ? 'passed' : 'failed']++;
  }
  return bins;
}

/** The next 1, 2 or 5 times a power of ten. */
export function roundUp(amount: number): number {
  const power = 10 ** Math.floor(Math.log10(amount));
  return power * ([1, 2, 5].find((factor) => factor * power >= amount) ?? 10);
}
