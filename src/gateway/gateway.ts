import type { Endpoint } from '../core/service.ts';
import { Listener } from './listener.ts';
import type { Traffic } from './traffic.ts';

/** One address for each service, kept through many trials so that an address an agent captured stays right. */
export class Gateway {
  readonly #listeners: ReadonlyMap<string, Listener>;

  static async open(services: readonly string[]): Promise<Gateway> {
    return new Gateway(
      new Map(await Promise.all(services.map(async (name) => [name, await Listener.open()] as const))),
    );
  }

  private constructor(listeners: ReadonlyMap<string, Listener>) {
    this.#listeners = listeners;
  }

  /** By service. */
  get urls(): Record<string, string> {
    return Object.fromEntries([...this.#listeners].map(([name, { url }]) => [name, url]));
  }

  /** Sends calls to these endpoints, through this trial's traffic, until `disconnect`. */
  connect(traffic: Traffic, endpointOf: (service: string) => Endpoint | undefined): void {
    for (const [name, listener] of this.#listeners) {
      const endpoint = endpointOf(name);
      listener.handler = endpoint && ((exchange) => traffic.take(name, endpoint, exchange));
    }
  }

  disconnect(): void {
    for (const listener of this.#listeners.values()) listener.handler = undefined;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#listeners.values()].map((listener) => listener.close()));
  }
}
