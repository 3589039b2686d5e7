import { readNumber, scaleExactly, writeNumber } from './numbers.ts';

interface Unit {
  /** An SI symbol, which any language can use. */
  symbol?: string;
  /** In English, singular and plural. */
  names: [string, string];
  /** Spellings that are read and never written. */
  also?: string[];
  /** In the smallest unit of its scale. */
  size: number;
  /** Nobody says "1440 minutes". */
  most?: number;
}

/**
 * Units convert only to their neighbours on one scale. Left out for having several sizes: days (business,
 * calendar, daylight saving), bytes, tons, gallons, miles and pounds.
 */
const scales: Unit[][] = [
  [
    { symbol: 'mg', names: ['milligram', 'milligrams'], size: 1 },
    { symbol: 'g', names: ['gram', 'grams'], size: 1000 },
    { symbol: 'kg', names: ['kilogram', 'kilograms'], size: 1_000_000 },
  ],
  [
    { symbol: 'mm', names: ['millimeter', 'millimeters'], also: ['millimetres'], size: 1 },
    { symbol: 'cm', names: ['centimeter', 'centimeters'], also: ['centimetres'], size: 10 },
    { symbol: 'm', names: ['meter', 'meters'], also: ['metre', 'metres'], size: 1000 },
    { symbol: 'km', names: ['kilometer', 'kilometers'], also: ['kilometres'], size: 1_000_000 },
  ],
  [
    { symbol: 'ml', names: ['milliliter', 'milliliters'], also: ['mL', 'millilitres'], size: 1 },
    { symbol: 'L', names: ['liter', 'liters'], also: ['l', 'litre', 'litres'], size: 1000 },
  ],
  [
    { names: ['inch', 'inches'], size: 1 },
    { names: ['foot', 'feet'], also: ['ft'], size: 12 },
  ],
  [
    { names: ['second', 'seconds'], also: ['s', 'sec'], size: 1, most: 300 },
    { names: ['minute', 'minutes'], also: ['min', 'mins'], size: 60, most: 240 },
    { names: ['hour', 'hours'], also: ['h', 'hr', 'hrs'], size: 3600 },
  ],
];

const labelsOf = ({ symbol, names, also = [] }: Unit): string[] => [
  ...(symbol ? [symbol] : []),
  ...names,
  ...also,
];

/** In plain text "5 m" may be millions, "14 h" a time of day, "2 min" a minimum and "3 second" an ordinal. */
const doubtful = new Set(['m', 'l', 'L', 's', 'h', 'min', 'second', 'foot']);

/** The source of a regular expression for the units that are safe to recognise in plain text. */
export const unitPattern = scales
  .flat()
  .flatMap(labelsOf)
  .filter((label) => !doubtful.has(label))
  .join('|');

/** Reads `5 kg`, `5kg` and `2,5 crates`. */
export function readQuantity(text: string): { value: number; unit: string } | undefined {
  const [, numeral, unit] = /^([-+]?\d(?:[\d.,'’\s]*\d)?)\s*([\p{L}%°].*)$/u.exec(text) ?? [];
  const value = numeral === undefined ? undefined : readNumber(numeral);
  return value === undefined || unit === undefined ? undefined : { value, unit };
}

/** The same quantity in a neighbouring unit, where that is exact and of a size that a person would write. */
export function conversions(
  value: number,
  label: string,
  style: { point: string; words: boolean },
): string[] {
  return scales.flatMap((scale) => {
    const index = scale.findIndex((unit) => labelsOf(unit).includes(label));
    const from = scale[index];
    if (!from) return [];
    return [scale[index - 1], scale[index + 1]].flatMap((to) => {
      const amount = to && scaleExactly(value, from.size, to.size);
      if (!to || amount === undefined || amount < 0.1 || amount > (to.most ?? 50_000)) return [];
      const numeral = writeNumber(amount, { point: style.point });
      const labels = [to.symbol, style.words ? to.names[amount === 1 ? 0 : 1] : undefined];
      return labels.flatMap((name) => (numeral && name ? [`${numeral} ${name}`] : []));
    });
  });
}
