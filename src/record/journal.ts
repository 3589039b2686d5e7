import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { journalFile } from './layout.ts';

/** Records each attempt before a worker is told to begin it. */
export class Journal {
  readonly #file: string;
  #latest: Map<string, number> | undefined;

  constructor(dir: string) {
    this.#file = journalFile(dir);
  }

  /** 0 for a trial that no worker began. */
  latest(trial: string): number {
    return this.#read().get(trial) ?? 0;
  }

  note(trial: string, attempt: number): void {
    // A newline on both sides, so that a line torn by a crash spoils no other.
    appendFileSync(this.#file, `\n${trial} ${attempt};\n`);
    this.#read().set(trial, attempt);
  }

  /** Read at the first trial and no earlier, since the run is locked by then. */
  #read(): Map<string, number> {
    if (this.#latest) return this.#latest;
    const text = existsSync(this.#file) ? readFileSync(this.#file, 'utf8') : '';
    this.#latest = new Map([...text.matchAll(/^(\S+) (\d+);$/gm)].map(([, id = '', n]) => [id, Number(n)]));
    return this.#latest;
  }
}
