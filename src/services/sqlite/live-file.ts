import { type BigIntStats, constants, lstatSync } from 'node:fs';
import { type FileHandle, open, readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../../core/errors.ts';
import { type Stamp, stampOf, untouched } from '../file-stamp.ts';

/** The files of a database. Opening a copy of all three undoes whatever was not committed. */
export const suffixes = ['', '-wal', '-journal'] as const;

/** The bytes of each of those files at one moment. An absent file has none. */
export type Image = readonly Buffer[];

const nothing = Buffer.alloc(0);
const flag = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
const patienceMs = 10_000;

/**
 * Reads a database that others are using, as plain bytes. A connection would take a lock, and a writer
 * with no busy timeout would then fail because it was being watched.
 */
export class LiveFile {
  readonly #path: string;
  /** By inode. Closing one would drop the locks of any service in this process, so they stay open. */
  readonly #handles = new Map<bigint, FileHandle>();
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

  async close(): Promise<void> {
    await Promise.all([...this.#handles.values()].map((handle) => handle.close()));
  }

  async #read(index: number, stat: BigIntStats | undefined): Promise<Buffer> {
    if (!stat || stat.size === 0n) return nothing;
    try {
      if (index > 0) return await readFile(this.#path + suffixes[index], { flag });
      const handle = this.#handles.get(stat.ino) ?? (await open(this.#path, flag));
      this.#handles.set(stat.ino, handle);
      const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(Number(stat.size)), { position: 0 });
      return buffer.subarray(0, bytesRead);
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return nothing;
      throw error;
    }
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
