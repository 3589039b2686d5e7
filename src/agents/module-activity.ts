// Runs in a module agent's process, and tells what the agent has left behind there.
import { createHook } from 'node:async_hooks';
import type { Socket } from 'node:net';
import type { Activity } from './module-messages.ts';

/** Node has no public way to read a timer's delay, or whether it is over. */
type Timer = NodeJS.Timeout & { _idleTimeout: number; _destroyed: boolean };

/** Handles that do nothing until something reaches them, by their names in `getActiveResourcesInfo`. */
const passive = /^(TCPSocket|TCPServer|Pipe|TTY|UDP|FSEvent|StatWatcher)/;
/** What a module may start as it is imported, and keep: those, child processes and workers. */
const keepable = (type: string): boolean => passive.test(type) || /^(Process|MessagePort)/.test(type);

/** Our own type, for a connection to a service through the gateway. */
const toService = 'ServiceConnection';

export class ActivityWatch {
  /** Turning `origin` into text is slow, so that is done only for a timer that is still there when the agent ends. */
  readonly #timers = new Map<Timer, { dueAt: number; origin: Error }>();
  #servicePorts: readonly number[] = [];
  #kept = new Map<string, number>();

  constructor() {
    createHook({
      init: (_id, type, _trigger, resource) => {
        if (type !== 'Timeout') return;
        const timer = resource as Timer;
        this.#timers.set(timer, { dueAt: performance.now() + timer._idleTimeout, origin: new Error() });
      },
    }).enable();
  }

  /** Takes the handles that are open now as the module's own, and no trial's leftovers. */
  keepOpenHandles(servicePorts: readonly number[]): void {
    this.#servicePorts = servicePorts;
    // Each gets its handle when it is first used.
    void [process.stdout, process.stderr];
    this.#kept = new Map([...this.#open()].filter(([type]) => keepable(type)));
  }

  /** Forgets the module's own handles that have closed, so that a trial's new one is not taken for one of them. */
  forgetClosedHandles(): void {
    const open = this.#open();
    for (const [type, count] of this.#kept) this.#kept.set(type, Math.min(count, open.get(type) ?? 0));
  }

  /** A timer that is not due within `withinMs` is not worth waiting for. */
  activity(withinMs: number): Activity {
    for (const timer of this.#timers.keys()) if (timer._destroyed) this.#timers.delete(timer);
    // Node's own timers, such as those of fetch's idle connections, count only if they keep the process alive.
    const timers = [...this.#timers].filter(([timer, { origin }]) => timer.hasRef() || !isNodesOwn(origin));
    const open = this.#open();
    const others = [...open].flatMap(([type, count]) =>
      type !== 'Timeout' && type !== toService && count > (this.#kept.get(type) ?? 0) ? type : [],
    );
    const deadline = performance.now() + withinMs;
    if (timers.some(([timer, { dueAt }]) => timer.hasRef() && dueAt <= deadline)) return 'working';
    if (others.some((type) => !passive.test(type))) return 'working';
    if (timers.length + others.length > 0) return 'waiting';
    return open.has(toService) ? 'connected' : 'none';
  }

  /** How many things of each type keep the process alive. */
  #open(): Map<string, number> {
    const counts = new Map<string, number>();
    let connections: number | undefined;
    for (const listed of process.getActiveResourcesInfo()) {
      let type = listed;
      if (listed === 'TCPSocketWrap') {
        connections ??= connectionsTo(this.#servicePorts);
        if (connections-- > 0) type = toService;
      }
      counts.set(type, (counts.get(type) ?? 0) + 1);
    }
    return counts;
  }
}

/** Whether Node's own code asked for a timer, by the stack at which it was made. The package undici is Node's `fetch`. */
function isNodesOwn(origin: Error): boolean {
  const frames = String(origin.stack).split('\n');
  const making = frames.findIndex((frame) => frame.includes('node:internal/timers'));
  const caller = frames.slice(making).find((frame) => !/node:(internal\/)?timers|<anonymous>\)$/.test(frame));
  return making >= 0 && /[( ]node:|[\\/]node_modules[\\/]undici[\\/]/.test(caller ?? '');
}

/** Only this undocumented list gives the sockets themselves. */
function connectionsTo(ports: readonly number[]): number {
  const handles = (process as unknown as { _getActiveHandles(): Partial<Socket>[] })._getActiveHandles();
  return handles.filter(
    ({ remoteAddress, remotePort = 0 }) => remoteAddress === '127.0.0.1' && ports.includes(remotePort),
  ).length;
}
