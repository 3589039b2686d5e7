import { existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseOwnJson } from '../core/json.ts';
import { sittingsFile } from './layout.ts';
import { writeWhole } from './whole.ts';

/** One stretch of work on a run: its first, or a resume. Times are in milliseconds since 1970. */
export interface Sitting {
  from: number;
  to: number;
  /** How long it ran trials for, which is less than the above by the time that set-up took. */
  spentMs: number;
  /** What the attempts that it replaced had cost, in US dollars. */
  replacedUsd: number;
  /** False if its process was killed, in which case it went on a little past `to`. */
  ended: boolean;
}

/** How much of a killed sitting may be missing from the record. */
const heartbeatMs = 1000;

/** Linux dates files by a clock that ticks as seldom as 100 times a second. */
const fileClockLagMs = 12;

export function readSittings(dir: string): Sitting[] {
  const file = sittingsFile(dir);
  const stored = existsSync(file) ? parseOwnJson(readFileSync(file, 'utf8')) : undefined;
  return Array.isArray(stored) ? (stored as unknown as Sitting[]) : [];
}

/** Keeps the present sitting on record. It begins before set-up, whose services may already write logs. */
export class SittingLog {
  earlier: readonly Sitting[] = [];
  replacedUsd = 0;
  readonly #dir: string;
  readonly #from = Date.now();
  #startedAt = 0;
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(dir: string) {
    this.#dir = dir;
  }

  /** Call it once the run's folder is locked. */
  startTrials(): void {
    this.earlier = readSittings(this.#dir);
    this.#startedAt = performance.now();
    this.#heartbeat = setInterval(() => this.#save(false), heartbeatMs).unref();
    this.#save(false);
  }

  async end(): Promise<void> {
    if (!this.#heartbeat) return;
    clearInterval(this.#heartbeat);
    this.#save(true);
    // Otherwise a file that the caller writes next could be dated within the sitting.
    await sleep(fileClockLagMs);
  }

  #save(ended: boolean): void {
    const spentMs = Math.ceil(performance.now() - this.#startedAt);
    const own: Sitting = { from: this.#from, to: Date.now(), spentMs, replacedUsd: this.replacedUsd, ended };
    try {
      writeWhole(sittingsFile(this.#dir), `${JSON.stringify([...this.earlier, own])}\n`);
    } catch {
      // A folder that cannot be written stops the run at its next trial, with advice that this must not hide.
    }
  }
}
