import type { Call } from '../../core/call.ts';
import { within } from '../../core/time.ts';

/** How far apart the calls that an agent makes side by side may arrive. */
export const arrivalMs = 60;

/** The calls of a trial that are waiting for their replies, and so which of them the agent made in parallel. */
export class OpenCalls {
  /** In the order in which they finished. */
  readonly finished: Call[] = [];
  /** In the order in which they came, each with the number of its group. */
  readonly #open = new Map<Call, number>();
  readonly #watchers = new Set<() => void>();
  #group = 0;
  /** True from when a call of the latest group finishes, since a later call may be the agent's answer to it. */
  #isGroupOver = false;

  /** Gives the number of the call's group. All the calls of a group were open at one time. */
  begin(call: Call): number {
    const members = [...this.#open].flatMap(([other, group]) => (group === this.#group ? [other] : []));
    const joins = !this.#isGroupOver && members.length > 0 && members.every((other) => areApart(call, other));
    if (!joins) this.#group++;
    this.#isGroupOver = false;
    this.#open.set(call, this.#group);
    this.#changed();
    return this.#group;
  }

  end(call: Call): void {
    this.#isGroupOver ||= this.#open.get(call) === this.#group;
    this.#open.delete(call);
    this.finished.push(call);
    this.#changed();
  }

  /** The other open calls. */
  beside(call: Call): Call[] {
    return [...this.#open.keys()].filter((other) => other !== call && areApart(call, other));
  }

  /** Those of them that came after this one. */
  after(call: Call): Call[] {
    const calls = [...this.#open.keys()];
    return calls.slice(calls.indexOf(call) + 1).filter((other) => areApart(call, other));
  }

  /** Waits until something is true of the calls. False if the time passes, or the signal aborts, first. */
  async until(isTrue: () => boolean, ms: number, signal: AbortSignal): Promise<boolean> {
    const { promise, watcher } = watching(isTrue);
    this.#watchers.add(watcher);
    watcher();
    const outcome = await within(promise, ms, signal);
    this.#watchers.delete(watcher);
    return outcome !== undefined;
  }

  #changed(): void {
    for (const watcher of this.#watchers) watcher();
  }
}

function watching(isTrue: () => boolean): { promise: Promise<void>; watcher(): void } {
  let watcher = (): void => {};
  const promise = new Promise<void>((resolve) => {
    watcher = () => void (isTrue() && resolve());
  });
  return { promise, watcher };
}

/** False if one was made inside the other, or the agent has given up on the other. */
function areApart(call: Call, other: Call): boolean {
  return !other.signal.aborted && !call.related?.includes(other) && !other.related?.includes(call);
}
