import { type BigIntStats, closeSync, constants, lstatSync, openSync, read, readSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { codeOf } from '../../../core/errors.ts';
import { type Stamp, stampOf, untouched } from '../file-stamp.ts';

/** The files of a database. Opening a copy of all three undoes whatever was not committed. */
export const suffixes = ['', '-wal', '-journal'] as const;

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

/** Up to this size, a blocking call is over sooner than another thread could be handed it. */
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
