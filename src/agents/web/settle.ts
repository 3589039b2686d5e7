import type { Step } from '../../core/step.ts';
import { milliseconds, pause } from '../../core/time.ts';
import { leftoverGraceMs, type SlotContext } from '../agent-kind.ts';
import type { WebOptions } from './options.ts';
import type { WebReply } from './request.ts';

/** A 202 says that the work is still to come, as from a queue. */
const acceptedMs = 10_000;
const lookEveryMs = 50;

/**
 * Keeps a trial open until a web app has gone quiet. Unlike a program, an app gives no sign that it has finished the work
 * that follows its reply. One that is still at work when its own timeout has passed again is reported as late.
 */
export async function settle(
  { settle: given, timeout }: Pick<WebOptions, 'settle'> & { timeout?: string },
  reply: WebReply | undefined,
  gateway: SlotContext['gateway'],
  signal: AbortSignal,
): Promise<void> {
  const isAccepted = reply?.status === 202 && !given;
  const quietMs = isAccepted ? acceptedMs : given ? milliseconds(given) : leftoverGraceMs;
  const timeoutMs = timeout ? milliseconds(timeout) : 0;
  const work = new LateWork(gateway.steps);
  // Work that was accepted and has yet to make a call may be waiting its turn, for as long as the agent may take.
  const isQueued = (): boolean =>
    isAccepted &&
    gateway.servicePorts.length > 0 &&
    gateway.steps.every(({ kind }) => kind !== 'tool' && kind !== 'model');
  const startedAt = performance.now();
  for (let busyAt = startedAt; !signal.aborted; await pause(Math.min(lookEveryMs, quietMs), signal)) {
    const now = performance.now();
    const service = work.underWay(gateway.steps);
    if (service !== undefined) {
      busyAt = now;
      if (now - startedAt >= quietMs + timeoutMs) return gateway.lateCalls.note(service);
    } else if (now - busyAt >= Math.max(quietMs, isQueued() ? timeoutMs : 0)) return;
  }
}

/** The calls that show an app to be at work. A read that it has made before does not, since an idle app may poll for ever. */
class LateWork {
  readonly #reads = new Set<string>();
  #looked: number;
  #open: Step[];

  constructor(steps: readonly Step[]) {
    for (const step of steps) this.#isWork(step);
    this.#looked = steps.length;
    this.#open = steps.filter((step) => step.kind === 'model' && isOpen(step));
  }

  /** The service of a call that has begun or been open since this was last asked. */
  underWay(steps: readonly Step[]): string | undefined {
    const active = [...this.#open, ...steps.slice(this.#looked).filter((step) => this.#isWork(step))];
    this.#looked = steps.length;
    this.#open = active.filter(isOpen);
    return active.at(-1)?.service ?? undefined;
  }

  #isWork({ kind, service, name, arguments: given, readOnly }: Step): boolean {
    if (kind !== 'tool' || !readOnly) return kind !== 'session' && service !== null;
    return this.#reads.size < this.#reads.add(JSON.stringify([service, name, given])).size;
  }
}

/** A call that a fault holds back from its service may hang for as long as the app lets it. */
function isOpen({ endMs, reached }: Step): boolean {
  return endMs === null && reached === true;
}
