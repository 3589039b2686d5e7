import type Libsql from 'libsql';
import type { Json } from '../../../core/json.ts';
import type { Statement } from './statements.ts';

export type Database = Libsql.Database;

/** Once a connection has prepared a statement, its descriptor lasts until garbage collection: open few. */
export type Open = (path: string) => Database;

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

export function rowsOf(database: Database, { sql, parameters }: Statement): Json[][] {
  const statement = database.prepare(sql);
  if (statement.columns().length === 0) throw new Error('the statement must be a query, such as a SELECT');
  const rows = statement.raw().safeIntegers().all(parameters.map(toSql)) as unknown[][];
  return rows.map((row) => row.map(fromSql));
}

/** The driver binds every number as a real, which a TEXT column would store as "40.0". */
export function toSql(value: Json): string | number | bigint | null {
  if (typeof value === 'boolean' || Number.isSafeInteger(value)) return BigInt(value as number | boolean);
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : value;
}

/** An integer that a double would round comes back as text, and a blob as hexadecimal text. */
function fromSql(value: unknown): Json {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  return value instanceof Uint8Array ? Buffer.from(value).toString('hex') : (value as Json);
}
