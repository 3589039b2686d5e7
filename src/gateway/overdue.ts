import { within } from '../core/time.ts';

/** The least that an overdue request is waited for, however short the agent's timeout. */
const leastWaitMs = 5000;

/**
 * Requests to a served agent that outlived their trials. Such an agent cannot be killed, and at a fixed address
 * its late calls look like those of the trial under way.
 */
export class Overdue {
  readonly #open = new Set<Promise<unknown>>();
  #waitMs = 0;

  get any(): boolean {
    return this.#open.size > 0;
  }

  add(request: Promise<unknown>, timeoutMs: number): void {
    const ended = request.finally(() => this.#open.delete(ended));
    this.#open.add(ended);
    this.#waitMs = Math.max(timeoutMs, leastWaitMs);
  }

  /** Gives the newest one as long again to end. None is waited for twice. */
  async wait(signal: AbortSignal): Promise<void> {
    const newest = [...this.#open].at(-1);
    if (newest && this.#waitMs > 0) await within(newest, this.#waitMs, signal);
    this.#waitMs = 0;
  }
}
