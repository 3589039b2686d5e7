import { randomBytes } from 'node:crypto';
import type { Socket } from 'node:net';
import { mapValues } from '../core/json.ts';
import { processIds, procFile } from '../core/processes.ts';
import { madeBy, processesListening } from '../core/sockets.ts';
import type { HeaderList } from '../core/step.ts';
import type { HttpExchange } from './http-exchange.ts';

const tokenVariable = 'SEATRIAL_GATEWAY_TOKEN';

/**
 * Keeps other programs from spending a real key through a gateway whose agent is not in a sandbox. The agent gets a
 * random token in the service's address, in its stand-in key and in the proxy's address, and any one of them will do.
 * A call that shows none, as from an agent with both address and key built in, must come from the agent's own processes.
 */
export class KeyGuard {
  readonly #token = randomBytes(16).toString('hex');
  /** By service that adds a real key: the stand-in for it. */
  readonly #standIns: ReadonlyMap<string, string>;
  readonly #fromAgent = new WeakMap<Socket, boolean>();

  constructor(standIns: ReadonlyMap<string, string>) {
    this.#standIns = standIns;
  }

  /** `user:password`, for the proxy's address. */
  get login(): string {
    return `seatrial:${this.#token}`;
  }

  /** What follows the port in the address of a service. */
  basePath(service: string): string {
    return this.#standIns.has(service) ? `/${this.#token}` : '';
  }

  withToken(env: Readonly<Record<string, string>>): Record<string, string> {
    const standIns = [...this.#standIns.values()];
    return {
      ...mapValues(env, (value) => (standIns.includes(value) ? `${value}-${this.#token}` : value)),
      [tokenVariable]: this.#token,
    };
  }

  /**
   * The call without the token, or undefined if it may be a stranger's. `login` is what the proxy was given,
   * and `servedPort` is where a `url` agent listens on this machine.
   */
  admit(
    service: string,
    exchange: HttpExchange,
    login?: string,
    servedPort?: number,
  ): HttpExchange | undefined {
    if (!this.#standIns.has(service)) return exchange;
    const { request, socket } = exchange;
    const shown = [request.path, login, ...request.headers.flat()].some((text) =>
      text?.includes(this.#token),
    );
    if (!shown && !this.#isFromAgent(socket, servedPort)) return undefined;
    const bare = (text: string): string =>
      text.replaceAll(`/${this.#token}`, '').replaceAll(`-${this.#token}`, '');
    const headers = request.headers.map(([name, value]): HeaderList[number] => [name, bare(value)]);
    return { ...exchange, request: { ...request, path: bare(request.path).replace(/^\/?/, '/'), headers } };
  }

  #isFromAgent(socket: Socket, servedPort: number | undefined): boolean {
    const known =
      this.#fromAgent.get(socket) ??
      madeBy(
        socket,
        servedPort ? processesListening(servedPort) : processesGiven(`${tokenVariable}=${this.#token}`),
      );
    this.#fromAgent.set(socket, known);
    return known;
  }
}

/** The processes that were started with this text in their environment. */
function processesGiven(text: string): number[] {
  return processIds().filter((pid) => procFile(pid, 'environ').includes(text));
}
