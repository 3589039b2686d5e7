import type { Change } from '../../../core/change.ts';
import type { Json, JsonObject } from '../../../core/json.ts';

// The SQL that reads and compares tables in attached copies of a database.

export interface Table {
  schema: string;
  name: string;
  definition: string;
  columns: string[];
  /** Empty if none is declared. */
  primaryKey: string[];
  hasRowid: boolean;
}

export const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** Selects one JSON object for each table. A virtual table whose module we lack cannot be read, and is left out. */
export function tablesSql(schema: string): string {
  const names = (where: string): string =>
    `json((select json_group_array(name) from pragma_table_info(l.name, '${schema}') where ${where}))`;
  return `select json_object('schema', l.schema, 'name', l.name, 'definition', s.sql, 'columns', ${names('1')},
      'primaryKey', ${names('pk')}, 'hasRowid', json(iif(l.wr, 'false', 'true'))) as item
    from pragma_table_list l join ${schema}.sqlite_schema s on s.name = l.name and s.type = 'table'
    where l.schema = '${schema}' and substr(l.name, 1, 7) != 'sqlite_'
      and (l.type = 'table' or exists (select 1 from pragma_module_list m
        where l.type = 'virtual' and s.sql like '%using ' || m.name || '%'))
    order by l.name`;
}

/** A row as `rowsSql` gives it: the number of its query, its rowid if it has one, and then its columns. */
export type Selected = [query: number, rowid: Json, ...values: Json[]];

/** Selects the rows of a table, less those that `other` holds unchanged in the same place. */
export function rowsSql(query: number, table: Table, other?: Table): string {
  const rowid = rowidOf(table);
  const values = table.columns.map((column) => asJson(`a.${quoted(column)}`));
  const item = joined([String(query), rowid ? asJson(`a.${rowid}`) : "'null'", ...values], " || ',' || ");
  const all = `select '[' || ${item} || ']' as item from ${table.schema}.${quoted(table.name)} a`;
  const place = rowid ? [rowid] : table.primaryKey.map(quoted);
  if (!other || !alike(table, other) || place.length === 0) return all;
  const same = [
    ...place.map((column) => `b.${column} = a.${column}`),
    ...table.columns.map(quoted).map((column) => `+b.${column} is +a.${column} collate binary`),
  ];
  return `${all} where not exists
    (select 1 from ${other.schema}.${quoted(other.name)} b where ${joined(same, ' and ')})`;
}

function alike(a: Table, b: Table): boolean {
  const shape = ({ columns, primaryKey, hasRowid }: Table): string =>
    JSON.stringify([columns, primaryKey, hasRowid]);
  return shape(a) === shape(b);
}

/** A column may have taken any of the rowid's three names. */
function rowidOf({ hasRowid, columns }: Table): string | undefined {
  const taken = columns.map((column) => column.toLowerCase());
  return hasRowid ? ['rowid', '_rowid_', 'oid'].find((name) => !taken.includes(name)) : undefined;
}

/** As an `sql` check sees a value. SQLite's own JSON refuses blobs and rounds reals to 15 digits. */
function asJson(value: string): string {
  const most = Number.MAX_SAFE_INTEGER;
  return `case typeof(${value})
    when 'text' then json_quote(${value} || '')
    when 'blob' then '"' || lower(hex(${value})) || '"'
    when 'integer' then iif(${value} between -${most} and ${most}, ${value}, '"' || ${value} || '"')
    when 'real' then iif(abs(${value}) < 9e999, quote(${value}), '"' || ${value} || '"')
    else 'null' end`;
}

/** In halves, since a table may have 2,000 columns and an expression only 1,000 levels. */
function joined(terms: readonly string[], operator: string): string {
  if (terms.length === 1) return `(${terms[0]})`;
  const half = terms.length >> 1;
  return `(${joined(terms.slice(0, half), operator)}${operator}${joined(terms.slice(half), operator)})`;
}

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
  const [gone, come] = withoutMoved(keyedRows(before), keyedRows(after));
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

function keyedRows({ table, rows }: Side): Row[] {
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
