import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** What is written stays readable for as long as anyone refers to it, so a file is closed when it is collected. */
const openFiles = new FinalizationRegistry<number>(closeSync);

/** Room on the disk for what would not fit in memory. It may hold secrets, so it has no name and no crash can leave it behind. */
export class TempFile {
  readonly #descriptor: number;
  #size = 0;

  constructor() {
    const path = join(tmpdir(), `seatrial-${randomUUID()}.tmp`);
    this.#descriptor = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
    openFiles.register(this, this.#descriptor);
  }

  /** Gives the place at which the bytes start. */
  append(bytes: Uint8Array): number {
    const start = this.#size;
    for (let done = 0; done < bytes.length; )
      done += writeSync(this.#descriptor, bytes, done, bytes.length - done, start + done);
    this.#size += bytes.length;
    return start;
  }

  read(start: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    if (readSync(this.#descriptor, bytes, 0, length, start) < length)
      throw new Error('a temporary file is shorter than what was written to it');
    return bytes;
  }
}
