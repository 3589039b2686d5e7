import { hourOf, readTime } from '../../core/values/dates.ts';
import type { Cell } from '../../files/cell.ts';

/** Reads a column of times as HH:MM, or HH:MM:SS where the seconds are not zero. */
export function readTimes(cells: readonly Cell[]): string[] {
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
