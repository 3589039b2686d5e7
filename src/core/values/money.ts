import { readNumber, writeNumber } from './numbers.ts';

interface Currency {
  /** Only a symbol that no other currency uses. */
  symbol?: string;
  /** In English, singular and plural. */
  names?: [string, string];
  /** Set where amounts are not written with two decimals. */
  whole?: true;
}

/** `$`, `£` and `¥` each serve several currencies, so they are entries of their own and never become a code. */
const currencies = new Map<string, Currency>([
  ['USD', { symbol: 'US$', names: ['US dollar', 'US dollars'] }],
  ['EUR', { symbol: '€', names: ['euro', 'euros'] }],
  ['GBP', { names: ['pound sterling', 'pounds sterling'] }],
  ['CAD', { symbol: 'CA$', names: ['Canadian dollar', 'Canadian dollars'] }],
  ['AUD', { symbol: 'AU$', names: ['Australian dollar', 'Australian dollars'] }],
  ['CHF', { names: ['Swiss franc', 'Swiss francs'] }],
  ['INR', { symbol: '₹', names: ['Indian rupee', 'Indian rupees'] }],
  ['JPY', { names: ['Japanese yen', 'Japanese yen'], whole: true }],
  ['CNY', { names: ['Chinese yuan', 'Chinese yuan'] }],
  ['$', { names: ['dollar', 'dollars'] }],
  ['£', {}],
  ['¥', { whole: true }],
]);

const byLabel = new Map(
  [...currencies].flatMap(([code, { symbol, names = [] }]) =>
    [code, symbol ?? code, ...names].map((label) => [label, code] as const),
  ),
);

/** The source of a regular expression for the codes, symbols and names above. */
export const currencyPattern = [...byLabel.keys()]
  .sort((a, b) => b.length - a.length)
  .map((label) => label.replace('$', '\\$'))
  .join('|');

/** An ISO 4217 code, or the symbol itself where it does not name one currency. */
export function readCurrency(label: string): string | undefined {
  const known = byLabel.get(label) ?? byLabel.get(label.toUpperCase());
  return known ?? (/^(?:[A-Z]{3}|[A-Z]{0,2}\p{Sc})$/u.test(label) ? label : undefined);
}

/** Reads `$40`, `-$40`, `40.50 EUR`, `EUR 40,50` and a bare `40`. */
export function readMoney(text: string): { value: number; currency: string | null } | undefined {
  const [, sign, before, numeral, after] = /^(-?)([^\d-]*)(-?\d(?:.*\d)?)(\D*)$/.exec(text) ?? [];
  if (numeral === undefined || (before && after)) return undefined;
  const label = `${before}${after}`.trim();
  const value = readNumber(sign + numeral);
  const currency = label ? readCurrency(label) : null;
  return value === undefined || currency === undefined ? undefined : { value, currency };
}

export function hasCents(currency: string | null): boolean {
  const known = currencies.get(currency ?? '');
  return known !== undefined && !known.whole;
}

/** `$40` for a symbol, `40 USD` for a code. */
export function withCurrency(numeral: string, currency: string | null): string {
  if (currency === null) return numeral;
  return /\p{Sc}/u.test(currency)
    ? numeral.replace(/^-?/, (sign) => sign + currency)
    : `${numeral} ${currency}`;
}

export function moneySpellings(
  value: number,
  currency: string,
  style: { point: string; words: boolean },
): string[] {
  const write = (decimals: number): string | undefined =>
    writeNumber(value, { point: style.point, decimals });
  const numeral = write(Number.isInteger(value) ? 0 : 2);
  if (numeral === undefined || value < 0) return [];
  const { symbol, names } = currencies.get(currency) ?? {};
  return [
    withCurrency(numeral, currency),
    ...(hasCents(currency) ? [withCurrency(write(2) ?? numeral, currency)] : []),
    ...(/^[A-Z]{3}$/.test(currency) ? [`${currency} ${numeral}`] : []),
    ...(symbol ? [withCurrency(numeral, symbol)] : []),
    ...(names && style.words ? [`${numeral} ${names[value === 1 ? 0 : 1]}`] : []),
  ];
}
