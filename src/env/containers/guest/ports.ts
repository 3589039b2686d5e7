import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { networkInterfaces } from 'node:os';
import { type Arrival, splice } from '../protocol.ts';
import type { Handlers } from './handlers.ts';

const waiting = new Map<number, Socket>();
let arrivals = 0;

export const portHandlers: Pick<Handlers, 'listen' | 'accept' | 'dial'> = {
  async listen({ ports }, stream) {
    const servers = ports.map((port) =>
      createServer({ allowHalfOpen: true, pauseOnConnect: true }, (socket) => {
        const arrival: Arrival = { id: ++arrivals, port };
        waiting.set(
          arrival.id,
          socket.on('error', () => {}),
        );
        if (stream.writable) stream.write(`${JSON.stringify(arrival)}\n`);
      }).listen(port, '127.0.0.1'),
    );
    stream.resume().once('close', () => {
      for (const server of servers) server.close();
    });
    await Promise.all(servers.map((server) => once(server, 'listening')));
    stream.respond();
  },

  accept({ id }, stream) {
    const socket = waiting.get(id);
    if (!waiting.delete(id) || !socket) throw new Error('no such connection');
    stream.respond();
    splice(socket, stream);
  },

  /** A server may listen on either loopback address, or only on the container's own. */
  async dial({ port }, stream) {
    const own = Object.values(networkInterfaces()).flatMap(
      (list) => list?.map(({ address }) => address) ?? [],
    );
    for (const host of new Set(['127.0.0.1', ...own])) {
      const socket = connect({ port, host, allowHalfOpen: true });
      if (!(await once(socket, 'connect').catch(() => false))) continue;
      if (stream.destroyed) return void socket.destroy();
      stream.respond();
      return splice(socket, stream);
    }
    throw new Error(`nothing listens on port ${port}`);
  },
};
