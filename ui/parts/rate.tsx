import type { ReactNode } from 'react';
import { type Bounds, boundsText, rateText } from '../../src/analysis/measure/interval.ts';
import { count, figure } from '../../src/core/text.ts';
import type { ListLink } from '../route.ts';

export type Figure = { value: number } & Partial<Bounds>;

export function figureOf(value: number | null, bounds: Bounds | null): Figure | null {
  return value === null ? null : { ...bounds, value };
}

function rangeText({ low, high }: Figure): string {
  return low === undefined || high === undefined ? '' : boundsText({ low, high });
}

export function rateWords(rate: Figure): string {
  return `${rateText(rate.value)} (${rangeText(rate)})`;
}

export function Rate({ rate }: { rate: Figure | null | undefined }): ReactNode {
  if (!rate) return <span className="rate dim">–</span>;
  return (
    <span className="rate">
      <b>{rateText(rate.value)}</b> <small>{rangeText(rate)}</small>
    </span>
  );
}

export const percent = (share: number): string => `${(share * 100).toFixed(3)}%`;

/** An interval as a band with a dot at the estimate, from 0 to 1, or else `reach` to either side of 0. */
export function Range({ rate, reach }: { rate: Figure; reach?: number }): ReactNode {
  const { value, low = 0, high = value } = rate;
  const at = (amount: number): number => (reach ? (amount + reach) / (2 * reach) : amount);
  return (
    <span className={reach ? 'range signed' : 'range'} aria-hidden="true">
      <i style={{ left: percent(at(Math.min(low, high))), width: percent(Math.abs(at(high) - at(low))) }} />
      <u style={{ left: percent(at(value)) }} />
    </span>
  );
}

/** A number of failed trials as a link, with a bar for its share of the whole. */
export function Share({ part, whole, href, title }: ListLink & { part: number; whole: number }): ReactNode {
  return (
    <a className="share" href={href} title={title} aria-label={count(part, 'trial')}>
      <span>
        <i style={{ width: percent(part / whole) }} />
      </span>
      {figure(part)}
    </a>
  );
}
