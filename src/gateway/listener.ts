import { once } from 'node:events';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';

/**
 * How an agent reaches the gateway, which decides who else can be kept out.
 * - `sandboxed`: from a sandbox, through `adopt`. Nothing on the machine's own loopback is let in.
 * - `per-trial`: it is told the addresses afresh in each trial, so each trial has ports of its own.
 * - `long-lived`: it may have kept the addresses, and its connections, from an earlier trial.
 */
export type AgentAccess = 'sandboxed' | 'per-trial' | 'long-lived';

/** Told the first bytes that come to the port of a trial that is over, and whether that trial's end cut a connection. */
type OnLate = (head: string, wasCut: boolean) => void;

/** How many ports of past trials a listener keeps. */
const mostHeld = 32;

/** One address on loopback, which serves one trial at a time. */
export class Listener {
  readonly #accept: (socket: Socket) => void;
  readonly #fixed: boolean;
  readonly #home = this.#newServer();
  /** The server whose port is the address now. */
  #current = this.#home;
  #address: { server: Server; port: number } | undefined;
  #access: AgentAccess = 'long-lived';
  /** Each connection, with the access that it came in under. */
  readonly #sockets = new Map<Socket, AgentAccess>();
  /** The servers of past trials, oldest first. */
  readonly #held = new Map<Server, (head: string) => void>();
  #onLate: OnLate | undefined;

  /** With a `port`, the address never changes. */
  static async open(accept: (socket: Socket) => void, port?: number): Promise<Listener> {
    const listener = new Listener(accept, port !== undefined);
    await once(listener.#home.listen(port ?? 0, '127.0.0.1'), 'listening');
    return listener;
  }

  private constructor(accept: (socket: Socket) => void, fixed: boolean) {
    this.#accept = accept;
    this.#fixed = fixed;
  }

  get port(): number {
    if (this.#address?.server !== this.#current)
      this.#address = { server: this.#current, port: (this.#current.address() as AddressInfo).port };
    return this.#address.port;
  }

  /** Makes ready for a trial. The port may change. */
  async admit(access: AgentAccess): Promise<void> {
    this.#leavePort();
    this.#access = access;
    // An idle connection of a resident agent's must not be a way into another agent's trial.
    for (const [socket, owner] of this.#sockets) if (owner !== access) socket.destroy();
    if (access !== 'per-trial' || this.#fixed) return;
    const server = this.#newServer();
    await once(server.listen(0, '127.0.0.1'), 'listening');
    this.#current = server;
  }

  /** Takes a connection as if it had come to this port, as one made inside a sandbox's own network does. */
  adopt(socket: Socket, accept = this.#accept): void {
    this.#sockets.set(socket, this.#access);
    socket.on('error', () => {}).once('close', () => this.#sockets.delete(socket));
    accept(socket);
  }

  /** Keeps this trial's port once the trial has ended, if the port is its own. */
  hold(onLate: OnLate): void {
    if (this.#current !== this.#home) this.#onLate = onLate;
  }

  /** Ends a trial. An agent that will be back at this port keeps its connections, if they hold no state. */
  release(connections: 'stateless' | 'stateful'): void {
    const returns = this.#access === 'long-lived' || (this.#fixed && this.#access === 'per-trial');
    if (returns && connections === 'stateless') return;
    this.#leavePort();
    for (const socket of this.#sockets.keys()) socket.destroy();
  }

  async close(): Promise<void> {
    const closed = once(this.#home.close(), 'close');
    this.release('stateful');
    for (const server of this.#held.keys()) server.close();
    await closed;
  }

  #leavePort(): void {
    const [onLate, wasCut] = [this.#onLate, this.#sockets.size > 0];
    this.#onLate = undefined;
    if (onLate) this.#held.set(this.#current, (head) => onLate(head, wasCut));
    else if (this.#current !== this.#home) this.#current.close();
    const [oldest] = this.#held.keys();
    if (oldest && this.#held.size > mostHeld) this.#held.delete(oldest.close());
    this.#current = this.#home;
  }

  #newServer(): Server {
    const server: Server = createServer({ noDelay: true, allowHalfOpen: true }, (socket) => {
      const onLate = this.#held.get(server);
      if (onLate) refuseAfterHead(socket, onLate);
      else if (server === this.#current && this.#access !== 'sandboxed') this.adopt(socket);
      else socket.destroy();
    });
    return server;
  }
}

function refuseAfterHead(socket: Socket, onHead: (head: string) => void): void {
  socket
    .unref()
    .on('error', () => {})
    .once('end', () => socket.destroy());
  socket.once('data', (bytes: Buffer) => {
    onHead(bytes.toString('latin1'));
    socket.destroy();
  });
}
