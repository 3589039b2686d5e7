import { getEventListeners } from 'node:events';
import type { Call, Exchange, Reply } from '../core/call.ts';
import { messageOf } from '../core/errors.ts';
import type { Endpoint } from '../core/service.ts';
import type { Step } from '../core/step.ts';
import type { Next } from './faults/fault.ts';

/**
 * Sends one call from the gateway to its service, and cancels it once nobody wants the reply. A write is completed
 * even if the agent hangs up, so that whether it happened never depends on a race.
 */
export class Forwarding {
  /** What the service answered. */
  real: Reply | null = null;
  readonly #call: Call;
  readonly #endpoint: Endpoint;
  readonly step: Step;
  readonly #exchange: Exchange;
  readonly #cancel: AbortController;
  #waiting = false;
  #stop: (() => void) | undefined;

  constructor(call: Call, exchange: Exchange, endpoint: Endpoint, step: Step, cancel: AbortController) {
    this.#exchange = exchange;
    this.#call = call;
    this.#endpoint = endpoint;
    this.step = step;
    this.#cancel = cancel;
  }

  /** True while the service has a write that it has not finished. */
  get isWriting(): boolean {
    if (!this.#writes || this.#cancel.signal.aborted) return false;
    return this.#waiting || (this.real?.body.state === 'open' && !this.#call.protocol.idle?.(this.real));
  }

  get #writes(): boolean {
    return this.#call.effect === 'write' || this.#exchange.mayWrite?.() === true;
  }

  /** Null if there was no reply, and the step then says why. */
  async send(standIn: Next | undefined): Promise<Reply | null> {
    const [call, step, { signal }] = [this.#call, this.step, this.#cancel];
    this.#waiting = true;
    if (call.effect !== 'write') this.#stopWhenUnwanted();
    try {
      step.reached = true;
      const reply = await (standIn ? standIn() : this.#endpoint.send(call, signal));
      if (standIn && reply) this.#endpoint.replayed?.(call, reply);
      this.real = reply;
    } catch (error) {
      if (!signal.aborted) step.error = messageOf(error);
      step.reached = !neverConnected(error);
      this.real = null;
    }
    this.#waiting = false;
    if (this.real?.body.state === 'open') this.#stopWhenUnwanted();
    return this.real;
  }

  /** Waits for a write whose reply has begun: a service may send its headers, or its progress, and then do the work. */
  async written(): Promise<void> {
    for await (const _ of this.real?.body ?? []) if (!this.isWriting) return;
  }

  /** Call it once the agent has had all that it will get. */
  end(): void {
    const state = this.real?.body.state;
    if (this.#stop) this.#call.signal.removeEventListener('abort', this.#stop);
    if (this.#call.kind === 'model' && state === 'cut' && !this.#cancel.signal.aborted)
      this.step.error = 'the connection broke before the end of the reply';
    // Nobody is reading a stream that a fault replaced, and it may never end.
    if (state === 'open') this.#cancel.abort();
  }

  #stopWhenUnwanted(): void {
    const { signal } = this.#call;
    this.#stop ??= () => {
      if (!this.isWriting) this.#cancel.abort();
      else if (!this.#waiting) void this.written().then(() => this.#cancel.abort());
    };
    if (signal.aborted) this.#stop();
    else signal.addEventListener('abort', this.#stop);
  }
}

function neverConnected(error: unknown): boolean {
  return /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|Connect Timeout/.test(messageOf(error));
}

/**
 * An AbortController for each of a trial's calls to a service. Creating one is slow, so one that was never aborted
 * and has no listeners is reused.
 */
export class AbortPool {
  readonly #open = new Set<AbortController>();
  readonly #idle: AbortController[] = [];

  take(): AbortController {
    const cancel = this.#idle.pop() ?? new AbortController();
    this.#open.add(cancel);
    return cancel;
  }

  release(cancel: AbortController): void {
    const { signal } = cancel;
    this.#open.delete(cancel);
    if (!signal.aborted && getEventListeners(signal, 'abort').length === 0) this.#idle.push(cancel);
  }

  abortAll(): void {
    for (const cancel of this.#open) cancel.abort();
  }
}
