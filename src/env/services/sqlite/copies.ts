import { rmSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { setImmediate as breathe } from 'node:timers/promises';
import { codeOf } from '../../../core/errors.ts';
import { type Image, isSmall, suffixes } from './live-file.ts';
import { type Table, tablesSql } from './tables.ts';

/** The driver's promise API, which ships with no types. `exec` runs on a thread of its own. */
interface Connection {
  exec(sql: string): Promise<void>;
  prepare(sql: string): Promise<{ raw(): { get(parameters: number[]): [Uint8Array | null] } }>;
  close(): void;
}

const rowsAtOnce = 2000;

/** Private copies of a database, attached to one connection that has no file of its own to leak. */
export class Copies {
  readonly #prefix: string;
  readonly #connection: Connection;
  readonly #batch: (after: number) => Uint8Array | null;
  readonly #attached = new Set<string>();

  /** Copies are written to files whose paths start with `prefix`. */
  static async open(prefix: string): Promise<Copies> {
    const { default: Driver } = await import('libsql/promise');
    const connection = new Driver(':memory:', {}) as unknown as Connection;
    await connection.exec('pragma synchronous = off; create table selected (item)');
    // As a blob, since text in a database need not be UTF-8, and the driver insists that it is.
    const batch = await connection.prepare(
      `select cast(group_concat(item) as blob) from main.selected where rowid > ?1 and rowid <= ?1 + ${rowsAtOnce}`,
    );
    return new Copies(prefix, connection, (after) => batch.raw().get([after])[0]);
  }

  private constructor(prefix: string, connection: Connection, batch: (after: number) => Uint8Array | null) {
    this.#prefix = prefix;
    this.#connection = connection;
    this.#batch = batch;
  }

  /** Puts an image in place of what had this name, and lists its tables. A file that is no database has none. */
  async load(schema: string, image: Image): Promise<Table[]> {
    await this.#drop(schema);
    const path = this.#prefix + schema;
    for (const [index, bytes] of image.entries()) {
      if (bytes.length > 0) await (isSmall(bytes) ? writeFileSync : writeFile)(path + suffixes[index], bytes);
    }
    try {
      await this.#connection.exec(`attach '${path.replaceAll("'", "''")}' as ${schema}`);
    } catch (error) {
      if (codeOf(error) === 'SQLITE_NOTADB' || /not a database/.test(String(error))) return [];
      throw error;
    }
    this.#attached.add(schema);
    return this.select<Table>([tablesSql(schema)]);
  }

  /** Runs queries whose one column is JSON, off the event loop, and reads the results a batch at a time. */
  async select<Item>(queries: readonly string[]): Promise<Item[]> {
    const inserts = queries.map((query) => `insert into main.selected ${query}`);
    await this.#connection.exec(['delete from main.selected', ...inserts].join(';'));
    const items: Item[] = [];
    for (let bytes = this.#batch(0); bytes; bytes = this.#batch(items.length)) {
      items.push(...(JSON.parse(`[${Buffer.from(bytes)}]`) as Item[]));
      if (items.length % rowsAtOnce > 0) break;
      await breathe();
    }
    return items;
  }

  async close(): Promise<void> {
    for (const schema of this.#attached) await this.#drop(schema);
    this.#connection.close();
  }

  async #drop(schema: string): Promise<void> {
    if (this.#attached.delete(schema)) await this.#connection.exec(`detach ${schema}`);
    for (const suffix of [...suffixes, '-shm']) rmSync(this.#prefix + schema + suffix, { force: true });
  }
}
