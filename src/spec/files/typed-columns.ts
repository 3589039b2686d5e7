import { InputError, suggest } from '../../core/errors.ts';
import { asText, isObject, type Json, type JsonObject } from '../../core/json.ts';
import { clipped } from '../../core/text.ts';
import { type Day, hourOf, ifReal, isoDate, readDay, readTime } from '../../core/values/dates.ts';
import { readCurrency } from '../../core/values/money.ts';
import type { VariableType } from '../../core/variable.ts';
import { amountIn, notA, readAmounts } from '../../files/amounts.ts';
import { type Cell, conventionOf } from '../../files/cell.ts';
import type { TaskRow } from './record-tasks.ts';

interface Origin {
  file: string;
  /** Whether the kind of file says that 1.234 is a little over one. */
  usesPoint: boolean;
}

/** Replaces each typed variable in the rows with its declared form, such as `{ date: '2026-05-02' }`. */
export function applyTypes(
  rows: readonly TaskRow[],
  types: Record<string, VariableType>,
  origin: Origin,
): void {
  for (const [name, type] of Object.entries(types)) {
    if (!rows.some((row) => Object.hasOwn(varsOf(row), name))) {
      const columns = [...new Set(rows.flatMap((row) => Object.keys(varsOf(row))))];
      throw new InputError(
        `"types" names the column "${name}", which is not among this file's variables. ${suggest(name, columns)}`,
        { file: origin.file },
      );
    }
    const untyped: TaskRow[] = [];
    const cells: Cell[] = [];
    for (const row of rows) {
      const value = varsOf(row)[name];
      if (isObject(value) && Object.hasOwn(value, type)) continue;
      if (typeof value === 'number' && (type === 'number' || type === 'money')) {
        setVariable(row, name, { [type]: value });
      } else {
        untyped.push(row);
        cells.push(cellOf(row, name, type));
      }
    }
    const values = readColumn(cells, type, origin.usesPoint);
    for (const [index, row] of untyped.entries()) setVariable(row, name, values[index] ?? null);
  }
}

function varsOf({ task }: TaskRow): JsonObject {
  return isObject(task.vars) ? task.vars : {};
}

function setVariable(row: TaskRow, name: string, value: Json): void {
  row.task.vars = { ...varsOf(row), [name]: value };
}

function cellOf(row: TaskRow, name: string, type: VariableType): Cell {
  const place = row.placeOf(['vars', name]);
  const text = asText(varsOf(row)[name] ?? '')
    .replace(/[！-～]/g, (fullWidth) => fullWidth.normalize('NFKC'))
    .replace(/\s+/g, ' ')
    .trim();
  if (!text) {
    throw new InputError(
      `"${name}" is empty, but its type is ${type}. Fill it in, or take it out of "types".`,
      place,
    );
  }
  return {
    text,
    line: place.line,
    reject(problem) {
      throw new InputError(`"${clipped(text, 40)}" in the column "${name}" ${problem}`, place);
    },
  };
}

function readColumn(cells: readonly Cell[], type: VariableType, usesPoint: boolean): JsonObject[] {
  if (type === 'date') return readDates(cells).map((date) => ({ date }));
  if (type === 'time') return readTimes(cells).map((time) => ({ time }));
  for (const cell of type === 'money' ? cells : []) {
    const { label } = amountIn(cell, type);
    if (label && readCurrency(label) === undefined) cell.reject(notA.money);
  }
  return readAmounts(cells, type, usesPoint);
}

type Order = 'the day first' | 'the month first';

const dateAdvice = 'Write dates as YYYY-MM-DD.';
const yearLast = /^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})$/;

/** Reads a column of dates as YYYY-MM-DD, taking the order of day and month from the cells that show it. */
function readDates(cells: readonly Cell[]): string[] {
  const order = conventionOf(cells, orderShownBy, dateAdvice);
  return cells.map((cell) => {
    const day = dayIn(cell, order) ?? cell.reject(`${whyNoDate(cell.text)} ${dateAdvice}`);
    return day.year === null ? cell.reject(`has no year. ${dateAdvice}`) : isoDate(day);
  });
}

/** Spreadsheets and databases add midnight to a plain date. */
function withoutMidnight({ text }: Cell): string {
  return text.replace(/(?:[ T]0?0:00(?::00(?:\.0+)?)?(?:Z|\+00:?00)?| 12:00(?::00)? AM)$/i, '');
}

function orderShownBy(cell: Cell): Order | undefined {
  const [, first, second] = yearLast.exec(withoutMidnight(cell)) ?? [];
  if (Number(first) > 12 && Number(second) <= 12) return 'the day first';
  return Number(second) > 12 && Number(first) <= 12 ? 'the month first' : undefined;
}

function dayIn(cell: Cell, order: Order | undefined): Day | undefined {
  const text = withoutMidnight(cell);
  const yearFirst =
    /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/.exec(text) ?? /^((?:19|20)\d\d)(\d\d)(\d\d)$/.exec(text);
  if (yearFirst) return ifReal(Number(yearFirst[1]), Number(yearFirst[2]), Number(yearFirst[3]));
  const [first = 0, second = 0, year] = yearLast.exec(text)?.slice(1).map(Number) ?? [];
  if (year === undefined) {
    return readDay(text.replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i, '').replace(/[-. ]+/g, ' '));
  }
  if (!order && first !== second && first <= 12) {
    cell.reject(`could have the day or the month first, and no other row settles it. ${dateAdvice}`);
  }
  return order === 'the month first' ? ifReal(year, first, second) : ifReal(year, second, first);
}

function whyNoDate(text: string): string {
  if (/^\d{5}([.,]\d+)?$/.test(text)) return "looks like a spreadsheet's day number, not a date.";
  if (/^\d\d?[-/. ]\w+[-/. ]\d\d$/.test(text)) return 'has a two-digit year, which leaves the date in doubt.';
  return /\d:\d\d/.test(text)
    ? 'holds a time of day, which a date would lose.'
    : 'is not a day in the calendar.';
}

/** Reads a column of times as HH:MM, or HH:MM:SS where the seconds are not zero. */
function readTimes(cells: readonly Cell[]): string[] {
  // Spreadsheets write 9:05, which is the morning only if the column is on the 24-hour clock.
  const is24Hour = cells.some(({ text }) => /^[\d:]+$/.test(text) && hourOf(text) > 12);
  return cells.map((cell) => {
    const padded = readTime(`0${cell.text}`);
    const time = readTime(cell.text) ?? (is24Hour ? padded : undefined);
    if (time) return time.replace(/(?<=:\d\d):00$/, '');
    return cell.reject(
      padded
        ? `could be before or after noon, and no other row settles it. Write ${padded}, or add am or pm.`
        : 'is not a time of day. Write it like 14:30 or 2:30 pm.',
    );
  });
}
