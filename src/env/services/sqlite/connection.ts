import { isDeepStrictEqual } from 'node:util';
import type Libsql from 'libsql';
import type { State } from '../../../core/change.ts';
import { HarnessError } from '../../../core/errors.ts';
import type { Json } from '../../../core/json.ts';
import type { Column, SampleRow } from '../../../core/service.ts';
import type { Scope } from '../../../core/template.ts';
import { inferredColumns, rowsIn } from '../columns.ts';
import { bindStatements, type Statement } from './statements.ts';
import { quoted, type Table, tablesSql } from './tables.ts';

export type Database = Libsql.Database;

/** Once a connection has prepared a statement, its descriptor lasts until garbage collection: open few. */
type Open = (path: string) => Database;

export async function loadDriver(): Promise<Open> {
  const { default: Database } = await import('libsql');
  return (path) => {
    const database = new Database(path);
    // Foreign keys are off as in the sqlite3 shell, whose dumps list tables in any order.
    database.exec('pragma busy_timeout = 2000; pragma foreign_keys = off; pragma synchronous = off');
    return database;
  };
}

/** Closes the connection after one piece of work. */
export function using<Result>(database: Database, work: (database: Database) => Result): Result {
  try {
    return work(database);
  } finally {
    database.close();
  }
}

export function execute(database: Database, { sql, parameters }: Statement): void {
  if (parameters.length === 0) database.exec(sql);
  else database.prepare(sql).run(parameters.map(toSql));
}

function rowsOf(database: Database, { sql, parameters }: Statement): Json[][] {
  const statement = database.prepare(sql);
  if (statement.columns().length === 0) throw new Error('the statement must be a query, such as a SELECT');
  const rows = statement.raw().safeIntegers().all(parameters.map(toSql)) as unknown[][];
  return rows.map((row) => row.map(fromSql));
}

/** The driver binds every number as a real, which a TEXT column would store as "40.0". */
function toSql(value: Json): string | number | bigint | null {
  if (typeof value === 'boolean' || Number.isSafeInteger(value)) return BigInt(value as number | boolean);
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : value;
}

/** An integer that a double would round comes back as text, and a blob as hexadecimal text. */
function fromSql(value: unknown): Json {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  return value instanceof Uint8Array ? Buffer.from(value).toString('hex') : (value as Json);
}

/** The rows of a check's query. */
export function query(database: Database, sql: string, scope: Scope): Json[][] {
  const [statement, ...more] = bindStatements(sql, scope);
  if (!statement || more.length > 0) throw new HarnessError('a check takes exactly one statement');
  database.exec('pragma query_only = on');
  const rows = rowsOf(database, statement);

  // To SQLite any number is less than any text, so `sum(amount) > '40'` is never true, and a rule could never be hit.
  const [numeric = statement] = bindStatements(sql, scope, true);
  if (isDeepStrictEqual(numeric, statement) || isDeepStrictEqual(rowsOf(database, numeric), rows))
    return rows;
  throw new HarnessError(
    `a variable here is digits as text, and the query would give other rows if it were a number. Type it, as in "types: { amount: number }" or "{ amount: money }", or write '{{amount}}' in quotes to mean text.`,
  );
}

/** For a query that `query` has accepted. */
export function columnsOf(database: Database, sql: string, scope: Scope): Column[] {
  const [statement] = bindStatements(sql, scope);
  return (statement ? database.prepare(statement.sql).columns() : []).map(({ name, type }) => ({
    name,
    isNumber: type ? /int|real|floa|doub|num|dec/i.test(type) : null,
  }));
}

const affinities: Record<string, string> = { number: 'numeric', string: 'text' };

/** Makes a database hold exactly this state. */
export async function restore(database: Database, state: State, sample: SampleRow): Promise<void> {
  const select = (sql: string): string[] =>
    rowsOf(database, { sql, parameters: [] }).map(([first]) => String(first));
  const tables = new Map(
    select(tablesSql('main')).map((item) => {
      const table: Table = JSON.parse(item);
      return [table.name, table];
    }),
  );
  database.exec('pragma ignore_check_constraints = on; begin');
  // What triggers did is in the state already.
  for (const name of select("select name from sqlite_schema where type = 'trigger'"))
    database.exec(`drop trigger ${quoted(name)}`);
  for (const name of tables.keys())
    if (!Object.hasOwn(state, name)) database.exec(`drop table ${quoted(name)}`);

  for (const [name, held] of Object.entries(state)) {
    const table = quoted(name);
    const rows = rowsIn(held);
    const inferred = await inferredColumns(name, rows, tables.get(name)?.columns, sample);
    const definitions = inferred?.map(([column, type]) => `${quoted(column)} ${affinities[type] ?? ''}`);
    database.exec(
      definitions
        ? `drop table if exists ${table}; create table ${table} (${definitions.join()})`
        : `delete from ${table}`,
    );
    const columns = Object.keys(rows[0] ?? {});
    if (columns.length === 0) continue;
    const blobs = select(
      `select name from pragma_table_info('${name.replaceAll("'", "''")}') where type like '%blob%'`,
    );
    const insert = database.prepare(
      `insert into ${table} (${columns.map(quoted).join()}) values (${columns.map(() => '?').join()})`,
    );
    for (const row of rows) {
      const values = columns.map((column) => {
        const value = row[column] ?? null;
        const isHex = blobs.includes(column) && typeof value === 'string' && /^([\da-f]{2})*$/.test(value);
        return isHex ? Buffer.from(value, 'hex') : toSql(value);
      });
      insert.run(values);
    }
  }
  database.exec('commit');
}
