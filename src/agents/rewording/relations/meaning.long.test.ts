// The readers here share no code with the relations, so that a mistake cannot cancel itself out.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import type { Json } from '../../../core/json.ts';
import { relations } from './index.ts';
import { input, named, rewritten } from './rewrites.fixture.ts';

const months = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const dayMs = 86_400_000;
const iso = (time: number) => new Date(time).toISOString().slice(0, 10);

function readDate(text: string, whole: string): string {
  if (/^\d{4}-\d\d-\d\d$/.test(text)) return text;
  const month = months.findIndex((name) => new RegExp(`\\b${name}`, 'i').test(text));
  const [day = 0, year = 0] = text.match(/\d+/g)?.map(Number) ?? [];
  if (month >= 0) return iso(Date.UTC(year, month, day));
  const today = Date.parse(readDate(/Today is ([^.]+)\./.exec(whole)?.[1] ?? 'unstated', ''));
  const far = text.startsWith('the day') ? 2 : text === 'today' ? 0 : day || 1;
  return iso(today + far * (/ago|yesterday/.test(text) ? -dayMs : dayMs));
}

function readTime(text: string): number {
  const [hour = 0, minute = 0] = text.match(/\d+/g)?.map(Number) ?? [];
  return (/m$/i.test(text) ? (hour % 12) + (/pm$/i.test(text) ? 12 : 0) : hour) * 60 + minute;
}

/** In thousandths. Fails on a numeral with two readings. */
function readNumeral(text: string): bigint {
  const numeral = /\d(?:[\d.,\u202f]*\d)?/.exec(text)?.[0] ?? '';
  expect(numeral).not.toMatch(/^[1-9]\d{0,2}[.,]\d{3}$/);
  const last = numeral.match(/[.,]/g)?.at(-1) ?? '';
  const isDecimal = last !== '' && numeral.split(last).length === 2;
  const [whole = '', fraction = ''] = isDecimal ? numeral.split(last) : [numeral];
  expect(fraction.length).toBeLessThanOrEqual(3);
  return BigInt(whole.replace(/\D/g, '') + fraction.padEnd(3, '0'));
}

function readMoney(text: string) {
  const signs = {
    USD: /USD|US\$|US dollar/,
    EUR: /EUR|€|euro/,
    GBP: /GBP|sterling/,
    $: /\$|dollar/,
    '£': /£/,
  };
  return [readNumeral(text), Object.entries(signs).find(([, sign]) => sign.test(text))?.[0]];
}

const units: [RegExp, string, bigint][] = [
  [/ (mg|milligrams?)$/, 'mass', 1n],
  [/ (g|grams?)$/, 'mass', 1000n],
  [/ (kg|kilograms?)$/, 'mass', 1_000_000n],
  [/ (mm|millimeters?)$/, 'length', 1n],
  [/ (cm|centimeters?)$/, 'length', 10n],
  [/ (m|meters?)$/, 'length', 1000n],
  [/ (km|kilometers?)$/, 'length', 1_000_000n],
  [/ (ml|milliliters?)$/, 'volume', 1n],
  [/ (L|liters?)$/, 'volume', 1000n],
  [/ inch(es)?$/, 'imperial', 1n],
  [/ f(oo|ee)t$/, 'imperial', 12n],
  [/ seconds?$/, 'time', 1n],
  [/ minutes?$/, 'time', 60n],
  [/ hours?$/, 'time', 3600n],
];

function readQuantity(text: string) {
  const [, kind, size = 0n] = units.find(([pattern]) => pattern.test(text)) ?? [];
  return [kind, readNumeral(text) * size];
}

interface Case {
  declared: Json;
  /** The same value as plain text. */
  text: string;
}

/** The value that the sentence ends up giving, as a typed variable and as plain text, alone and among all relations. */
function survives(
  cases: fc.Arbitrary<Case>,
  names: string[],
  read: (text: string, whole: string) => unknown,
) {
  const applied = new Set<string>();
  const uses = fc.constantFrom(...names.map((name) => named(name)), relations);
  fc.assert(
    fc.property(cases, uses, fc.boolean(), fc.nat(), ({ declared, text }, use, typed, seed) => {
      const parts = input(`Please settle #1 early, on ${typed ? '{{it}}' : text}, #2 thanks.`, {
        it: declared,
      });
      const result = rewritten(parts, seed, use);
      const written = /, (?:on )?(.+), #2/i.exec(result.text.slice(result.text.indexOf('#1')))?.[1] ?? '';
      const final = /\((?:.*(?:mean|meant|be|:)) (.+)\)$/.exec(written)?.[1] ?? written;
      expect(read(final, result.text)).toEqual(read(text, ''));
      for (const { relation } of result.perturbations) applied.add(`${relation} ${typed}`);
    }),
    { seed: 1, numRuns: 600 },
  );
  return [...applied];
}

const both = (...names: string[]) =>
  expect.arrayContaining(names.flatMap((name) => [`${name} true`, `${name} false`]));
const decimal = fc.oneof(
  fc.integer({ min: 1, max: 240 }),
  fc.integer({ min: 1, max: 9999 }).map((tenths) => tenths / 10),
  fc.integer({ min: 1, max: 999_999_999 }).map((hundredths) => hundredths / 100),
);

it('a date reads back as the same day', () => {
  const dates = fc
    .oneof(fc.integer({ min: -35, max: 35 }), fc.integer({ min: -30_000, max: 30_000 }))
    .map((days) => iso(Date.UTC(2026, 4, 4) + days * dayMs))
    .map((date) => ({ declared: { date }, text: date }));
  const names = ['date-format', 'relative-date', 'correction'];
  expect(survives(dates, names, readDate)).toEqual(both(...names));
});

it('a time reads back as the same minute', () => {
  const times = fc.tuple(fc.nat(23), fc.constantFrom('00', '05', '30', '59')).map(([hour, minutes]) => ({
    declared: { time: `${String(hour).padStart(2, '0')}:${minutes}` },
    text: `${hour % 12 || 12}:${minutes} ${hour < 12 ? 'am' : 'pm'}`,
  }));
  const names = ['time-format', 'correction'];
  expect(survives(times, names, readTime)).toEqual(both(...names));
});

it('money reads back as the same amount of the same currency', () => {
  const amounts = fc
    .tuple(decimal, fc.constantFrom('USD', 'EUR', 'GBP', '$', '£'))
    .map(([money, currency]) => ({
      declared: { money, currency },
      text: currency.length === 1 ? `${currency}${money}` : `${money} ${currency}`,
    }));
  const names = ['currency', 'locale', 'correction'];
  expect(survives(amounts, names, readMoney)).toEqual(both(...names));
});

it('a quantity reads back as exactly the same size', () => {
  const unit = fc.constantFrom(
    'mg',
    'g',
    'kg',
    'mm',
    'cm',
    'm',
    'km',
    'ml',
    'L',
    'feet',
    'inches',
    'minutes',
    'hours',
  );
  const quantities = fc
    .tuple(decimal, unit)
    .map(([quantity, unit]) => ({ declared: { quantity, unit }, text: `${quantity} ${unit}` }));
  const names = ['unit', 'locale', 'correction'];
  expect(survives(quantities, names, readQuantity)).toEqual(both(...names));
});

it('a number reads back the same, and is respelt only when it is typed', () => {
  const numbers = decimal.map((number) => ({ declared: { number }, text: String(number) }));
  const applied = survives(numbers, ['locale'], readNumeral);
  expect(applied).toContain('locale true');
  expect(applied).not.toContain('locale false');
});
