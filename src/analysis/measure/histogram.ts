import type { Trial } from '../../core/trial.ts';
import { gradedIn } from './cells.ts';
import { amounts, type Quantity } from './spread.ts';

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
