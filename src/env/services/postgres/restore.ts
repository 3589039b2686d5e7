import pg from 'pg';
import type { State } from '../../../core/change.ts';
import { mapValues } from '../../../core/json.ts';
import type { SampleRow } from '../../../core/service.ts';
import { inferredColumns, rowsIn } from '../columns.ts';
import { readCatalog } from './catalog.ts';

const types: Record<string, string> = { number: 'numeric', boolean: 'boolean', object: 'jsonb' };

interface Column {
  name: string;
  generated: boolean;
  binary: boolean;
}

/** Makes a database hold exactly this state. The client must own its tables. */
export async function restore(client: pg.Client, state: State, sample: SampleRow): Promise<void> {
  // Rows arrive in no order that would satisfy a foreign key.
  const { rows: keys } = await client.query<{ sql: string }>(
    `select format('alter table %s drop constraint %I', conrelid::regclass, conname) as sql
     from pg_catalog.pg_constraint where contype = 'f' and conparentid = 0`,
  );
  for (const { sql } of keys) await client.query(sql);
  const tables = (await readCatalog(client)).filter(({ partition }) => !partition);
  const { rows: derived } = await client.query<{ oid: number; relkind: string }>(
    `select oid, relkind from pg_catalog.pg_class where oid >= 16384 and relkind in ('v', 'm', 'f') order by oid`,
  );
  const views = new Set(derived.map(({ oid }) => oid));
  for (const { oid, sql, target } of tables)
    if (!views.has(oid) && !Object.hasOwn(state, target)) await client.query(`drop table ${sql} cascade`);

  for (const [target, held] of Object.entries(state)) {
    const known = tables.find((table) => table.target === target);
    if (known && views.has(known.oid)) continue;
    const parts = target.split(/\.(.*)/s, 2).map(pg.escapeIdentifier);
    const table = known?.sql ?? parts.join('.');
    const rows = rowsIn(held);
    const names = known && (await columnsOf(client, table)).map(({ name }) => name);
    const inferred = await inferredColumns(target, rows, names, sample);
    const definitions = inferred?.map(
      ([name, type]) => `${pg.escapeIdentifier(name)} ${types[type] ?? 'text'}`,
    );
    if (!known && parts.length > 1) await client.query(`create schema if not exists ${parts[0]}`);
    await client.query(
      definitions
        ? `drop table if exists ${table} cascade; create table ${table} (${definitions.join()})`
        : `alter table ${table} disable trigger user; alter table ${table} no force row level security; truncate ${table}`,
    );
    const columns = (await columnsOf(client, table)).filter(({ generated }) => !generated);
    const binary = columns.filter((column) => column.binary).map(({ name }) => name);
    const list = columns.map(({ name }) => pg.escapeIdentifier(name)).join();
    const data = rows.map((row) =>
      mapValues(row, (value, name) => (binary.includes(name) && value !== null ? `\\x${value}` : value)),
    );
    await client.query(
      `insert into ${table} (${list}) overriding system value select ${list} from json_populate_recordset(null::${table}, $1)`,
      [JSON.stringify(data)],
    );
  }
  for (const { oid } of derived.filter(({ relkind }) => relkind === 'm'))
    await client.query(`refresh materialized view ${tables.find((table) => table.oid === oid)?.sql}`);
}

async function columnsOf(client: pg.Client, table: string): Promise<Column[]> {
  const { rows } = await client.query<Column>(
    `select attname as name, attgenerated <> '' as generated, atttypid = 'bytea'::regtype as binary
     from pg_catalog.pg_attribute where attrelid = $1::regclass and attnum > 0 and not attisdropped order by attnum`,
    [table],
  );
  return rows;
}
