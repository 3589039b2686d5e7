import { createWriteStream, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join, posix, relative, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { isDeepStrictEqual } from 'node:util';
import type { State } from '../../core/change.ts';
import { isWithin } from '../../core/paths.ts';
import type { Files, WatchedFiles } from '../environment.ts';
import { itemsOf } from './copies.ts';
import type { Guest } from './guest.ts';
import { type Requests, unread } from './protocol.ts';

/** The files of a container. Any absolute path is the trial's own. */
export function guestFiles(connect: () => Promise<Guest>): Files {
  return {
    async read(path) {
      const guest = await connect();
      const entry = await guest.ask('stat', { path });
      if (!entry) return undefined;
      return {
        ...entry,
        content: async () => buffer(await guest.open('read', { path }, Buffer.of())),
        list: () => guest.ask('list', { path }),
      };
    },
    async write(path, source) {
      const guest = await connect();
      if ('content' in source) return void (await guest.ask('write', { path }, Buffer.from(source.content)));
      const items = [...itemsOf(source.copyOf, path, { follow: true })];
      if (items.length === 0) throw new Error(`there is no ${source.copyOf} to copy`);
      await guest.ask('makeRoom', { path });
      await guest.put(items);
    },
    remove: async (path) => void (await (await connect()).ask('remove', { path })),
  };
}

/** Watches a container's working directory. With the state that an earlier trial began in, only changed files are read. */
export async function watchFiles(
  guest: Guest,
  options: Omit<Requests['watch'][0], 'read'>,
  known: State | undefined,
): Promise<WatchedFiles> {
  const read = await guest.ask('watch', { ...options, read: !known });
  const first = known ?? read;
  return {
    state: () => first,
    changes: async () =>
      (await guest.ask('changes', null)).flatMap((change) => {
        if (change.type !== 'file' || !isDeepStrictEqual(change.before, unread)) return change;
        const before = Object.hasOwn(first, change.target) ? (first[change.target] ?? null) : null;
        return isDeepStrictEqual(before, change.after) ? [] : { ...change, before };
      }),
  };
}

/** Writes only into folders that it has made itself, so no name or link from the container leads anywhere else. */
export async function copyOut(guest: Guest, dir: string, folder: string): Promise<void> {
  const made = new Set([folder]);
  for (const { path, type, mode, target = '' } of await guest.ask('entries', null)) {
    const local = join(folder, path);
    if (!made.has(dirname(local))) continue;
    if (type === 'directory') {
      mkdirSync(local);
      made.add(local);
    } else if (type === 'symlink') {
      // Any other would lead to a file of this machine.
      const end = resolve(dirname(join(dir, path)), target);
      if (isWithin(end, dir)) symlinkSync(join(folder, relative(dir, end)), local);
    } else {
      const content = await guest.open('read', { path: join(dir, path) }, Buffer.of());
      await pipeline(content, createWriteStream(local, { flags: 'wx', mode: (mode & 0o755) | 0o600 }));
    }
  }
}

/** Copies a file or folder to the same path in another container. A link becomes what it leads to in the first. */
export async function copyBetween(from: Files, to: Guest, top: string): Promise<void> {
  const root = await from.read(top);
  const inside = root?.type === 'folder' ? await root.list() : [];
  for (const path of [top, ...inside.map((name) => posix.join(top, name))]) {
    const entry = await from.read(path);
    if (entry?.type !== 'file' && entry?.type !== 'folder') continue;
    const [type, content] =
      entry.type === 'file' ? (['file', await entry.content()] as const) : (['directory', ''] as const);
    await to.put([{ path, type, content, mode: entry.mode, mtimeMs: Date.now() }]);
  }
}
