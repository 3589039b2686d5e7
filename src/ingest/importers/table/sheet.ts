import { asText, isObject, type Json } from '../../../core/json.ts';
import { type Row, tableParts } from '../../../files/table.ts';
import { type Input, placeWhere } from '../files/input.ts';
import { valuesAt } from '../files/json.ts';
import { MEGABYTE } from '../files/limits.ts';
import type { ReadOptions } from '../importer.ts';
import { roleOf } from './columns.ts';
import { hasOwnGrade, withRowPerTrial } from './wide.ts';

/** A table's header with the next stretch of its rows, whether it was saved as CSV or as JSON. */
export interface Sheet {
  names: string[];
  rows: Row[];
  /** Undefined for JSON, where a row's `line` is its place in the list. */
  delimiter?: string;
  /** The file ends in this stretch's last row, with no line break after it. */
  endsOpen?: boolean;
  /** Beside columns of repeats: the names of others that hold outcomes too. */
  uncounted?: string[];
}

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
