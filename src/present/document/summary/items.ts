import type { Bounds } from '../../../analysis/measure/interval.ts';
import { capped, figure } from '../../../core/text.ts';
import type { Inline, Tone } from '../model.ts';
import { dim, named, rateOf, spans, styled } from '../model.ts';

export interface Options {
  /** Whether to give every row and every item. */
  full: boolean;
  /** The highest k of the run. */
  k: number;
  /** Whether the run ended early because its verdict was settled. */
  decided: boolean;
}

const MOST_ITEMS = 3;
const NAME_WIDTH = 32;

export function few<Item>(items: readonly Item[], full: boolean): (Item | Inline)[] {
  return full ? [...items] : capped<Item | Inline>(items, MOST_ITEMS, (hidden) => dim(`${hidden} more`));
}

export function name(text: string): Inline {
  return named(text, NAME_WIDTH);
}

/** `3 flaky`, or nothing for none. */
export function tally(amount: number, words: string, tone?: Tone): Inline[] {
  const text = `${figure(amount)} ${words}`;
  return amount > 0 ? [tone ? styled(tone, text) : text] : [];
}

export function labelled(value: number | null, bounds: Bounds | null, label: string): Inline[] {
  if (value === null || !bounds) return [];
  const rate = rateOf({ ...bounds, value });
  return [label ? spans`${rate} ${label}` : rate];
}
