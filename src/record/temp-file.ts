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

  /** Gives where it starts, and its length in bytes. */
  append(content: string | Uint8Array): [start: number, length: number] {
    const [start, length] = [this.#size, Buffer.byteLength(content)];
    // Counted first, since a write that fails may have left a part.
    this.#size += length;
    // Text is written as it is, since a copy of it would stay in memory until the next collection.
    let done = typeof content === 'string' ? writeSync(this.#descriptor, content, start) : 0;
    while (done < length) {
      const bytes = typeof content === 'string' ? Buffer.from(content) : content;
      done += writeSync(this.#descriptor, bytes, done, length - done, start + done);
    }
    return [start, length];
  }

  read(start: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    if (readSync(this.#descriptor, bytes, 0, length, start) < length)
      throw new Error('a temporary file is shorter than what was written to it');
    return bytes;
  }
}
