import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { type ExchangeHandler, exchangeServer } from './http-exchange.ts';

/** One port on loopback, which stands for one service through many trials. Between trials it hangs up on any call. */
export class Listener {
  readonly #wire: 'http' | 'tcp';
  readonly #sockets = new Set<Socket>();
  readonly #server = createServer({ noDelay: true, allowHalfOpen: true }, (socket) => this.adopt(socket));
  readonly #http = exchangeServer(() => this.#onExchange);
  #onExchange: ExchangeHandler | undefined;
  #onSocket: ((socket: Socket) => void) | undefined;

  static async open(wire: 'http' | 'tcp'): Promise<Listener> {
    const listener = new Listener(wire);
    await once(listener.#server.listen(0, '127.0.0.1'), 'listening');
    return listener;
  }

  private constructor(wire: 'http' | 'tcp') {
    this.#wire = wire;
  }

  get port(): number {
    return (this.#server.address() as AddressInfo).port;
  }

  /** Takes a connection as if it had come to this port, as one made inside a sandbox's own network does. */
  adopt(socket: Socket): void {
    this.#sockets.add(socket);
    socket.on('error', () => {}).once('close', () => this.#sockets.delete(socket));
    if (this.#wire === 'http') this.#http.emit('connection', socket);
    else if (this.#onSocket) this.#onSocket(socket);
    else socket.destroy();
  }

  connect(onExchange: ExchangeHandler, onSocket: (socket: Socket) => void): void {
    this.#onExchange = onExchange;
    this.#onSocket = onSocket;
  }

  disconnect(): void {
    this.#onExchange = undefined;
    this.#onSocket = undefined;
    // An HTTP connection holds no state and can serve the next trial. Any other belongs to this trial's service.
    if (this.#wire === 'tcp') for (const socket of this.#sockets) socket.destroy();
  }

  async close(): Promise<void> {
    const closed = once(this.#server.close(), 'close');
    for (const socket of this.#sockets) socket.destroy();
    await closed;
  }
}
