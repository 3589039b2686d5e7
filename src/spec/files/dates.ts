import { type Day, ifReal, isoDate, readDay } from '../../core/values/dates.ts';
import { type Cell, conventionOf } from '../../files/cell.ts';

type Order = 'the day first' | 'the month first';

const fix = 'Write dates as YYYY-MM-DD.';
const yearLast = /^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})$/;

/** Reads a column of dates as YYYY-MM-DD, taking the order of day and month from the cells that show it. */
export function readDates(cells: readonly Cell[]): string[] {
  const order = conventionOf(cells, orderShownBy, fix);
  return cells.map((cell) => {
    const day = dayIn(cell, order) ?? cell.reject(`${whyNoDate(cell.text)} ${fix}`);
    return day.year === null ? cell.reject(`has no year. ${fix}`) : isoDate(day);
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
    cell.reject(`could have the day or the month first, and no other row settles it. ${fix}`);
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
