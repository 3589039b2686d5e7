// The worker behind each BlockingConnection.
import { workerData } from 'node:worker_threads';
import type { Question, RelayData } from './blocking-connection.ts';
import { Connection } from './connection.ts';

const { channel, answered } = workerData as RelayData;
const connections = new Map<number, Connection>();

channel.on('message', async ({ connection: id, port, message }: Question) => {
  if (!message) {
    connections.get(id)?.close();
    connections.delete(id);
    return;
  }
  const connection = connections.get(id) ?? new Connection(port);
  connections.set(id, connection);
  channel.postMessage(await connection.ask(message));
  Atomics.store(answered, 0, 1);
  Atomics.notify(answered, 0);
});
