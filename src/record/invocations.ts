import { existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseOwnJson } from '../core/json.ts';
import { invocationsFile, writeWhole } from './layout.ts';

/** One command's work on a run: the first, or a resume. Times are in milliseconds since 1970. */
export interface Invocation {
  from: number;
  to: number;
  /** How long it ran trials for, without set-up. */
  spentMs: number;
  /** What the attempts that it replaced had cost, in US dollars. */
  replacedUsd: number;
  /** False if its process was killed, in which case it went on a little past `to`. */
  ended: boolean;
}

/** How much of a killed invocation may be missing from the record. */
const heartbeatMs = 1000;

/** Linux dates files by a clock that ticks as seldom as 100 times a second. */
const fileClockLagMs = 12;

export function readInvocations(dir: string): Invocation[] {
  const file = invocationsFile(dir);
  const stored = existsSync(file) ? parseOwnJson(readFileSync(file, 'utf8')) : undefined;
  return Array.isArray(stored) ? (stored as unknown as Invocation[]) : [];
}

/** Whether a command is still at work on a run. It holds no lock between its sweep and its probe. */
export function isInvoked(dir: string): boolean {
  const last = readInvocations(dir).at(-1);
  return last?.ended === false && Math.abs(Date.now() - last.to) < 5 * heartbeatMs;
}

/** Keeps the present invocation on record. It begins before set-up, whose services may already write logs. */
export class InvocationLog {
  earlier: readonly Invocation[] = [];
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
    this.earlier = readInvocations(this.#dir);
    this.#startedAt = performance.now();
    this.#heartbeat = setInterval(() => this.#save(false), heartbeatMs).unref();
    this.#save(false);
  }

  /** What this invocation and the earlier ones have spent so far. */
  get total(): Pick<Invocation, 'spentMs' | 'replacedUsd'> {
    return this.earlier.reduce(
      (sum, each) => ({
        spentMs: sum.spentMs + each.spentMs,
        replacedUsd: sum.replacedUsd + each.replacedUsd,
      }),
      { spentMs: performance.now() - this.#startedAt, replacedUsd: this.replacedUsd },
    );
  }

  /** Time spent waiting for the user is not the run's. */
  async pausedFor<Answer>(ask: () => Promise<Answer>): Promise<Answer> {
    const from = performance.now();
    try {
      return await ask();
    } finally {
      this.#startedAt += performance.now() - from;
    }
  }

  async end(): Promise<void> {
    if (!this.#heartbeat) return;
    clearInterval(this.#heartbeat);
    this.#save(true);
    // Otherwise a file that the caller writes next could be dated within the invocation.
    await sleep(fileClockLagMs);
  }

  #save(ended: boolean): void {
    const spentMs = Math.ceil(performance.now() - this.#startedAt);
    const own: Invocation = {
      from: this.#from,
      to: Date.now(),
      spentMs,
      replacedUsd: this.replacedUsd,
      ended,
    };
    try {
      writeWhole(invocationsFile(this.#dir), `${JSON.stringify([...this.earlier, own])}\n`);
    } catch {
      // A folder that cannot be written stops the run at its next trial, with advice that this must not hide.
    }
  }
}
