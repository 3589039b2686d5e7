import { buffer } from 'node:stream/consumers';
import { isDeepStrictEqual } from 'node:util';
import type { State } from '../../core/change.ts';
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
