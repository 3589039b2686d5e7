import { createHash } from 'node:crypto';
import pg from 'pg';
import { codeOf } from '../../../core/errors.ts';
import type { Json, JsonObject } from '../../../core/json.ts';
import { readCatalog, type Table } from './catalog.ts';

/** Rows by the transaction that wrote them (xmin), then by where they lie (ctid). */
export type Rows = ReadonlyMap<string, ReadonlyMap<string, JsonObject>>;

export interface Copy {
  table: Table;
  rows: Rows;
}

/** What a database held at one moment. It shares all that did not change with the snapshot before it. */
export interface Snapshot {
  /** Which transactions had ended, on the whole server. */
  moment: string;
  /** By the table's id. */
  copies: ReadonlyMap<number, Copy>;
  /** Tables that were locked, and so are as they were last seen. */
  unread: string[];
}

export const emptySnapshot: Snapshot = { moment: '', copies: new Map(), unread: [] };

/** A lock, a drop or a rewrite came between reading the catalog and reading a table. */
const races = ['55P03', '42P01', '3F000', '40001', '40P01', '55000'];
const attempts = 20;

/**
 * Reads what has been committed since `last`, with no trigger or table of ours in the database.
 * A row is never changed in place, and the rows of a committed transaction can only dwindle. So a count of rows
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
  const copies = new Map<number, Copy>();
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
