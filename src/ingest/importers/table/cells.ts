import { clipped } from '../../../core/text.ts';
import type { Outcome } from '../../../core/trial.ts';
import { amountIn, amountReader } from '../../../files/amounts.ts';
import type { Cell } from '../../../files/cell.ts';
import { folded, timeUnits } from './columns.ts';
import type { OnBadCell, Sheet } from './sheet.ts';

const spellings: Record<Outcome | 'unscored', string> = {
  passed:
    'true t pass passed passing yes y success successful succeeded ok correct right resolved solved c ✓ ✔ ✅ wahr vrai verdadero verdadeiro vero waar истина',
  failed:
    'false f fail failed failing failure no n ko incorrect wrong unresolved unsolved unsuccessful timeout timedout i ✗ ✘ ✖ ❌ falsch faux falso onwaar ложь',
  errored: 'error errored err exception infraerror',
  unscored:
    'na n/a #n/a <na> nan null none nil - – — ? \\n skip skipped pending unscored ungraded unknown notrun cancelled canceled',
};

const meanings = new Map(
  Object.entries(spellings).flatMap(([meaning, words]) =>
    words.split(' ').map((word) => [word, meaning as Outcome | 'unscored']),
  ),
);

/** What a word means as an outcome, in English or as a spreadsheet in another language writes TRUE and FALSE. */
export function meaningOf(cell: string): Outcome | 'unscored' | undefined {
  if (cell === '') return 'unscored';
  // Most cells of a long table are numbers, or words that need no folding.
  if (/^\d/.test(cell)) return undefined;
  return (
    meanings.get(cell) ??
    meanings.get(
      cell
        .normalize('NFKC')
        .toLowerCase()
        .replace(/[\s_]|(?<=\p{L})\.$|\uFE0F|^[✓✔✅✗✘❌]\uFE0F?(?=\s*\p{L})/gu, ''),
    )
  );
}

export const isBlank = (cell: string): boolean => meaningOf(cell) === 'unscored';

/** What may follow the digits, and what it multiplies them by. A bare number is multiplied by that of ''. */
type Units = Record<string, number>;

export const shares: Units = { '': 1, '%': 0.01 };
export const dollars: Units = { '': 1, $: 1, US$: 1, USD: 1 };

/** To milliseconds. A column whose name gives no unit is in seconds. */
export function durations(name: string): Units {
  const [, bare = 1000] =
    Object.entries(timeUnits).find(([words]) => new RegExp(`(${words})$`).test(folded(name))) ?? [];
  return { '': bare, ms: 1, s: 1000, sec: 1000, min: 60_000 };
}

export const isNumeric = (cell: string): boolean =>
  /^[-−(]?\D{0,4}[.,]?\d[\d.,'’\s]*(e[-+]?\d+)?\s*[^\d:/-]{0,4}$/i.test(cell);

const plain = /^-?\d+(\.\d+)?(e[-+]?\d+)?$/i;
const labelled = /^([^\d.,+−-]*)(.*?)([^\d.,]*)$/s;

/** A column's numbers, row by row, with the decimal mark that the column as a whole shows. Words and bad cells give undefined. */
export function numbersIn(
  sheet: Sheet,
  column: number | undefined,
  units: Units,
  onBad: OnBadCell,
): (number | undefined)[] {
  if (column === undefined) return [];
  const usesPoint = sheet.delimiter !== ';';
  const texts = sheet.rows
    .map(({ cells }) => cells[column] ?? '')
    .map((text) => (meaningOf(text) ? undefined : text));
  if (usesPoint && texts.every((text) => text === undefined || plain.test(text)))
    return texts.map((text) => (text === undefined ? undefined : Number(text) * (units[''] ?? 1)));
  const parts = sheet.rows.map(({ line }, at) => {
    const text = texts[at];
    if (text === undefined) return undefined;
    const reject = (problem: string): never => {
      onBad({
        line,
        column,
        message: `"${clipped(text, 40)}" in the column "${sheet.names[column]}" ${problem}`,
      });
      throw rejected;
    };
    return unlessRejected(() => takenApart(text, line, units, reject));
  });
  const cells = parts.flatMap((part) => part?.cell ?? []);
  const read = unlessRejected(() => amountReader(cells, 'number', usesPoint));
  // Rounded, since 70 × 0.01 is not quite 0.7.
  return parts.map(
    (part) =>
      part &&
      read &&
      unlessRejected(() => Number((Number(read(part.cell).number) * part.scale).toPrecision(15))),
  );
}

/** Ends the reading of one cell, once its problem has been handed on. */
const rejected = new Error('a cell was rejected');

function unlessRejected<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (error === rejected) return undefined;
    throw error;
  }
}

/** A column's scores, where a word for a pass is 1 and one for a failure 0. */
export function gradesIn(sheet: Sheet, column: number | undefined, onBad: OnBadCell): (number | undefined)[] {
  return numbersIn(sheet, column, shares, onBad).map(
    (number, at) => number ?? worth(sheet.rows[at]?.cells[column ?? -1]),
  );
}

function worth(cell = ''): number | undefined {
  const meaning = meaningOf(cell);
  return meaning === 'passed' ? 1 : meaning === 'failed' ? 0 : undefined;
}

function takenApart(
  text: string,
  line: number,
  units: Units,
  reject: Cell['reject'],
): { cell: Cell; scale: number } {
  const [, before = '', digits = '', after = ''] = labelled.exec(text.replace(/\s+/g, ' ')) ?? [];
  const label = (before + after).trim();
  const scale = Object.hasOwn(units, label) ? units[label] : undefined;
  if (digits === '' && units !== shares) reject('is not a number. Correct it, or leave it empty.');
  if (digits === '')
    reject(
      'is neither a number nor an outcome such as pass, fail, yes, no, true or false. Correct it, or leave it empty.',
    );
  if (scale === undefined)
    reject(
      `is not a number${units.USD ? ' of US dollars' : ' in a known unit'}. Write it like 0.5, or rename the column to leave it out.`,
    );
  const cell = { text: digits, line, reject };
  amountIn(cell, 'number');
  return { cell, scale };
}
