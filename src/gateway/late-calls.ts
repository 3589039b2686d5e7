// A web app can go on working after it has replied, and one that is already running cannot be killed.

import type { Diagnostic } from '../core/diagnostic.ts';
import { within } from '../core/time.ts';

/** The services that an agent called too late for its trial's checks to see. */
export class LateCalls {
  readonly #services = new Set<string>();

  note(service: string): void {
    this.#services.add(service);
  }

  /** What has come since this was last asked. It may be an earlier trial's doing, so it puts the whole run in doubt. */
  take(): Diagnostic[] {
    const services = [...this.#services];
    this.#services.clear();
    return services.map((service) => ({
      code: 'late-calls',
      subject: service,
      message: `The agent was still calling "${service}" after a trial had ended, so no check saw all that it did.`,
      next: 'Have it finish its work before it replies, or give it a "settle" that is longer than any pause in that work.',
      doubts: ['everything'],
    }));
  }
}

/** Whether a request, by its first bytes, only reopens a stream of events or closes an MCP session. Clients do so unasked. */
export function isHousekeeping(head: string): boolean {
  return /^GET .*^accept: *text\/event-stream|^DELETE .*^mcp-session-id:/ims.test(
    head.split('\r\n\r\n')[0] ?? '',
  );
}

/** The least that an overdue request is waited for, however short the agent's timeout. */
const leastWaitMs = 5000;

/** Requests to a running agent that outlived their trials. At a fixed address, their calls look like the next trial's. */
export class OverdueRequests {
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

  /** Waits up to one more timeout for the newest request to end. No request is waited for twice. */
  async wait(signal: AbortSignal): Promise<void> {
    const newest = [...this.#open].at(-1);
    if (newest && this.#waitMs > 0) await within(newest, this.#waitMs, signal);
    this.#waitMs = 0;
  }
}
