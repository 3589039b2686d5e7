import { createServer, type Server, type ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import type { Exchange, Reply } from '../core/call.ts';
import { endToEndHeaders } from '../core/headers.ts';

export type ExchangeHandler = (exchange: Exchange) => void;

/** An HTTP server that turns each request into an exchange, for the handler that is current. With none, it hangs up. */
export function exchangeServer(current: () => ExchangeHandler | undefined): Server {
  // Idle connections are never closed from this side: that races with a client's next request,
  // and the reset would look like a fault.
  const settings = { keepAliveTimeout: 0, requestTimeout: 0, maxHeaderSize: 1 << 20 };
  return createServer(settings, async (incoming, outgoing) => {
    const handler = current();
    const hungUp = new AbortController();
    outgoing.once('close', () => outgoing.writableFinished || hungUp.abort());
    const body = await buffer(incoming).catch(() => undefined);
    // A request that began in one trial must not land in the next.
    if (!body || !handler || handler !== current()) return void outgoing.destroy();
    const { method = 'GET', url: path = '/', rawHeaders } = incoming;
    handler({
      request: { method, path, headers: endToEndHeaders(rawHeaders), body },
      signal: hungUp.signal,
      respond: (reply) => send(reply, outgoing),
      hangUp: () => outgoing.destroy(),
    });
  });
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
