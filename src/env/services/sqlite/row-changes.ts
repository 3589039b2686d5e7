import type { Change } from '../../../core/change.ts';
import type { Json, JsonObject } from '../../../core/json.ts';
import type { Selected, Table } from './tables.ts';

interface Side {
  /** Undefined where the table does not exist. */
  table: Table | undefined;
  /** At least those that the other side lacks. */
  rows: readonly Selected[];
}

interface Row {
  key: string;
  values: JsonObject;
}

export function rowOf({ columns }: Table, selected: Selected): JsonObject {
  return Object.fromEntries(columns.map((column, index) => [column, selected[index + 2] ?? null]));
}

/** What turns one table into the other. A row that kept its primary key, or else its rowid, was updated. */
export function changesTo(target: string, before: Side, after: Side): Change[] {
  const [gone, come] = withoutMoved(rowsIn(before), rowsIn(after));
  const successors = new Map(come.map((row) => [row.key, row]));
  const paired = new Set<Row>();
  const change = (old: Json, now: Json): Change => ({ type: 'row', target, before: old, after: now });
  const lostOrUpdated = gone.map(({ key, values }) => {
    const successor = successors.get(key);
    successors.delete(key);
    if (successor) paired.add(successor);
    return change(values, successor?.values ?? null);
  });
  const added = come.filter((row) => !paired.has(row)).map(({ values }) => change(null, values));
  const action = !before.table ? 'create' : after.table ? 'alter' : 'drop';
  const whole: Change[] =
    before.table?.definition === after.table?.definition ? [] : [{ type: 'table', target, action }];
  return [...whole, ...lostOrUpdated, ...added];
}

function rowsIn({ table, rows }: Side): Row[] {
  if (!table) return [];
  return rows.map((selected) => {
    const values = rowOf(table, selected);
    const key = table.primaryKey.length > 0 ? table.primaryKey.map((column) => values[column]) : selected[1];
    return { key: JSON.stringify(key), values };
  });
}

/** VACUUM and REPLACE give a row a new rowid, which is no change to what the table holds. */
function withoutMoved(gone: Row[], come: Row[]): [Row[], Row[]] {
  if (gone.length === 0 || come.length === 0) return [gone, come];
  const byContent = new Map<string, Row[]>();
  for (const row of gone) {
    const content = JSON.stringify(row.values);
    const twins = byContent.get(content) ?? [];
    twins.push(row);
    byContent.set(content, twins);
  }
  const fresh = come.filter(({ values }) => !byContent.get(JSON.stringify(values))?.pop());
  return [[...byContent.values()].flat(), fresh];
}
