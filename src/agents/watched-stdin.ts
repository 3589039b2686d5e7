import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';

/** The longest path that a Unix socket may have on macOS. Linux allows four more bytes. */
const longestSocketPath = 103;

/** A program's standard input, of the kind that Node would give it, which can tell afterwards whether it was read. */
export interface WatchedStdin {
  /** For the program. We keep it open too, so what the program leaves unread is still there. */
  socket: Socket;
  /** Call it once the program has ended. It closes the socket. */
  wasRead(): Promise<boolean>;
}

let opened = 0;

/** Undefined if the path of `dir`, in which a socket stands for a moment, is too long for one. */
export async function watchedStdin(text: string, dir: string): Promise<WatchedStdin | undefined> {
  const path = join(dir, `in${process.pid.toString(36)}-${(++opened).toString(36)}`);
  if (Buffer.byteLength(path) > longestSocketPath) return undefined;
  const server = createServer({ pauseOnConnect: true, allowHalfOpen: true }).listen(path);
  await once(server, 'listening');
  const writer = connect(path);
  const [[socket]] = await Promise.all([once(server, 'connection'), once(writer, 'connect')]).finally(() =>
    server.close(),
  );
  const sent = Buffer.from(text);
  // A program need not read its input.
  writer.on('error', () => {}).end(sent);
  return {
    socket,
    async wasRead() {
      // First, since the program's start made the socket blocking, and a read must not wait for the rest of a long text.
      writer.destroy();
      const left = await buffer(socket).catch(() => Buffer.of());
      socket.destroy();
      return left.length === 0 || !left.equals(sent.subarray(0, left.length));
    },
  };
}
