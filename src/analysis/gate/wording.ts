import { count } from '../../core/text.ts';
import { signed } from '../measure/compare/difference.ts';
import { type Interval, rateText } from '../measure/interval.ts';
import type { Figure } from './figures/figure.ts';
import type { Reading } from './verdict.ts';

const writers: Record<Figure['unit'], (amount: number) => string> = {
  share: rateText,
  cost: (usd) => `$${usd.toFixed(usd < 1 ? 4 : 2)}`,
  time: (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`),
  steps: (steps) => String(Number(steps.toFixed(1))),
};

export function amountText({ unit }: Figure, amount: number): string {
  return writers[unit](amount);
}

/** `0.420 (0.351–0.492)`. */
export function estimateText({ unit }: Figure, estimate: Interval | null): string {
  if (!estimate) return 'no estimate';
  const [value, low, high] = [estimate.value, estimate.low, estimate.high].map(writers[unit]);
  return `${value} (${Number.isFinite(estimate.high) ? `${low}–${high}` : 'no upper bound yet'})`;
}

/** `−0.080 (−0.150 to −0.010)`. */
export function differenceText({ unit }: Figure, { value, low, high }: Interval): string {
  const text = (amount: number): string =>
    signed(amount, (size) => (Number.isFinite(size) ? writers[unit](size) : '∞'));
  return `${text(value)} (${text(low)} to ${text(high)})`;
}

export function adviceText(needed: number | null): string {
  return needed === null
    ? 'too close to the bound for any practical number of trials to decide'
    : `about ${count(needed, 'trial')} of each task would decide`;
}

/** As JSON can hold it. */
export function readingOf(interval: Interval | null): Reading | null {
  const finite = (bound: number): number | null => (Number.isFinite(bound) ? bound : null);
  return interval && { ...interval, low: finite(interval.low), high: finite(interval.high) };
}
