import type { Socket } from 'node:net';
import type { Service } from '../core/service.ts';
import { Listener } from './listener.ts';
import type { Traffic } from './traffic.ts';

/** One address for each service, kept through many trials so that an address an agent captured stays right. */
export class Gateway {
  readonly #listeners: ReadonlyMap<string, Listener>;

  static async open(services: readonly { name: string; wire: 'http' | 'tcp' }[]): Promise<Gateway> {
    const listeners = await Promise.all(
      services.map(async ({ name, wire }) => [name, await Listener.open(wire)] as const),
    );
    return new Gateway(new Map(listeners));
  }

  private constructor(listeners: ReadonlyMap<string, Listener>) {
    this.#listeners = listeners;
  }

  /** Every port on 127.0.0.1 that the agent may connect to. */
  get ports(): number[] {
    return [...this.#listeners.values()].map(({ port }) => port);
  }

  /** Takes a connection as if it had come to this port. */
  adopt(port: number, socket: Socket): void {
    const listener = [...this.#listeners.values()].find((candidate) => candidate.port === port);
    if (listener) listener.adopt(socket);
    else socket.destroy();
  }

  /** `${NAME.url}` and the like, as they lead through the gateway. */
  references(services: ReadonlyMap<string, Service>): Record<string, string> {
    const entries = [...this.#listeners].flatMap(([name, { port }]) => {
      const own = services.get(name)?.viaGateway?.(port) ?? { url: `http://127.0.0.1:${port}` };
      return Object.entries(own).map(([key, value]) => [`${name}.${key}`, value]);
    });
    return Object.fromEntries(entries);
  }

  /** Sends calls to these services, through this trial's traffic, until `disconnect`. */
  connect(traffic: Traffic, services: ReadonlyMap<string, Service>): void {
    for (const [name, listener] of this.#listeners) {
      const service = services.get(name);
      listener.connect(
        (exchange) =>
          service?.endpoint ? traffic.take(name, service.endpoint, exchange) : exchange.hangUp(),
        (socket) => service?.accept?.(socket, (exchange, endpoint) => traffic.take(name, endpoint, exchange)),
      );
    }
  }

  disconnect(): void {
    for (const listener of this.#listeners.values()) listener.disconnect();
  }

  async close(): Promise<void> {
    await Promise.all([...this.#listeners.values()].map((listener) => listener.close()));
  }
}
