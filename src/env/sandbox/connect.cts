// Runs in a sandbox's network. For each port that the harness names, it connects and hands the connection over.
const { connect } = process.getBuiltinModule('node:net');

function dial(id: number, port: number, [host, ...others]: string[]): void {
  const socket = connect({ port, host });
  socket.once('connect', () => process.send?.({ id }, socket));
  socket.once('error', () => (others.length > 0 ? dial(id, port, others) : process.send?.({ id })));
}

// A server that listens on "localhost" may have taken either address.
process
  .on('message', ({ id, port }: { id: number; port: number }) => dial(id, port, ['127.0.0.1', '::1']))
  .on('disconnect', () => process.exit());
