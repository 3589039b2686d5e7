import {
  type BigIntStats,
  closeSync,
  constants,
  lstatSync,
  openSync,
  read,
  readSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { setImmediate as breathe, setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { codeOf } from '../../../core/errors.ts';
import { type Stamp, stampOf, untouched } from '../file-content.ts';
import { type Table, tablesSql } from './tables.ts';

/** The files of a database. Opening a copy of all three undoes whatever was not committed. */
const suffixes = ['', '-wal', '-journal'] as const;

/** The bytes of each of those files at one moment. An absent file has none. */
export type Image = readonly Buffer[];

const nothing = Buffer.alloc(0);
const readAsync = promisify(read);
const patienceMs = 10_000;

/**
 * Reads a database that others are using, as plain bytes. A connection would take a lock, and a writer
 * with no busy timeout would then fail because it was being watched.
 * With `journal_mode` off or in memory, a large open transaction can show before it commits.
 */
export class LiveFile {
  readonly #path: string;
  /** By inode. Closing one would drop the locks of any service in this process, so they stay open. */
  readonly #descriptors = new Map<bigint, number>();
  #image: Image;
  #stamp: Stamp | undefined;

  constructor(path: string, image: Image) {
    this.#path = path;
    this.#image = image;
  }

  /** The very same object for as long as no byte changes. */
  async image(): Promise<Image> {
    const deadline = performance.now() + patienceMs;
    let last = this.#image;
    // Two readings that agree were not torn by a write.
    for (let readings = 0; performance.now() < deadline; readings++) {
      const stats = suffixes.map((suffix) => statOf(this.#path + suffix));
      const stamp = jointStamp(stats);
      if (untouched(this.#stamp, stamp)) return this.#image;
      const image = await Promise.all(stats.map((stat, index) => this.#read(index, stat)));
      if (image.every((bytes, index) => bytes.equals(last[index] ?? nothing))) {
        this.#stamp = stamp;
        this.#image = last;
        return last;
      }
      last = image;
      if (readings > 2) await sleep(2);
    }
    throw new Error(`the database was written to without a pause for ${patienceMs / 1000}s`);
  }

  close(): void {
    for (const descriptor of this.#descriptors.values()) closeSync(descriptor);
    this.#descriptors.clear();
  }

  async #read(index: number, stat: BigIntStats | undefined): Promise<Buffer> {
    if (!stat || stat.size === 0n) return nothing;
    const isLog = index > 0;
    const descriptor =
      (isLog ? undefined : this.#descriptors.get(stat.ino)) ?? opened(this.#path + suffixes[index]);
    if (descriptor === undefined) return nothing;
    if (!isLog) this.#descriptors.set(stat.ino, descriptor);
    try {
      const bytes = Buffer.allocUnsafe(Number(stat.size));
      const range = [bytes, 0, bytes.length, 0] as const;
      const size = isSmall(bytes)
        ? readSync(descriptor, ...range)
        : (await readAsync(descriptor, ...range)).bytesRead;
      return bytes.subarray(0, size);
    } finally {
      if (isLog) closeSync(descriptor);
    }
  }
}

/** Up to this size, a blocking call is faster than the thread pool. */
export function isSmall(bytes: Buffer): boolean {
  return bytes.length <= 512 * 1024;
}

function opened(path: string): number | undefined {
  try {
    return openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

function statOf(path: string): BigIntStats | undefined {
  const stat = lstatSync(path, { bigint: true, throwIfNoEntry: false });
  return stat?.isFile() ? stat : undefined;
}

function jointStamp(stats: readonly (BigIntStats | undefined)[]): Stamp {
  const stamps = stats.map((stat) => (stat ? stampOf(stat) : { id: 'absent', settled: true }));
  return { id: stamps.map(({ id }) => id).join(), settled: stamps.every(({ settled }) => settled) };
}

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
