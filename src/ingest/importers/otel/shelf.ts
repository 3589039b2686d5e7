import { closeSync, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Span } from './span.ts';

/** Sorts spans into their traces by way of a scratch file, since a trace's spans may be anywhere in an export. */
export class Shelf {
  readonly #folder = mkdtempSync(join(tmpdir(), 'seatrial-spans-'));
  readonly #file = openSync(join(this.#folder, 'spans'), 'w+');
  /** By trace: where each run of its spans starts and ends. */
  readonly #places = new Map<string, number[]>();
  #size = 0;

  constructor() {
    // An open file outlives its name, and so leaves nothing behind however the process ends.
    if (process.platform !== 'win32') rmSync(this.#folder, { recursive: true });
  }

  add(span: Span): void {
    const line = Buffer.from(`${JSON.stringify(span)}\n`);
    writeFileSync(this.#file, line);
    const [start, end] = [this.#size, this.#size + line.length];
    const places = this.#places.get(span.traceId);
    if (!places) this.#places.set(span.traceId, [start, end]);
    else if (places.at(-1) === start) places[places.length - 1] = end;
    else places.push(start, end);
    this.#size = end;
  }

  /** In the order of their first spans. */
  *traces(): Generator<Span[]> {
    for (const places of this.#places.values()) {
      const spans: Span[] = [];
      for (let at = 0; at < places.length; at += 2) {
        const [start = 0, end = 0] = places.slice(at, at + 2);
        const bytes = Buffer.allocUnsafe(end - start);
        readSync(this.#file, bytes, 0, bytes.length, start);
        for (const line of bytes.toString().trimEnd().split('\n')) spans.push(JSON.parse(line) as Span);
      }
      yield spans;
    }
  }

  close(): void {
    closeSync(this.#file);
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
