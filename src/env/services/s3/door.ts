import { once, setMaxListeners } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { endToEndHeaders } from '../../../core/headers.ts';
import type { Relay } from './relay.ts';

/** Where other services and checks reach a slot's bucket: with no faults and no steps, but not unseen. */
export interface Door {
  url: string;
  /** Between trials there is none, and the door hangs up. */
  relay: Relay | undefined;
  close(): Promise<void>;
}

export async function openDoor(): Promise<Door> {
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const server = createServer({ keepAliveTimeout: 0 }, async (incoming, outgoing) => {
    const { relay } = door;
    const { method = 'GET', url: path = '/', rawHeaders } = incoming;
    try {
      const body = await buffer(incoming);
      if (!relay || relay !== door.relay) return void outgoing.destroy();
      const reply = await relay({ method, path, headers: endToEndHeaders(rawHeaders), body }, closing.signal);
      outgoing.writeHead(reply.status, reply.headers.flat());
      await pipeline(reply.body, outgoing);
    } catch {
      outgoing.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const door: Door = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    relay: undefined,
    async close() {
      closing.abort();
      server.close().closeAllConnections();
    },
  };
  return door;
}
