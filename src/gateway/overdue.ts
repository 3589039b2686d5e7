import { pause, within } from '../core/time.ts';

/** The least that an overdue request is waited for, however short the agent's timeout. */
const leastWaitMs = 5000;

/**
 * Requests to a served agent that outlived their trials. Such an agent cannot be killed, and at a fixed address
 * its late calls look like those of the trial under way.
 */
export class Overdue {
  readonly #open = new Set<Promise<unknown>>();
  #waitMs = 0;
  #trials = 0;
  #callsLate = false;

  get any(): boolean {
    return this.#open.size > 0;
  }

  add(request: Promise<unknown>, timeoutMs: number): void {
    const ended = request.finally(() => this.#open.delete(ended));
    this.#open.add(ended);
    this.#waitMs = Math.max(timeoutMs, leastWaitMs);
  }

  /**
   * Keeps a trial open for calls that follow the agent's reply. Nothing shows whether any will, so trials 1, 2, 4, 8
   * and so on are kept open, and every trial once such a call has come. True if earlier trials may have missed some.
   */
  async watch(graceMs: number, countCalls: () => number, signal: AbortSignal): Promise<boolean> {
    const [known, before] = [this.#callsLate, countCalls()];
    if (!Number.isInteger(Math.log2(++this.#trials)) && !known) return false;
    await pause(graceMs, signal);
    this.#callsLate ||= countCalls() > before;
    return this.#callsLate && !known && this.#trials > 2;
  }

  /** Gives the newest one as long again to end. None is waited for twice. */
  async wait(signal: AbortSignal): Promise<void> {
    const newest = [...this.#open].at(-1);
    if (newest && this.#waitMs > 0) await within(newest, this.#waitMs, signal);
    this.#waitMs = 0;
  }
}
