// The guest: Seatrial's own program inside a container. It brings its own Node, so it needs nothing of the image. It
// ends when its standard input does, however the harness ended. As the first process, it takes the container with it.

import { createServer, type ServerHttp2Stream } from 'node:http2';
import { Duplex } from 'node:stream';
import { messageOf } from '../../../core/errors.ts';
import { maxSessionMemory, readArguments } from '../protocol.ts';
import { fileHandlers } from './files.ts';
import type { Handlers } from './handlers.ts';
import { portHandlers } from './ports.ts';
import { programHandlers } from './programs.ts';
import { setUp } from './settings.ts';

const handlers: Handlers = { setUp, ...programHandlers, ...portHandlers, ...fileHandlers };

async function answer(stream: ServerHttp2Stream, name: keyof Handlers): Promise<void> {
  const reply = (status: number, value: unknown): void => {
    if (stream.destroyed || stream.headersSent) return;
    stream.respond({ ':status': status });
    stream.resume().end(JSON.stringify(value ?? null));
  };
  try {
    reply(200, await handlers[name]((await readArguments(stream)) as never, stream));
  } catch (error) {
    reply(500, messageOf(error));
  }
}

// An agent's `kill` must not end the guest, or open its inspector.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGUSR1']) process.on(signal, () => {});
process.stdin.on('end', () => process.exit());
process.stdout.on('error', () => process.exit());

createServer({ maxSessionMemory })
  .on('stream', (stream, headers) => {
    stream.on('error', () => {});
    void answer(stream, String(headers[':path']).slice(1) as keyof Handlers);
  })
  .emit('connection', Duplex.from({ readable: process.stdin, writable: process.stdout }));
