import { constants, lstatSync, mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { cp, lstat, readdir, readFile, realpath, rm, stat } from 'node:fs/promises';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { codeOf, HarnessError } from '../../core/errors.ts';
import { entryAt, isWithin } from '../../core/paths.ts';
import type { FileEntry, Files } from '../environment.ts';

/** The files of a trial whose `${trial.dir}` is a folder of this machine. */
export function hostFiles(dir: string): Files {
  return {
    read: (path) => read(path, dir),
    write: async (path, source) =>
      'content' in source ? writeContent(path, source.content, dir) : writeCopy(path, source.copyOf, dir),
    async remove(path) {
      refuseLinks(path, dir);
      await rm(path, { force: true });
    },
  };
}

async function read(path: string, dir: string): Promise<FileEntry | undefined> {
  const real = await realpath(path).catch((error: unknown) => {
    // A folder that we may not read could hold the file.
    if (codeOf(error) === 'EACCES') throw error;
  });
  if (!real && !entryAt(path)) return undefined;
  const stats = real ? await stat(real) : undefined;
  return {
    type: !stats ? 'broken-link' : stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'other',
    mode: (stats?.mode ?? 0) & 0o777,
    leadsOutside: !!real && isWithin(path, dir) && !isWithin(real, dir),
    // The access time is trusted only on Linux, where our own snapshots can read a file without changing it.
    wasRead: constants.O_NOATIME !== undefined && (stats?.atimeMs ?? 0) > 0,
    content: () => readFile(real ?? path),
    list: () => readdir(path, { recursive: true }),
  };
}

function refuseLinks(path: string, dir: string): void {
  const file = relative(dir, path);
  let step = dir;
  for (const name of file.split(sep)) {
    step = join(step, name);
    if (name === '..' || lstatSync(step, { throwIfNoEntry: false })?.isSymbolicLink())
      throw new HarnessError(
        `${file} is behind a link or outside the trial's folder. Name a plain file within it.`,
      );
  }
}

function writeContent(path: string, content: Buffer | string, dir: string): void {
  refuseLinks(path, dir);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  utimesSync(path, 0, new Date());
}

async function writeCopy(path: string, source: string, dir: string): Promise<void> {
  await makeRoom(path, dir);
  await cp(source, path, { recursive: true, dereference: true });
}

/** Removes what is at a path within `dir`, and whatever is on the way there and is not a folder. */
export async function makeRoom(path: string, dir: string): Promise<void> {
  for (const folder of foldersDownTo(dirname(path), dir)) {
    const entry = await lstat(folder).catch(() => undefined);
    if (entry && !entry.isDirectory()) await rm(folder);
  }
  // Whatever the agent left there, a link included, must not take the place of the copy.
  if (resolve(path) !== resolve(dir)) await rm(path, { recursive: true, force: true });
}

function foldersDownTo(folder: string, top: string): string[] {
  return folder.length > top.length ? [...foldersDownTo(dirname(folder), top), folder] : [];
}
