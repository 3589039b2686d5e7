import type { Input } from '../files/input.ts';
import type { ReadContext, ReadOptions } from '../importer.ts';
import { folded } from '../table/columns.ts';
import { firstSheet, sheetsOf } from '../table/read-sheets.ts';
import { trialRows } from '../table/rows.ts';
import type { Sheet } from '../table/sheet.ts';

// The CSV that a service's page for an experiment downloads: a root span in each row.

/** A table's columns. None where the user has named its outcome, since it is then read as any other table. */
export async function columnsOf(
  input: Input,
  own: readonly string[],
  { columns = {} }: ReadOptions,
): Promise<string[]> {
  if (input.kind !== 'text' || (columns.outcome ?? columns.score) !== undefined) return [];
  return respelt((await firstSheet(input, {}))?.names ?? [], own);
}

/** Its rows, a stretch at a time. One that ends before the column `needed` is an error. */
export async function* downloadedSheets(
  input: Input,
  own: readonly string[],
  needed: string,
  { note }: ReadContext,
): AsyncGenerator<Sheet> {
  for await (const sheet of sheetsOf(input, {})) {
    const names = respelt(sheet.names, own);
    yield { ...sheet, names, rows: trialRows(sheet, { outcome: names.indexOf(needed) }, input.file, note) };
  }
}

/** Gives the service's `own` columns back their spelling, where someone has retyped `total_cost` as `Total Cost`. */
function respelt(names: readonly string[], own: readonly string[]): string[] {
  const missing = own.filter((name) => !names.includes(name));
  return names.map((name) => missing.find((each) => folded(each) === folded(name)) ?? name);
}
