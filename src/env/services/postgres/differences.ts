import type { Change, State } from '../../../core/change.ts';
import type { JsonObject } from '../../../core/json.ts';
import type { Table } from './catalog.ts';
import type { Copy, Rows, Snapshot } from './snapshot.ts';

type TableAction = Extract<Change, { type: 'table' }>['action'];

const noRows: Rows = new Map();

export function stateOf({ copies }: Snapshot): State {
  const tables = new Map<string, JsonObject[]>();
  for (const { table, rows } of copies.values())
    tables.set(table.target, [...(tables.get(table.target) ?? []), ...rowsOnlyIn(rows, noRows)]);
  return Object.fromEntries(tables);
}

/** Tables that went come first, since a new one may have the same name. A renamed table goes and comes. */
export function differences(before: Snapshot, after: Snapshot): Change[] {
  const sameIn = ({ copies }: Snapshot, { oid, target }: Table): Copy | undefined => {
    const copy = copies.get(oid);
    return copy?.table.target === target ? copy : undefined;
  };
  const lasting = [...after.copies.values()].filter(({ table }) => !table.partition && sameIn(before, table));
  const cameOrWent = (table: Table, action: TableAction): Change[] => {
    if (!table.partition) return [tableChange(table, action)];
    return lasting.some((whole) => whole.table.target === table.target) ? [tableChange(table, 'alter')] : [];
  };
  const went = [...before.copies.values()]
    .filter(({ table }) => !sameIn(after, table))
    .flatMap(({ table, rows }) => [...cameOrWent(table, 'drop'), ...rowChanges(table, rows, noRows)]);
  const others = [...after.copies.values()].flatMap((copy) => {
    const old = sameIn(before, copy.table);
    return old
      ? changesTo(old, copy)
      : [...cameOrWent(copy.table, 'create'), ...rowChanges(copy.table, noRows, copy.rows)];
  });
  return [...went, ...others];
}

function changesTo(old: Copy, { table, rows }: Copy): Change[] {
  const altered = old.table.columns !== table.columns || old.table.trimmings !== table.trimmings;
  const changes = rowChanges(table, old.rows, rows);
  // VACUUM FULL and CLUSTER also give a table a new file, but its rows keep their writers.
  const emptied =
    old.table.file !== table.file &&
    changes.length > 0 &&
    ![...old.rows.keys()].some((writer) => rows.has(writer));
  return [...(altered || emptied ? [tableChange(table, altered ? 'alter' : 'truncate')] : []), ...changes];
}

function tableChange({ target }: Table, action: TableAction): Change {
  return { type: 'table', target, action };
}

/** A row that went and one that came are an update if they share a primary key, and nothing if they are equal. */
function rowChanges({ target, key }: Table, before: Rows, after: Rows): Change[] {
  if (before === after) return [];
  const identity = (row: JsonObject): string => JSON.stringify(key ? key.map((column) => row[column]) : row);
  const gone = new Map<string, JsonObject[]>();
  for (const row of rowsOnlyIn(before, after)) {
    const id = identity(row);
    if (!gone.get(id)?.push(row)) gone.set(id, [row]);
  }
  const written = rowsOnlyIn(after, before).flatMap((row): Change[] => {
    const old = gone.get(identity(row))?.pop() ?? null;
    return JSON.stringify(old) === JSON.stringify(row)
      ? []
      : [{ type: 'row', target, before: old, after: row }];
  });
  const deleted = [...gone.values()]
    .flat()
    .map((row): Change => ({ type: 'row', target, before: row, after: null }));
  return [...deleted, ...written];
}

/** Snapshots share the very objects of rows that did not change. */
function rowsOnlyIn(these: Rows, those: Rows): JsonObject[] {
  const only: JsonObject[] = [];
  for (const [writer, rows] of these) {
    const others = those.get(writer);
    if (others !== rows) for (const [place, row] of rows) if (others?.get(place) !== row) only.push(row);
  }
  return only;
}
