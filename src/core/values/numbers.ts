/** A double holds any decimal of this many digits exactly enough to print it back. */
const exactDigits = 15;

const notations = [
  /^(\d+)(?:[.,](\d+))?$/,
  /^([1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d+))?$/,
  /^([1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d+))?$/,
  /^([1-9]\d{0,2}(?:[ \u00a0\u202f'’]\d{3})+)(?:[.,](\d+))?$/,
];

/** `1.234` and `1,234` are each a thousand in some countries and about one in others. */
export function isAmbiguous(numeral: string): boolean {
  return /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/.test(numeral);
}

/** The value of a numeral in any common notation, unless it is ambiguous, padded like an id, or too long. */
export function readNumber(numeral: string): number | undefined {
  const unsigned = numeral.replace(/^[-+]/, '');
  if (isAmbiguous(numeral) || /^0\d/.test(unsigned)) return undefined;
  const match = notations.map((notation) => notation.exec(unsigned)).find((found) => found !== null);
  if (!match?.[1]) return undefined;
  const whole = match[1].replace(/\D/g, '');
  const fraction = match[2] ?? '';
  if (`${whole}${fraction}`.replace(/^0+/, '').length > exactDigits) return undefined;
  return Number(`${numeral.startsWith('-') ? '-' : ''}${whole}.${fraction}`);
}

interface Notation {
  group?: string;
  point?: string;
  /** The least number of decimals. Nothing is ever rounded. */
  decimals?: number;
}

/** Undefined when the result would be ambiguous or need an exponent. */
export function writeNumber(value: number, notation: Notation = {}): string | undefined {
  const { group = '', point = '.', decimals = 0 } = notation;
  const [, whole, fraction = ''] = /^(-?\d+)(?:\.(\d+))?$/.exec(String(value)) ?? [];
  if (whole === undefined) return undefined;
  const padded = fraction.padEnd(decimals, '0');
  const numeral = whole.replace(/\B(?=(?:\d{3})+$)/g, group) + (padded && point + padded);
  return isAmbiguous(numeral) ? undefined : numeral;
}

/** `value × times / over`, worked in whole numbers; undefined unless it is exact within three decimals. */
export function scaleExactly(value: number, times: number, over: number): number | undefined {
  const [, whole, fraction = ''] = /^(\d+)(?:\.(\d+))?$/.exec(String(value)) ?? [];
  if (whole === undefined) return undefined;
  const numerator = BigInt(whole + fraction) * BigInt(times) * 1000n;
  const denominator = BigInt(over) * 10n ** BigInt(fraction.length);
  const thousandths = String(numerator / denominator);
  if (numerator % denominator !== 0n || thousandths.length > exactDigits) return undefined;
  return Number(`${thousandths}e-3`);
}

/** The text with its one numeral replaced, and its currency or unit left as it is. */
export function withNumeral(text: string, numeral: string): string {
  return text.replace(/\d(?:[\d.,'’\s]*\d)?/, numeral);
}
