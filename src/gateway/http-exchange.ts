import {
  createServer,
  type IncomingMessage,
  type RequestListener,
  type Server,
  type ServerResponse,
} from 'node:http';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import type { Exchange, Reply } from '../core/call.ts';
import { largestBodyBytes } from '../core/call.ts';
import { endToEndHeaders, flatHeaders } from '../core/headers.ts';

export interface HttpExchange extends Exchange {
  /** It asks to become a WebSocket. Any other upgrade is an offer, which a server may ignore (RFC 9110, 7.8). */
  webSocket: boolean;
  http2?: boolean;
  socket: Socket;
  /** Over HTTP/1.1, for a WebSocket to take the connection over. */
  incoming?: IncomingMessage;
}

export const tooLarge = 413;
export const sizeLimit = 'Seatrial takes requests of up to 128 MB, and 256 MB at one time.';

/** An HTTP server with no port of its own, which is handed its connections. */
export function httpServer(onRequest: RequestListener): Server {
  // Idle connections are never closed from this side: that races with a client's next request,
  // and the reset would look like a fault.
  return createServer({ keepAliveTimeout: 0, requestTimeout: 0, maxHeaderSize: 1 << 20 }, onRequest);
}

/** One for each connection: hanging up on one request closes it for all, and creating an AbortSignal is slow. */
const hangUps = new WeakMap<object, AbortController>();

/** Reads a request to its end. Undefined if the connection broke first, or it was too large and has been refused. */
export async function readExchange(
  incoming: IncomingMessage,
  outgoing: ServerResponse,
): Promise<HttpExchange | undefined> {
  const hungUp = hangUps.get(incoming.socket) ?? new AbortController();
  hangUps.set(incoming.socket, hungUp);
  outgoing.on('close', () => outgoing.writableFinished || hungUp.abort());
  const { socket } = incoming;
  const body = await bodyOf(incoming, ('server' in socket && socket.server) || socket, (done) => {
    outgoing.writeHead(tooLarge, { connection: 'close' }).end(`${sizeLimit}\n`, done);
  });
  if (!body) return void outgoing.destroy();
  const { method = 'GET', url: path = '/', rawHeaders, headers } = incoming;
  return {
    request: { method, path, headers: endToEndHeaders(rawHeaders), body },
    webSocket: /\bwebsocket\b/i.test(headers.upgrade ?? ''),
    socket,
    signal: hungUp.signal,
    incoming,
    respond: (reply) => send(reply, outgoing),
    hangUp: () => outgoing.destroy(),
  };
}

/** The bytes of requests still arriving, by server, to cap the memory that unfinished requests hold together. */
const arriving = new WeakMap<object, { bytes: number }>();

/** Undefined if the request broke off, or was too large. `refuse` then answers it, and calls back. */
export function bodyOf(
  incoming: Readable,
  server: object,
  refuse: (done: () => void) => void,
): Promise<Buffer | undefined> {
  const held = arriving.get(server) ?? { bytes: 0 };
  arriving.set(server, held);
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let size = 0;
    let refused = false;
    const letGo = (): void => {
      held.bytes -= size;
      size = chunks.length = 0;
    };
    incoming.on('data', (bytes: Buffer) => {
      if (refused) return;
      chunks.push(bytes);
      size += bytes.length;
      held.bytes += bytes.length;
      if (size <= largestBodyBytes && held.bytes <= 2 * largestBodyBytes) return;
      letGo();
      refused = true;
      refuse(() => resolve(undefined));
    });
    incoming.on('end', () => {
      if (!refused) resolve((chunks.length === 1 && chunks[0]) || Buffer.concat(chunks, size));
      letGo();
    });
    incoming.on('error', () => resolve(undefined)).on('close', letGo);
  });
}

async function send(reply: Reply | null, outgoing: ServerResponse): Promise<void> {
  if (!reply) return void outgoing.destroy();
  outgoing.sendDate = false;
  outgoing.writeHead(reply.status, reply.statusText, flatHeaders(reply.headers));
  if (reply.body.state === 'complete') return void outgoing.end(reply.body.bytes());
  if (reply.body.chunks.length === 0) outgoing.flushHeaders();
  for await (const bytes of reply.body) outgoing.write(bytes);
  // Closing softly lets the part that was written reach the agent before the connection goes.
  if (reply.body.state === 'cut') outgoing.socket?.destroySoon();
  else outgoing.end();
}
