// Runs for a moment in a new network namespace. It listens on the ports that it is given and hands each listener to
// the harness, where the socket goes on belonging to this namespace.
import { once } from 'node:events';
import { createServer } from 'node:net';

// Keeps the process, and so the namespace's name in /proc, until the harness has a hold of its own.
process.on('message', () => {}).on('disconnect', () => process.exit());

for (const port of process.argv.slice(2).map(Number)) {
  const server = createServer().listen(port, '127.0.0.1');
  await once(server, 'listening');
  process.send?.({ port, pid: process.pid }, server);
}
