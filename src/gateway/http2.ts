import type { ServerHttp2Stream } from 'node:http2';
import type { Socket } from 'node:net';
import type { Reply } from '../core/call.ts';
import { endToEndHeaders, header } from '../core/headers.ts';
import type { HeaderList } from '../core/step.ts';
import { bodyOf, type HttpExchange, sizeLimit, tooLarge } from './http-exchange.ts';

/** How a client starts that knows the server to speak HTTP/2 (RFC 9113, 3.4). No request of HTTP/1 starts so. */
export const http2Preface = 'PRI ';

/** Whether a client opens with HTTP/2. Its first bytes are left to be read again. */
export function opensWithHttp2(socket: Socket): Promise<boolean> {
  return new Promise((resolve) => {
    const onEnd = (): void => void socket.destroy();
    socket.once('end', onEnd).once('data', (bytes: Buffer) => {
      socket.off('end', onEnd).pause().unshift(bytes);
      resolve(bytes.toString('latin1', 0, http2Preface.length) === http2Preface);
    });
  });
}

/** Reads a connection as HTTP/2, which is all that the JavaScript client of Bedrock speaks by default. */
export async function serveHttp2(
  socket: Socket,
  take: (exchange: HttpExchange) => void,
  onOversized?: () => void,
): Promise<void> {
  const { createServer } = await import('node:http2');
  if (socket.destroyed) return;
  // Only Node's own TLS server clears this mark after a handshake, and a session would wait for that.
  Object.assign(socket, { secureConnecting: false });
  const server = createServer();
  const read = async (stream: ServerHttp2Stream, raw: string[]): Promise<void> => {
    const hungUp = new AbortController();
    let answered = false;
    stream.on('error', () => {}).once('close', () => answered || hungUp.abort());
    const all = endToEndHeaders(raw);
    // Its trailers and two-way streams are not carried.
    if (header(all, 'content-type')?.startsWith('application/grpc'))
      return void stream.destroy(new Error('gRPC'));
    const body = await bodyOf(stream, server, (done) => {
      onOversized?.();
      stream.respond({ ':status': tooLarge });
      stream.end(`${sizeLimit}\n`, done);
    });
    if (!body || stream.aborted) return reset(stream);
    const headers = all.filter(([name]) => !name.startsWith(':') && name !== 'host');
    const host = header(all, ':authority') ?? header(all, 'host') ?? '';
    take({
      request: {
        method: header(all, ':method') ?? 'GET',
        path: header(all, ':path') ?? '/',
        headers: [['host', host], ...headers],
        body,
      },
      webSocket: false,
      http2: true,
      socket,
      signal: hungUp.signal,
      async respond(reply) {
        answered = reply !== null && (await send(reply, stream));
        if (answered) stream.end();
        else reset(stream);
      },
      hangUp: () => reset(stream),
    });
  };
  server.on('stream', (stream: ServerHttp2Stream, _headers: unknown, _flags: number, raw: string[]) => {
    read(stream, raw).catch(() => reset(stream));
  });
  server.on('session', (session) => socket.once('close', () => session.destroy()));
  server.emit('connection', socket);
}

/** Sends all but the end of a reply. False if it broke off, or the client has gone. */
async function send({ status, headers, body }: Reply, stream: ServerHttp2Stream): Promise<boolean> {
  if (stream.closed || stream.destroyed) return false;
  stream.respond({ ...byName(headers), ':status': status });
  let written: Promise<unknown> | undefined;
  // The reply to a HEAD, or a 204, has ended with its headers.
  if (stream.writableEnded) return true;
  for await (const bytes of body) written = new Promise((resolve) => stream.write(bytes, resolve));
  // A reset drops what is still queued, and the part before a cut must reach the agent.
  if (body.state === 'cut') await written;
  return body.state === 'complete' && !stream.destroyed;
}

/** RFC 9113, 7. It is the one code on which AWS's client tries again, as it does on a lost connection. */
const refusedStream = 7;

function reset(stream: ServerHttp2Stream): void {
  // `close` would first end a body as if it were whole.
  if (stream.headersSent) stream.destroy(new Error('the reply broke off'));
  else stream.close(refusedStream);
}

/** HTTP/2 forbids the headers that are about a connection, and Node a second value for most others. */
function byName(headers: HeaderList): Record<string, string | string[]> {
  const values = new Map<string, string[]>();
  for (const [name, value] of endToEndHeaders(headers.flat()))
    values.set(name.toLowerCase(), [...(values.get(name.toLowerCase()) ?? []), value]);
  return Object.fromEntries(
    [...values].map(([name, list]) => [name, name === 'set-cookie' ? list : [...new Set(list)].join(', ')]),
  );
}
