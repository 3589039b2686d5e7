import { type IncomingMessage, request, type ServerResponse } from 'node:http';
import { connect, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { endToEndHeaders, withoutHeaders } from '../../core/headers.ts';
import type { Target } from './hosts.ts';

/** Joins a connection to its target, unread. `onOpen` is called before the first byte, `onFail` in its place. */
export function tunnel(
  client: Socket,
  target: Target,
  onOpen: () => void,
  onFail: (error: Error) => void,
): void {
  const server = connect({ ...target, noDelay: true, allowHalfOpen: true });
  client.once('close', () => server.destroy());
  server.once('error', onFail).once('connect', () => {
    server.off('error', onFail).on('error', () => client.destroy());
    onOpen();
    client.pipe(server).pipe(client);
  });
}

/** Passes on one request that a client sent to its proxy with the whole URL in it. */
export async function relay(url: URL, incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
  const send = url.protocol === 'https:' ? (await import('node:https')).request : request;
  const headers = withoutHeaders(endToEndHeaders(incoming.rawHeaders), ['proxy-authorization']);
  if (incoming.headers['transfer-encoding']) headers.push(['transfer-encoding', 'chunked']);
  const onward = send(url, { method: incoming.method, headers: headers.flat(), agent: false }, (reply) => {
    outgoing.sendDate = false;
    outgoing.writeHead(
      reply.statusCode ?? 502,
      reply.statusMessage,
      endToEndHeaders(reply.rawHeaders).flat(),
    );
    outgoing.flushHeaders();
    pipeline(reply, outgoing, () => {});
  });
  // A host that is down drops the connection, as it would with no proxy.
  onward.on('error', () => outgoing.destroy());
  outgoing.once('close', () => onward.destroy());
  incoming.pipe(onward);
}
