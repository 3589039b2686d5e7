// Runs for a moment in a new network namespace. It listens on the ports that it is given and hands each listener to
// the harness, where the socket goes on belonging to this namespace. Every slot starts one, and CommonJS starts sooner.
const { createServer } = process.getBuiltinModule('node:net');

// Keeps the process, and so the namespace's name in /proc, until the harness has a hold of its own.
process.on('message', () => {}).on('disconnect', () => process.exit());

for (const port of process.argv.slice(2).map(Number)) {
  const server = createServer().listen(port, '127.0.0.1', () =>
    process.send?.({ port, pid: process.pid }, server),
  );
}
