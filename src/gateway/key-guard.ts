import { randomBytes } from 'node:crypto';
import { readlinkSync } from 'node:fs';
import type { Socket } from 'node:net';
import { mapValues } from '../core/json.ts';
import { namesIn, orNothing } from '../core/paths.ts';
import { processIds, procFile, treeOf } from '../core/processes.ts';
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

// Which process is at the other end of a connection on loopback. This reads /proc, so elsewhere it finds none.

/** The processes that were started with this text in their environment. */
function processesGiven(text: string): number[] {
  return processIds().filter((pid) => procFile(pid, 'environ').includes(text));
}

/** The processes that listen on this TCP port. Process 1 may do so for a server, and is every program's ancestor. */
function processesListening(port: number): number[] {
  const listeners = tcpSockets().filter(({ localPort, remotePort }) => localPort === port && !remotePort);
  return processIds().filter((pid) => pid !== 1 && holdsAny(pid, listeners));
}

/** Whether one of these processes, or a descendant, made the connection that we accepted as `socket`. */
function madeBy(socket: Socket, processes: readonly number[]): boolean {
  const ends = tcpSockets().filter(
    ({ localPort, remotePort }) => localPort === socket.remotePort && remotePort === socket.localPort,
  );
  // Another loopback address could have a connection between the same two ports.
  return ends.length === 1 && processes.flatMap(treeOf).some((pid) => holdsAny(pid, ends));
}

interface TcpSocket {
  localPort: number;
  /** 0 for a listener. */
  remotePort: number;
  inode: string;
}

/** The kernel's proc_net_tcp.rst gives the columns. A socket that no process holds has inode 0. */
function tcpSockets(): TcpSocket[] {
  const portOf = (address: string): number => Number.parseInt(address.split(':')[1] ?? '', 16);
  return ['tcp', 'tcp6']
    .flatMap((table) => procFile('net', table).trim().split('\n').slice(1))
    .map((row) => row.trim().split(/\s+/))
    .map(([, local = '', remote = '', ...rest]) => ({
      localPort: portOf(local),
      remotePort: portOf(remote),
      inode: rest[6] ?? '0',
    }))
    .filter(({ inode }) => inode !== '0');
}

function holdsAny(pid: number, sockets: readonly TcpSocket[]): boolean {
  return namesIn(`/proc/${pid}/fd`).some((descriptor) => {
    const target = orNothing(() => readlinkSync(`/proc/${pid}/fd/${descriptor}`));
    return sockets.some(({ inode }) => target === `socket:[${inode}]`);
  });
}
