import { randomInt } from 'node:crypto';
import { connect, createServer } from 'node:net';

const taken = new Set<number>();

/**
 * A free port for another program to listen on. It comes from below the range that the system hands out by
 * itself, where an outgoing connection or another trial's gateway could take it before the program does.
 */
export async function reservePort(): Promise<{ port: number; release(): void }> {
  for (;;) {
    const port = randomInt(12_000, 32_000);
    if (taken.has(port)) continue;
    taken.add(port);
    if (await isFree(port)) return { port, release: () => taken.delete(port) };
    taken.delete(port);
  }
}

export function isListening(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1');
    socket.once('connect', () => resolve(Boolean(socket.destroy()))).once('error', () => resolve(false));
  });
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const server = createServer();
    server.once('error', (error: NodeJS.ErrnoException) =>
      error.code === 'EADDRINUSE' ? resolve(false) : reject(error),
    );
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
}
