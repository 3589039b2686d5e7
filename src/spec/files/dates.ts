import { type Cell, conventionOf } from './cell.ts';

type Order = 'the day first' | 'the month first';

const fix = 'Write dates as YYYY-MM-DD.';
const months = 'january february march april may june july august september october november december'.split(
  ' ',
);
const yearLast = /^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})$/;

/** Reads a column of dates as YYYY-MM-DD, taking the order of day and month from the cells that show it. */
export function readDates(cells: readonly Cell[]): string[] {
  const order = conventionOf(cells, orderShownBy, fix);
  return cells.map((cell) => {
    const date = partsOf(cell, order)
      .map((part) => part.padStart(2, '0'))
      .join('-');
    // Date rolls 30 February over into March, so a real day is one that comes back the same.
    if (new Date(date).toJSON()?.slice(0, 10) !== date) cell.reject(`is not a day in the calendar. ${fix}`);
    return date;
  });
}

/** Reads a time of day as HH:MM, or HH:MM:SS when the seconds are not zero. */
export function readTime(cell: Cell): string {
  const [, hours, minutes, seconds = '00', half] =
    /^(\d\d?)(?:[:h]([0-5]\d)(?::([0-5]\d))?)?(?: ?([ap])\.?m\.?)?$/.exec(cell.text.toLowerCase()) ?? [];
  const hour = Number(hours);
  if (!(half ? hour >= 1 && hour <= 12 : minutes && hour <= 23)) {
    cell.reject('is not a time of day. Write it like 14:30 or 2:30 PM.');
  }
  const clockHour = half ? (hour % 12) + (half === 'p' ? 12 : 0) : hour;
  return `${String(clockHour).padStart(2, '0')}:${minutes ?? '00'}${seconds === '00' ? '' : `:${seconds}`}`;
}

/** Spreadsheets and databases add midnight to a plain date. */
function withoutMidnight({ text }: Cell): string {
  return text.replace(/(?:[ T]0?0:00(?::00(?:\.0+)?)?(?:Z|\+00:?00)?| 12:00(?::00)? AM)$/i, '');
}

function orderShownBy(cell: Cell): Order | undefined {
  const [, first, , second] = yearLast.exec(withoutMidnight(cell)) ?? [];
  if (Number(first) > 12 && Number(second) <= 12) return 'the day first';
  return Number(second) > 12 && Number(first) <= 12 ? 'the month first' : undefined;
}

function partsOf(cell: Cell, order: Order | undefined): string[] {
  const text = withoutMidnight(cell);
  const yearFirst =
    /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/.exec(text) ?? /^((?:19|20)\d\d)(\d\d)(\d\d)$/.exec(text);
  if (yearFirst) return yearFirst.slice(1);
  const [, first = '', separator, second = '', year] = yearLast.exec(text) ?? [];
  if (!year) return withMonthName(text) ?? cell.reject(`${whyNoDate(text)} ${fix}`);
  if (order === 'the month first') return [year, first, second];
  // Countries that write dates with dots put the day first.
  if (!order && separator !== '.' && Number(first) !== Number(second) && Number(first) <= 12) {
    cell.reject(`could have the day or the month first, and no other row settles it. ${fix}`);
  }
  return [year, second, first];
}

function withMonthName(text: string): string[] | undefined {
  const words = text
    .toLowerCase()
    .replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /, '')
    .replace(/(?<=\d)(st|nd|rd|th)\b/, '')
    .split(/[ ,./-]+/);
  const month = months.findIndex((name) => words.some((word) => word.length >= 3 && name.startsWith(word)));
  const day = words.find((word) => /^\d\d?$/.test(word));
  const year = words.find((word) => /^\d{4}$/.test(word));
  return words.length === 3 && month >= 0 && day && year ? [year, String(month + 1), day] : undefined;
}

function whyNoDate(text: string): string {
  if (/^\d{5}([.,]\d+)?$/.test(text)) return "looks like a spreadsheet's day number, not a date.";
  if (/^\d\d?[-/. ]\w+[-/. ]\d\d$/.test(text)) return 'has a two-digit year, which leaves the date in doubt.';
  return /\d:\d\d/.test(text) ? 'holds a time of day, which a date would lose.' : 'is not a date.';
}
