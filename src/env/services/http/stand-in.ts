import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import type { HttpRequest, Reply } from '../../../core/call.ts';
import { messageOf } from '../../../core/errors.ts';
import { httpServer, readExchange } from '../../../gateway/http-exchange.ts';
import { jsonReply } from '../../../gateway/protocols/content.ts';
import { readHttp } from '../../../gateway/protocols/operations.ts';
import type { Server } from './servers.ts';

/** A stand-in does not know what the real service would say. The message gives the cause and the next step. */
export class Unanswerable extends Error {}

export const takeItOver = 'Take the operation over in the service\'s "module".';

/**
 * Serves a stand-in on a real port. A request that it cannot answer gets a 501, and makes the trial errored: what the
 * agent does next is no evidence either way.
 */
export async function serveStandIn(
  answer: (request: HttpRequest) => Reply | Promise<Reply>,
): Promise<Server> {
  let firstGap: string | undefined;

  async function replyTo(request: HttpRequest): Promise<Reply> {
    try {
      return await answer(request);
    } catch (error) {
      const { kind, name } = readHttp(request);
      const cause = error instanceof Unanswerable ? error.message : `it broke: ${messageOf(error)}`;
      const gap = `is a stand-in, and cannot answer ${name}: ${cause}`;
      if (kind !== 'session') firstGap ??= gap;
      return jsonReply(501, { error: { message: `This service ${gap}` } });
    }
  }

  const server = httpServer(async (incoming, outgoing) => {
    const exchange = await readExchange(incoming, outgoing);
    await exchange?.respond(await replyTo(exchange.request)).catch((error: unknown) => {
      firstGap ??= `is a stand-in, and could not send a reply: ${messageOf(error)}`;
      exchange.hangUp();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    upstream: { keepHost: true },
    death: async () => firstGap,
    stop: async () => void server.close().closeAllConnections(),
  };
}

/** A request's path, and its query without the "?". */
export function splitPath(path: string): [pathname: string, query: string] {
  const at = path.indexOf('?');
  return at < 0 ? [path, ''] : [path.slice(0, at), path.slice(at + 1)];
}
