import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { HttpRequest, Reply } from '../core/call.ts';
import { endToEndHeaders } from '../core/headers.ts';

/** The agent's end of one call. */
export interface Exchange {
  request: HttpRequest;
  /** Aborts if the connection closes before the reply is whole. */
  signal: AbortSignal;
  /** Sends a reply as it arrives; null drops the connection. Resolves when there is no more to send. */
  respond(reply: Reply | null): Promise<void>;
  hangUp(): void;
}

/** One port on loopback, which stands for one service through many trials. */
export class Listener {
  /** Takes each call. Between trials nothing does, and a stray call is dropped. */
  handler: ((exchange: Exchange) => void) | undefined;
  readonly #server: Server;

  static async open(): Promise<Listener> {
    const listener = new Listener();
    await once(listener.#server.listen(0, '127.0.0.1'), 'listening');
    return listener;
  }

  private constructor() {
    // Idle connections are never closed from this side: that races with a client's next request,
    // and the reset would look like a fault.
    this.#server = createServer(
      { keepAliveTimeout: 0, requestTimeout: 0, maxHeaderSize: 1 << 20 },
      (incoming, outgoing) => {
        void this.#accept(incoming, outgoing);
      },
    );
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  async close(): Promise<void> {
    const closed = once(this.#server.close(), 'close');
    this.#server.closeAllConnections();
    await closed;
  }

  async #accept(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const { handler } = this;
    const hungUp = new AbortController();
    outgoing.once('close', () => outgoing.writableFinished || hungUp.abort());
    const body = await buffer(incoming).catch(() => undefined);
    // A request that began in one trial must not land in the next.
    if (!body || !handler || handler !== this.handler) return void outgoing.destroy();
    handler({
      request: {
        method: incoming.method ?? 'GET',
        path: incoming.url ?? '/',
        headers: endToEndHeaders(incoming.rawHeaders),
        body,
      },
      signal: hungUp.signal,
      respond: (reply) => send(reply, outgoing),
      hangUp: () => outgoing.destroy(),
    });
  }
}

async function send(reply: Reply | null, outgoing: ServerResponse): Promise<void> {
  if (!reply) return void outgoing.destroy();
  outgoing.sendDate = false;
  outgoing.writeHead(reply.status, reply.statusText, reply.headers.flat());
  if (reply.body.chunks.length === 0) outgoing.flushHeaders();
  for await (const bytes of reply.body) outgoing.write(bytes);
  // Closing softly lets the part that was written reach the agent before the connection goes.
  if (reply.body.state === 'cut') outgoing.socket?.destroySoon();
  else outgoing.end();
}
