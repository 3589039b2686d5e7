import { isObject, type Json, type JsonObject } from '../../core/json.ts';
import type { SampleRow } from '../../core/service.ts';

/** A table's rows, as a state holds them. */
export function rowsIn(held: Json | undefined): JsonObject[] {
  return Array.isArray(held) ? held.filter((row) => isObject(row)) : [];
}

/**
 * Columns for a table that no fixture made, each with the one JavaScript type of its values, or else `mixed`.
 * Undefined if the table is as `known` has it.
 */
export async function inferredColumns(
  table: string,
  rows: readonly JsonObject[],
  known: readonly string[] | undefined,
  sample: SampleRow,
): Promise<[name: string, type: string][] | undefined> {
  if (known && Object.keys(rows[0] ?? {}).every((name) => known.includes(name))) return undefined;
  const examples = rows.length > 0 ? rows : rowsIn([(await sample(table)) ?? null]);
  return Object.keys(examples[0] ?? { unknown: null }).map((name) => {
    const types = new Set(examples.flatMap((row) => (row[name] === null ? [] : typeof row[name])));
    return [name, types.size === 1 ? [...types].join() : 'mixed'];
  });
}
