import { once } from 'node:events';
import {
  chmodSync,
  cpSync,
  createReadStream,
  createWriteStream,
  readdirSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  utimesSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { entryAt, isWithin } from '../../../core/paths.ts';
import { hostFiles, makeRoom } from '../../sandbox/host-files.ts';
import { stampOf } from '../../services/file-content.ts';
import { type Files, ignoredBy, Tracker } from '../../services/workspace/tracker.ts';
import { walk } from '../../services/workspace/tree.ts';
import { type Placed, runtimeDir, systemFolders, unread } from '../protocol.ts';
import type { Handlers } from './handlers.ts';
import { giveToUser, makeFolder, settings } from './settings.ts';

type Name =
  | 'stat'
  | 'list'
  | 'read'
  | 'write'
  | 'remove'
  | 'makeRoom'
  | 'put'
  | 'mirror'
  | 'watch'
  | 'changes'
  | 'entries';

let tracker: Tracker | undefined;
let skip = (_path: string): boolean => false;
const mirrored = new Set<string>();

/** The whole container is the trial's, so a file may be written anywhere in it. */
const topOf = (path: string): string => (isWithin(path, settings.dir) ? settings.dir : dirname(path));

export const fileHandlers: Pick<Handlers, Name> = {
  stat: async ({ path }) => (await hostFiles(settings.dir).read(path)) ?? null,

  list: ({ path }) => readdirSync(path, { recursive: true, encoding: 'utf8' }),

  async read({ path }, stream) {
    const file = createReadStream(path);
    await once(file, 'open');
    stream.resume().respond();
    await pipeline(file, stream);
  },

  async write({ path }, stream) {
    const chunks: Buffer[] = [];
    await once(stream.on('data', (chunk: Buffer) => chunks.push(chunk)).resume(), 'end');
    const content = Buffer.concat(chunks);
    if (!isWithin(path, settings.dir)) makeFolder(dirname(path));
    await hostFiles(topOf(path)).write(path, { content });
    giveToUser(path);
  },

  remove: ({ path }) => hostFiles(topOf(path)).remove(path),

  makeRoom: ({ path }) => makeRoom(path, topOf(path)),

  async put({ path, type, mode, mtimeMs, target = '' }, stream) {
    if (type === 'directory') return makeFolder(path);
    makeFolder(dirname(path));
    rmSync(path, { recursive: true, force: true });
    if (type === 'symlink') symlinkSync(target, path);
    else {
      await once(stream.pipe(createWriteStream(path)), 'close');
      chmodSync(path, mode);
      utimesSync(path, new Date(), new Date(mtimeMs));
    }
    giveToUser(path);
  },

  mirror({ from, to, linked }) {
    if (entryAt(to) && !mirrored.has(to)) throw new Error(`the image has a ${to} of its own`);
    mirrored.add(to);
    rmSync(to, { recursive: true, force: true });
    makeFolder(dirname(to));
    const copy = (name: string): void => {
      const [source, target] = [join(from, name), join(to, name)];
      if (linked.includes(name)) symlinkSync(source, target);
      else if (!entryAt(source)?.isDirectory()) cpSync(source, target, { verbatimSymlinks: true });
      else {
        makeFolder(target);
        for (const child of readdirSync(source)) copy(join(name, child));
      }
      giveToUser(target);
    };
    copy('');
  },

  async watch({ ignore, except, read }) {
    const { dir } = settings;
    const ignored = ignoredBy(ignore);
    skip = (path) =>
      ignored(path) ||
      [runtimeDir, ...except].includes(join(dir, path)) ||
      (dir === '/' && systemFolders.test(path));
    const files: Files = new Map();
    if (!read)
      for await (const { path, stats } of walk(dir, skip))
        if (!stats.isDirectory()) files.set(path, { content: unread, stamp: stampOf(stats) });
    tracker = new Tracker(dir, skip, files);
    if (!read) return {};
    await tracker.changes();
    return tracker.state();
  },

  changes: async () => (await tracker?.changes()) ?? [],

  async entries() {
    const found: Placed[] = [];
    for await (const { path, stats } of walk(settings.dir, skip)) {
      const type = stats.isDirectory() ? 'directory' : stats.isFile() ? 'file' : 'symlink';
      const target = type === 'symlink' ? readlinkSync(join(settings.dir, path)) : undefined;
      found.push({ path, type, target, mode: Number(stats.mode), mtimeMs: Number(stats.mtimeMs) });
    }
    return found;
  },
};
