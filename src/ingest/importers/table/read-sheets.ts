import { asText, isObject, type Json } from '../../../core/json.ts';
import { type Row, tableParts } from '../../../files/table.ts';
import { MEGABYTE } from '../files/bytes.ts';
import { type Input, placeWhere } from '../files/input.ts';
import { valuesAt } from '../files/json.ts';
import type { ReadOptions } from '../importer.ts';
import { isBlank, meaningOf } from './cells.ts';
import { folded, roleOf } from './columns.ts';
import { fitsHeader } from './rows.ts';
import { refusing, type Sheet } from './sheet.ts';

const JSON_ROWS = 2000;

/** Yields nothing for a file that is no table. */
export async function* sheetsOf(input: Input, options: ReadOptions): AsyncGenerator<Sheet> {
  if (input.kind !== 'text' && input.kind !== 'json') return;
  let isLong: boolean | undefined;
  for await (const sheet of input.kind === 'text' ? fromText(input, options) : fromJson(input)) {
    isLong ??= hasOwnGrade(sheet, options);
    yield isLong ? sheet : withRowPerTrial(sheet, options, input.file);
  }
}

export async function firstSheet(input: Input, options: ReadOptions): Promise<Sheet | undefined> {
  for await (const sheet of sheetsOf(input, options)) return sheet;
  return undefined;
}

async function* fromText({ file, text }: Input, options: ReadOptions): AsyncGenerator<Sheet> {
  const known = (name: string): string | undefined => roleOf(name, options);
  for await (const { header, rows, delimiter, endsOpen } of tableParts(text(), { file, usual: ',', known }))
    yield { names: header.cells, rows, delimiter, endsOpen };
}

const wrappers = ['results', 'rows', 'trials', 'records', 'data'];

async function* fromJson(input: Input): AsyncGenerator<Sheet> {
  const place = input.single ? placeWhere(input, wrappers, (has) => has('*')) : undefined;
  const columns = new Map<string, number>();
  let [rows, line, size]: [Row[], number, number] = [[], 0, 0];
  for await (const { value } of valuesAt(input, [place ? `${place}.*` : ''])) {
    if (!isObject(value) && line === 0) return;
    const cells: string[] = [];
    for (const [name, cell] of flattened(value)) {
      if (!columns.has(name) && columns.size < 1000) columns.set(name, columns.size);
      const column = columns.get(name);
      if (column !== undefined) cells[column] = cell;
      size += cell.length;
    }
    if (rows.push({ line: ++line, cells }) < JSON_ROWS && size < 4 * MEGABYTE) continue;
    yield { names: [...columns.keys()], rows };
    [rows, size] = [[], 0];
  }
  if (rows.length > 0) yield { names: [...columns.keys()], rows };
}

/** A record's fields as cells, and those of an object in it as `outer.inner`. */
function flattened(record: Json): [string, string][] {
  const cell = (value: Json): string => (value === null ? '' : asText(value).trim());
  return Object.entries(isObject(record) ? record : {}).flatMap(([key, value]): [string, string][] => [
    [key, cell(value)],
    ...Object.entries(isObject(value) ? value : {}).map(([inner, each]): [string, string] => [
      `${key}.${inner}`,
      cell(each),
    ]),
  ]);
}

/** `Run 5`, and as group 2 what may follow it, such as `(retry)`. */
const repeatName =
  /^(?:re)?(?:run|trial|attempt|repeat|rep|epoch|try|result|outcome)[^\p{L}\p{N}]*(\d+)(.*)$/isu;

/** These columns describe a whole row, and would be counted once for each repeat. */
const ofOneTrial: (string | undefined)[] = ['trial', 'cost', 'time', 'confidence', 'error', 'reason'];
const ofGrades: (string | undefined)[] = ['outcome', 'score'];

interface Numbered {
  at: number;
  number: number;
  /** Its name has no other words. */
  isPlain: boolean;
}

/**
 * Whether a table's one `Result` or `Score` is to be read, whatever columns are named like repeats. It is not where
 * those hold outcomes and are numbered from the first, since it then only sums them up.
 */
function hasOwnGrade(sheet: Sheet, options: ReadOptions): boolean {
  if (!sheet.names.some((name) => ofGrades.includes(roleOf(name, options)))) return false;
  if ((options.columns?.outcome ?? options.columns?.score ?? options.scorer) !== undefined) return true;
  const filled = filledRepeats(sheet);
  return filled.filter(({ isPlain }) => isPlain).length < 2 || filled.every(({ number }) => number > 1);
}

/** The columns that are named like repeats and hold outcomes. */
export function filledRepeats({ names, rows }: Sheet): Numbered[] {
  return numberedIn(names).filter(({ at }) => holdsOutcomes(rows, at));
}

/** A table with a column for each repeat, `Run 1` to `Run 5`, as one with a row for each. Any other stays as it is. */
function withRowPerTrial(sheet: Sheet, options: ReadOptions, file: string): Sheet {
  const { names, rows, delimiter } = sheet;
  const repeats = repeatsIn(names);
  if (repeats.length < 2) return sheet;
  const roles = names.map((name) => roleOf(name, options));
  const others = [...names.keys()].filter((at) => !repeats.includes(at) && !ofOneTrial.includes(roles[at]));
  const kept = others.filter((at) => !ofGrades.includes(roles[at]));
  const spread = (row: Row): Row[] => {
    const { line, cells } = row;
    // One cell alone may be a footnote.
    if (cells.length === 1) return [row];
    if (delimiter !== undefined) fitsHeader(row, sheet, { outcome: repeats[0] ?? 0 }, refusing(sheet, file));
    return repeats.map((repeat) => ({ line, cells: [...kept, repeat].map((at) => cells[at] ?? '') }));
  };
  return {
    ...sheet,
    names: [...kept.map((at) => names[at] ?? ''), 'outcome'],
    rows: rows.flatMap(spread),
    uncounted: others
      .filter((at) => (roles[at] ? ofGrades.includes(roles[at]) : holdsOutcomes(rows, at)))
      .map((at) => names[at] ?? ''),
  };
}

function numberedIn(names: readonly string[]): Numbered[] {
  return names.flatMap((name, at) => {
    const [, number, rest = ''] = repeatName.exec(name.replace(/^[^\p{L}\p{N}]+/u, '')) ?? [];
    return number === undefined ? [] : { at, number: Number(number), isPlain: /^\d*$/.test(folded(rest)) };
  });
}

/** Beside plain names, one with more words is a repeat too, unless another has its number, as `Run 1 notes` has. */
function repeatsIn(names: readonly string[]): number[] {
  const named = numberedIn(names);
  if (named.filter(({ isPlain }) => isPlain).length < 2) return [];
  const isAlone = (own: number): boolean => named.filter(({ number }) => number === own).length === 1;
  return named.filter(({ number, isPlain }) => isPlain || isAlone(number)).map(({ at }) => at);
}

/** Whether most of a column's cells are outcomes. A total or a typo may be among them. */
function holdsOutcomes(rows: readonly Row[], column: number): boolean {
  const written = rows.map(({ cells }) => cells[column] ?? '').filter((cell) => !isBlank(cell));
  const outcomes = written.filter((cell) => meaningOf(cell) !== undefined || /^[01]([.,]0+)?$/.test(cell));
  return outcomes.length > written.length / 2;
}
