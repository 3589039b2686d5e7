// How Seatrial talks to the guest, its own program inside a container. They speak HTTP/2 on the guest's standard input
// and output, which an engine carries wherever it runs. Each request is a stream: its arguments, then any bytes.

import { once } from 'node:events';
import { constants, type Http2Stream } from 'node:http2';
import type { Socket } from 'node:net';
import type { Change, State } from '../../core/change.ts';
import type { Json } from '../../core/json.ts';
import type { FileEntry } from '../environment.ts';
import type { ChildOptions, Exit } from '../sandbox/child.ts';

/** Where the run's volume is mounted, read-only. */
export const runtimeDir = '/.seatrial';

/** Not watched where the working directory is `/`. */
export const systemFolders = /^(bin|boot|dev|lib(32|64|x32)?|proc|run|sbin|sys|usr|var)(\/|$)/;

/** By name: the arguments, and the reply. `bytes` is a reply that is read as a stream. */
export interface Requests {
  /** Says who runs the programs and where. It gives that user's home, and the limits that the kernel holds. */
  setUp: [{ user: string; dir: string }, { home: string; limited: { memory: boolean; cpus: boolean } }];
  /** The request's bytes are the standard input. The reply has a line of JSON for each `ProgramEvent`. */
  exec: [GuestLaunch, 'bytes'];
  kill: [{ id: number }, null];
  send: [{ id: number; message: Json }, null];
  /** Kills every process that does not belong to a program that still runs. Gives their number. */
  sweep: [null, number];

  /** The reply has a line of JSON for each `Arrival`. The ports close with the stream. */
  listen: [{ ports: readonly number[] }, 'bytes'];
  accept: [{ id: number }, 'bytes'];
  dial: [{ port: number }, 'bytes'];

  stat: [{ path: string }, Omit<FileEntry, 'content' | 'list'> | null];
  list: [{ path: string }, string[]];
  read: [{ path: string }, 'bytes'];
  write: [{ path: string }, null];
  remove: [{ path: string }, null];
  /** Removes whatever is at the path, or in its way. */
  makeRoom: [{ path: string }, null];
  put: [Placed, null];
  /** Makes `to` a copy of a folder of the volume. What is `linked` stays in the volume. */
  mirror: [{ from: string; to: string; linked: string[] }, null];

  /** Starts to watch the working directory. With `read`, it gives the content of each file. */
  watch: [{ ignore: readonly string[]; except: string[]; read: boolean }, State];
  /** `before` is `unread` for a file whose content `watch` did not read. */
  changes: [null, Change[]];
  /** What is watched, by paths from the working directory. Parents come first. */
  entries: [null, Placed[]];
}

export const unread = { unread: true };

export interface GuestLaunch extends ChildOptions {
  id: number;
  program: string;
  args: readonly string[];
  cwd: string;
  env: Readonly<Record<string, string>>;
  terminal?: boolean;
  ipc?: boolean;
  /** What it leaves running is not waited for, and goes on until `sweep` or the container's end. */
  detaches?: boolean;
}

export type ProgramEvent =
  | { type: 'stdout' | 'stderr'; base64: string }
  | { type: 'message'; message: Json }
  | { type: 'exited' | 'ended'; exit: Exit; overLimit?: string };

export interface Arrival {
  id: number;
  port: number;
}

/** A folder, a link, or a file whose content follows. */
export interface Placed {
  path: string;
  type: 'file' | 'directory' | 'symlink';
  mode: number;
  mtimeMs: number;
  target?: string;
}

/** In megabytes. Node's default of 10 would refuse a stream while a large file is on its way. */
export const maxSessionMemory = 1024;

/** Arguments may be longer than a header can be, so they go first in the body, after their length. */
export function encodeArguments(value: unknown): Buffer {
  const text = Buffer.from(JSON.stringify(value));
  const length = Buffer.alloc(4);
  length.writeUInt32BE(text.length);
  return Buffer.concat([length, text]);
}

export async function readArguments(stream: Http2Stream): Promise<unknown> {
  const take = async (size: number): Promise<Buffer> => {
    for (;;) {
      const bytes: Buffer | null = stream.read(size);
      if (bytes) return bytes;
      await once(stream, 'readable');
    }
  };
  return JSON.parse((await take((await take(4)).readUInt32BE())).toString());
}

/** Joins a connection to a stream. An end stays an end, and a reset stays a reset. */
export function splice(socket: Socket, stream: Http2Stream): void {
  socket.allowHalfOpen = true;
  socket.setNoDelay().pipe(stream).pipe(socket);
  socket.on('error', () => stream.destroy(new Error('the connection was reset')));
  stream.on('error', () => {});
  stream.once('close', () => {
    if (stream.rstCode === constants.NGHTTP2_NO_ERROR) socket.destroySoon();
    else if (socket.writableEnded) socket.destroy();
    else if (!socket.destroyed) socket.resetAndDestroy();
  });
}
