import { open } from 'node:fs/promises';

/** Trials that make more files than this between two flushes are cheap to repeat, and are left to the system. */
const mostFiles = 100;

/** Forces what was written onto the disk, in the background, so that a power cut costs only the last few seconds. */
export class Flusher {
  readonly #index: string;
  #files: string[] = [];
  #changed = false;
  #busy = false;

  /** `index` is the file that refers to the others, and goes last. */
  constructor(index: string) {
    this.#index = index;
  }

  wrote(files: readonly string[]): void {
    this.#changed = true;
    if (this.#files.length <= mostFiles) this.#files = this.#files.concat(files);
  }

  async flush(): Promise<void> {
    if (this.#busy || !this.#changed) return;
    const files = this.#files.length > mostFiles ? [] : this.#files;
    this.#files = [];
    this.#changed = false;
    this.#busy = true;
    // Not every file system can, and the run is no worse off for that.
    for (const file of [...files, this.#index]) await flushFile(file).catch(() => {});
    this.#busy = false;
  }
}

async function flushFile(file: string): Promise<void> {
  const handle = await open(file, 'r+');
  await handle.sync().finally(() => handle.close());
}
