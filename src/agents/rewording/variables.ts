import { InputError } from '../../core/errors.ts';
import { asText, isObject, type Json } from '../../core/json.ts';
import { type Day, ifReal, isoDate, readDay, readTime } from '../../core/values/dates.ts';
import { readCurrency, readMoney, withCurrency } from '../../core/values/money.ts';
import { isAmbiguous, readNumber, writeNumber } from '../../core/values/numbers.ts';
import { readQuantity } from '../../core/values/quantities.ts';
import { type Variable, type VariableType, variableTypes } from '../../core/variable.ts';

const companions: Partial<Record<VariableType, string>> = { money: 'currency', quantity: 'unit' };
const parsers = {
  date: parseDate,
  time: parseTime,
  money: parseMoney,
  quantity: parseQuantity,
  number: parseNumber,
};

/** Reads one entry of a task's `vars`. Only an object such as `{ date: '2026-05-02' }` is typed. */
export function parseVariable(declared: Json): Variable {
  if (isObject(declared)) {
    const keys = Object.keys(declared);
    const type = variableTypes.find(
      (name) => keys.includes(name) && keys.every((key) => key === name || key === companions[name]),
    );
    if (type) return parsers[type](scalar(type, declared[type]), declared[companions[type] ?? ''] ?? null);
  }
  return { type: 'plain', value: declared, text: asText(declared) };
}

function scalar(type: VariableType, given: Json | undefined): string | number {
  if (typeof given === 'number' && Number.isFinite(given)) return given;
  if (typeof given === 'string' && given.trim()) return given.trim();
  const found = typeof given === 'number' ? given : JSON.stringify(given);
  throw new InputError(
    `a ${type} value cannot be ${found}. Give it as text or a number, or remove the type.`,
  );
}

function parseDate(given: string | number): Variable {
  const text = String(given);
  const day = readDay(text) ?? readNumericDate(text);
  if (day?.year) return { type: 'date', value: isoDate(day), text };
  const cause = day ? 'has no year' : 'is not a date on the calendar';
  throw new InputError(`"${text}" ${cause}. Write it as YYYY-MM-DD, such as 2026-05-02.`);
}

/** Spreadsheets save dates this way. One is taken only where the day and the month cannot be confused. */
function readNumericDate(text: string): Day | undefined {
  const [first, second, year] =
    /^(\d\d?)[-./](\d\d?)[-./](\d{4}|\d\d)$/.exec(text)?.slice(1).map(Number) ?? [];
  if (first === undefined || second === undefined || year === undefined) return undefined;
  if (year < 100)
    throw new InputError(`"${text}" is ambiguous: its year has two digits. Write it as YYYY-MM-DD.`);
  const [dayFirst, monthFirst] = [ifReal(year, second, first), ifReal(year, first, second)];
  if (dayFirst && monthFirst && first !== second) {
    throw new InputError(`"${text}" is ambiguous. Write ${isoDate(dayFirst)} or ${isoDate(monthFirst)}.`);
  }
  return dayFirst ?? monthFirst;
}

function parseTime(given: string | number): Variable {
  const text = String(given);
  const value = readTime(text);
  if (value) return { type: 'time', value, text };
  if (readTime(`0${text}`)) throw new InputError(`"${text}" is ambiguous. Write 0${text}, or add am or pm.`);
  throw new InputError(`"${text}" is not a time of day. Write it like "14:30" or "2:30 pm".`);
}

function parseNumber(given: string | number): Variable {
  const value = typeof given === 'number' ? given : readNumber(given);
  if (value === undefined) throw unreadable(String(given), 'a number', '1200 or 40.5');
  return { type: 'number', value, text: String(given) };
}

function parseMoney(given: string | number, label: Json): Variable {
  const read = typeof given === 'number' ? { value: given, currency: null } : readMoney(given);
  if (!read) throw unreadable(String(given), 'an amount of money', '40, "$40" or "40.50 EUR"');
  const stated = label === null ? null : readCurrency(asText(label).trim());
  if (stated === undefined) {
    throw new InputError(
      `"${asText(label)}" is not a currency. Use a three-letter code such as USD, or a symbol.`,
    );
  }
  if (stated && read.currency && !agree(read.currency, stated)) {
    throw new InputError(`"${given}" is not in the currency ${stated}. Give the currency once.`);
  }
  const needsCents = typeof given === 'number' && !Number.isInteger(given);
  const written = (needsCents && writeNumber(given, { decimals: 2 })) || String(given);
  const text = read.currency ? written : withCurrency(written, stated);
  return { type: 'money', value: read.value, currency: stated ?? read.currency, text };
}

/** `$40` may be declared to be in USD or CAD, and not in EUR. */
function agree(written: string, stated: string): boolean {
  const users: Record<string, RegExp> = {
    $: /^(?:..D|MXN|ARS|CLP|COP)$/,
    '£': /^..P$/,
    '¥': /^(?:JPY|CNY)$/,
  };
  return written === stated || (users[written]?.test(stated) ?? false);
}

function parseQuantity(given: string | number, label: Json): Variable {
  if (label !== null && (typeof label !== 'string' || !label.trim())) {
    throw new InputError(`${JSON.stringify(label)} is not a unit. Write one such as kg.`);
  }
  const unit = label?.trim();
  const bare = typeof given === 'number' ? given : readNumber(given);
  if (bare !== undefined) {
    if (unit) return { type: 'quantity', value: bare, unit, text: `${given} ${unit}` };
    throw new InputError(
      `the quantity ${given} has no unit. Write it like "${given} kg", or make it a number.`,
    );
  }
  const text = String(given);
  const read = readQuantity(text);
  if (!read) throw unreadable(text, 'a quantity', '"5 kg"');
  if (unit && unit !== read.unit)
    throw new InputError(`"${text}" is not in the unit ${unit}. Give the unit once.`);
  return { type: 'quantity', ...read, text };
}

function unreadable(text: string, kind: string, example: string): InputError {
  const numeral = /\d(?:[\d.,]*\d)?/.exec(text)?.[0] ?? '';
  if (isAmbiguous(numeral)) {
    const readings = `${numeral.replace(/\D/, '')} or ${numeral.replace(',', '.')}0`;
    return new InputError(
      `"${text}" is ambiguous: its separator may mark thousands or decimals. Write ${readings}.`,
    );
  }
  if (/^0\d|^\d{16}/.test(numeral)) {
    return new InputError(`"${text}" would lose digits as ${kind}. If it is an identifier, remove the type.`);
  }
  return new InputError(`"${text}" is not ${kind}. Write it like ${example}.`);
}
