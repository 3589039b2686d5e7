import type { Design } from '../../core/run.ts';
import { type CellKey, sameCell } from '../../core/trial.ts';

// A place is one task in one cell of a run's design. Some figures rest on a set of places that no other filter can
// name, such as the tasks that two runs share. A link carries such a set as a bit for each place.

const BITS = 5;
const RADIX = 2 ** BITS;

/** Returns a function that numbers the places of a design. A pinned task has none. */
export function placesIn({ cells, tasks }: Design): (cell: CellKey, task: string) => number | null {
  const positions = new Map(tasks.map(({ id }, i) => [id, i]));
  return (key, task) => {
    const [row, column] = [cells.findIndex((cell) => sameCell(cell, key)), positions.get(task)];
    return row < 0 || column === undefined ? null : row * tasks.length + column;
  };
}

/** `SKIPPED.DIGITS`, in base 32, where the first digits are left out as long as they are 0. */
export function writePlaces(places: readonly number[]): string {
  const digits: number[] = [];
  for (const place of places) {
    const at = Math.floor(place / BITS);
    digits[at] = (digits[at] ?? 0) | (1 << (place % BITS));
  }
  const skipped = Math.max(0, digits.findIndex(Boolean));
  return `${skipped}.${Array.from(digits.slice(skipped), (digit = 0) => digit.toString(RADIX)).join('')}`;
}

export function hasPlace(written: string, place: number): boolean {
  const at = Math.floor(place / BITS) - Number.parseInt(written, 10);
  const digit = at >= 0 ? written.charAt(written.indexOf('.') + 1 + at) : '';
  return (Number.parseInt(digit, RADIX) & (1 << (place % BITS))) !== 0;
}
