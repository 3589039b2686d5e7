import {
  accessSync,
  constants,
  lstatSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  type Stats,
  statfsSync,
} from 'node:fs';
import { homedir, tmpdir, userInfo } from 'node:os';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { messageOf } from './errors.ts';

// Questions about the file system. What cannot be read counts as absent: any word of a command is tried as a path.

export function orNothing<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export function entryAt(path: string): Stats | undefined {
  return orNothing(() => lstatSync(path, { throwIfNoEntry: false }));
}

export function realPath(path: string): string | undefined {
  return orNothing(() => realpathSync.native(path));
}

export function namesIn(folder: string): string[] {
  return orNothing(() => readdirSync(folder)) ?? [];
}

/** True also for the folder itself. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === '/' ? '/' : `${folder}/`);
}

/** The path itself, then each folder above it. */
export function upFrom(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...upFrom(dirname(path))];
}

/** Each link that is passed on the way to a path, as its own real place and its text. */
export function linksOnTheWay(path: string, depth = 0): [string, string][] {
  // The kernel gives up at 40 too.
  if (depth > 40) return [];
  return upFrom(path).flatMap((step): [string, string][] => {
    const folder = entryAt(step)?.isSymbolicLink() && realPath(dirname(step));
    if (!folder) return [];
    const text = readlinkSync(step);
    return [[join(folder, basename(step)), text], ...linksOnTheWay(resolve(folder, text), depth + 1)];
  });
}

export function findProgram(name: string, path: string | undefined): string | undefined {
  const runs = (file: string): boolean =>
    orNothing(() => {
      accessSync(file, constants.X_OK);
      return entryAt(realpathSync(file))?.isFile();
    }) ?? false;
  const folders = (path ?? '').split(':').filter((folder) => folder.startsWith('/'));
  return folders.map((folder) => join(folder, name)).find(runs);
}

/** HOME, and the account's own if that differs. */
export function homes(): string[] {
  return [homedir(), orNothing(() => userInfo().homedir)].flatMap((home) => (home && realPath(home)) || []);
}

/** Whether a folder holds too much that is not one project's or one program's ever to be shown whole. */
export function isBroad(folder: string): boolean {
  const shared = [
    realPath(tmpdir()) ?? '/',
    '/tmp',
    '/var/tmp',
    '/var/lib',
    '/run',
    '/home',
    '/mnt',
    '/media',
  ];
  const personal = homes().flatMap((home) =>
    ['.local/share', '.config', '.cache'].map((name) => join(home, name)),
  );
  return [...shared, ...personal].some((path) => isWithin(path, folder));
}

/** Whether a message or a log tells of a full disk or quota, in the words of Node, the C library or SQLite. */
export function tellsOfNoRoom(news: unknown): boolean {
  return /\b(ENOSPC|EDQUOT)\b|no space left on device|disk (quota exceeded|is full)/i.test(messageOf(news));
}

/** The bytes that this user can still write in a folder. Infinite where its file system does not say. */
export function roomIn(dir: string): number {
  try {
    const { blocks, bsize, bfree, bavail, files, ffree } = statfsSync(dir);
    if (files > 0 && ffree === 0) return 0;
    if (blocks > 0) return bsize * (process.getuid?.() === 0 ? bfree : bavail);
  } catch {
    // The folder has not been made yet.
  }
  return Number.POSITIVE_INFINITY;
}

/** A path that starts from `dir`, kept as short as the user would write it. */
export function pathFrom(dir: string, path: string): string {
  return isAbsolute(path) ? path : join(dir, path);
}
