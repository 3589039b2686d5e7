import { createHash } from 'node:crypto';
import pg from 'pg';
import type { Change, State } from '../../../core/change.ts';
import { codeOf } from '../../../core/errors.ts';
import type { Json, JsonObject } from '../../../core/json.ts';
import { readCatalog, type Table } from './catalog.ts';

/** Rows by the transaction that wrote them (xmin), then by where they lie (ctid). */
type Rows = ReadonlyMap<string, ReadonlyMap<string, JsonObject>>;

interface TableCopy {
  table: Table;
  rows: Rows;
}

/** What a database held at one moment. It shares all that did not change with the snapshot before it. */
export interface Snapshot {
  /** Which transactions had ended, on the whole server. */
  moment: string;
  /** By the table's id. */
  copies: ReadonlyMap<number, TableCopy>;
  /** Tables that were locked, and so are as they were last seen. */
  unread: string[];
}

export const emptySnapshot: Snapshot = { moment: '', copies: new Map(), unread: [] };

/** A lock, a drop or a rewrite came between reading the catalog and reading a table. */
const races = ['55P03', '42P01', '3F000', '40001', '40P01', '55000'];
const attempts = 20;

/**
 * Reads what has been committed since `last`, with no trigger or table of ours in the database.
 * A row is never changed in place, and the rows of a committed transaction can only become fewer. So a count of rows
 * for each transaction shows exactly where to look, and only new rows are fetched.
 */
export async function takeSnapshot(client: pg.Client, last: Snapshot): Promise<Snapshot> {
  const { rows } = await client.query<{ moment: string }>(
    'select pg_catalog.pg_current_snapshot() as moment',
  );
  const moment = rows[0]?.moment ?? '';
  if (moment === last.moment && last.unread.length === 0) return last;
  for (let attempt = 1; ; attempt++) {
    // With row security off, a policy that would hide rows from us is an error instead.
    await client.query(`begin isolation level repeatable read read only; set local lock_timeout = 50;
      set local row_security = off; set local search_path = pg_catalog`);
    try {
      return { moment, ...(await readTables(client, last)) };
    } catch (error) {
      if (attempt === attempts || !races.includes(codeOf(error) ?? '')) throw error;
    } finally {
      await client.query('rollback');
    }
  }
}

async function readTables(client: pg.Client, last: Snapshot): Promise<Omit<Snapshot, 'moment'>> {
  const tables = await readCatalog(client);
  const stored = tables.filter(({ file, locked }) => file !== 0 && !locked);
  const counts = await countRows(client, stored);
  const copies = new Map<number, TableCopy>();
  for (const table of tables) {
    const known = last.copies.get(table.oid);
    if (table.locked) {
      if (known) copies.set(table.oid, known);
      continue;
    }
    const comparable = known?.table.file === table.file && known.table.columns === table.columns;
    const rows = await readRows(
      client,
      table,
      comparable ? known.rows : new Map(),
      counts.get(table.oid) ?? {},
    );
    copies.set(table.oid, { table, rows });
  }
  return { copies, unread: tables.filter(({ locked }) => locked).map(({ target }) => target) };
}

type Counts = Record<string, number>;

async function countRows(client: pg.Client, tables: readonly Table[]): Promise<Map<number, Counts>> {
  if (tables.length === 0) return new Map();
  const text = tables
    .map(
      ({
        oid,
        sql,
      }) => `select ${oid} as oid, pg_relation_filenode(to_regclass(${pg.escapeLiteral(sql)})) as file,
        (select json_object_agg(writer, n) from (select xmin as writer, count(*) as n from only ${sql} group by 1) c) as counts`,
    )
    .join(' union all ');
  const name = createHash('sha1').update(text).digest('hex');
  const { rows } = await client.query<{ oid: number; file: number; counts: Counts | null }>({ name, text });
  const files = new Map(rows.map(({ oid, file }) => [oid, file]));
  // A table that was rewritten after our transaction began would look empty to it.
  if (tables.some(({ oid, file }) => files.get(oid) !== file))
    throw Object.assign(new Error('a table keeps being rewritten'), { code: '40001' });
  return new Map(rows.map(({ oid, counts }) => [oid, counts ?? {}]));
}

async function readRows(client: pg.Client, { sql }: Table, known: Rows, counts: Counts): Promise<Rows> {
  const writers = Object.keys(counts);
  const moved = writers.filter((writer) => known.get(writer)?.size !== counts[writer]);
  if (moved.length === 0 && writers.length === known.size) return known;
  const fresh = new Map(moved.map((writer) => [writer, new Map<string, JsonObject>()]));
  const select = (what: string, of: string[], rest = ''): Promise<pg.QueryArrayResult<Json[]>> =>
    client.query({
      text: `select xmin, ${what} from only ${sql} where xmin = any($1) ${rest}`,
      values: [of],
      rowMode: 'array',
    });

  const dwindled = moved.filter((writer) => known.has(writer));
  const left =
    dwindled.length > 0 ? (await select(`string_agg(ctid::text, ' ')`, dwindled, 'group by 1')).rows : [];
  for (const [writer, places] of left) {
    const [from, to] = [known.get(String(writer)), fresh.get(String(writer))];
    for (const place of String(places).split(' ')) to?.set(place, from?.get(place) ?? {});
  }

  const added = moved.filter((writer) => !known.has(writer));
  const { rows, fields } = added.length > 0 ? await select('ctid, *', added) : { rows: [], fields: [] };
  const columns = fields.slice(2);
  for (const [writer, place, ...values] of rows) {
    const row = Object.fromEntries(columns.map(({ name }, at) => [name, values[at] ?? null]));
    fresh.get(String(writer))?.set(String(place), row);
  }
  return new Map(writers.map((writer) => [writer, fresh.get(writer) ?? known.get(writer) ?? new Map()]));
}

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
  const sameIn = ({ copies }: Snapshot, { oid, target }: Table): TableCopy | undefined => {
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

function changesTo(old: TableCopy, { table, rows }: TableCopy): Change[] {
  const altered = old.table.columns !== table.columns || old.table.attachments !== table.attachments;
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
