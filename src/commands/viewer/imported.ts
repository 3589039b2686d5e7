import { createHash } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Run } from '../../core/run.ts';
import { openRun } from '../../engine/run/open.ts';
import type { ReadOptions } from '../../ingest/importers/importer.ts';

/** Where a look for changes takes longer than this, as in a large folder, looks get only a share of the time. */
const SLOW_LOOK_MS = 200;
const SHARE_OF_TIME = 0.05;

/** Another tool's results, which are read again when their files change. */
export class ImportedRun {
  /** As it was last read. */
  run: Run;
  readonly #paths: readonly string[];
  readonly #options: ReadOptions;
  #readAt: string;
  #looked = { stamp: '', goodUntil: 0 };

  /** `stamp` is that of the files from before `run` was read. */
  constructor(run: Run, paths: readonly string[], options: ReadOptions, stamp: string) {
    this.run = run;
    this.#paths = paths;
    this.#options = options;
    this.#readAt = stamp;
  }

  get stamp(): string {
    const start = performance.now();
    if (start >= this.#looked.goodUntil) {
      const stamp = this.#paths.map(filesStamp).join();
      const took = performance.now() - start;
      this.#looked = { stamp, goodUntil: took < SLOW_LOOK_MS ? 0 : start + took / SHARE_OF_TIME };
    }
    return this.#looked.stamp;
  }

  async read(): Promise<Run> {
    const { stamp } = this;
    if (stamp !== this.#readAt) {
      this.run = await openRun(this.#paths, this.#options);
      this.#readAt = stamp;
    }
    return this.run;
  }
}

/** Changes whenever the file does, or any file in the folder. */
export function filesStamp(path: string): string {
  const hash = createHash('sha256');
  try {
    const inside = statSync(path).isDirectory()
      ? readdirSync(path, { recursive: true, encoding: 'utf8' })
      : [];
    for (const file of [path, ...inside.map((name) => join(path, name))]) {
      const stats = statSync(file, { throwIfNoEntry: false });
      hash.update(`${file} ${stats?.size} ${stats?.ctimeMs}\n`);
    }
  } catch {
    // Reading the results will say what is wrong with them.
    return 'unreadable';
  }
  return hash.digest('hex').slice(0, 16);
}
