import { isUtf8 } from 'node:buffer';
import {
  type BigIntStats,
  chmodSync,
  closeSync,
  constants,
  lstatSync,
  openSync,
  type PathLike,
  readdirSync,
  readlinkSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { codeOf } from '../../../core/errors.ts';

export interface Entry {
  /** From the root, with `/` between its parts. */
  path: string;
  stats: BigIntStats;
}

const longestTurnMs = 5;

/**
 * Files are handled with blocking calls, which are several times quicker on small ones. Awaiting this
 * between them lets other trials' traffic through.
 */
export function pacer(): () => Promise<void> | undefined {
  let since = performance.now();
  return () => {
    if (performance.now() - since < longestTurnMs) return undefined;
    return breathe().then(() => {
      since = performance.now();
    });
  };
}

/** A way to look at a path under a root. Undefined leaves the path out. */
type PathAccess = <Result>(
  root: string,
  path: string,
  look: (file: PathLike) => Result,
) => Result | undefined;

/** For a folder that is not ours to change. */
const ifReadable: PathAccess = (root, path, look) => {
  try {
    return look(join(root, path));
  } catch (error) {
    if (codeOf(error) === 'EACCES') return undefined;
    throw error;
  }
};

/** Every folder, file and link under `root`, parents first. Links are not followed. */
export async function* walk(
  root: string,
  skip: (path: string) => boolean,
  reach = ifReadable,
): AsyncGenerator<Entry> {
  const pace = pacer();
  const statsOf = (path: string): BigIntStats | undefined =>
    unlessGone(() => reach(root, path, (file) => lstatSync(file, { bigint: true })));
  const folders = statsOf('')?.isDirectory() ? [''] : [];
  for (const folder of folders) {
    for (const name of unlessGone(() => reach(root, folder, namesIn)) ?? []) {
      const path = folder + name;
      const stats = skip(path) ? undefined : statsOf(path);
      if (stats?.isDirectory()) folders.push(`${path}/`);
      if (stats?.isDirectory() || stats?.isFile() || stats?.isSymbolicLink()) yield { path, stats };
      await pace();
    }
  }
}

/** The agent is at work while we look, so what was just listed may be gone. */
export function isGone(error: unknown): boolean {
  return ['ENOENT', 'ENOTDIR', 'EISDIR', 'EINVAL', 'ELOOP'].includes(codeOf(error) ?? '');
}

function unlessGone<Result>(look: () => Result): Result | undefined {
  try {
    return look();
  } catch (error) {
    if (isGone(error)) return undefined;
    throw error;
  }
}

/** Linux's flag for a handle that needs no right to the file. Node has no name for it. */
const O_PATH = 0o10000000;

/**
 * Looks at a path under `root` even if the agent has made it, or a folder above it, unreadable. The agent runs as our user,
 * so read permission can be added for as long as `look` takes. `look` must be synchronous.
 */
export function unlocked<Result>(root: string, path: string, look: (file: PathLike) => Result): Result {
  const file = onDisk(join(root, path));
  try {
    return look(file);
  } catch (error) {
    if (codeOf(error) !== 'EACCES') throw error;
  }
  const undo: (() => void)[] = [];
  try {
    let place = realpathSync(root);
    for (const name of ['', ...path.split('/')]) {
      place = join(place, name);
      lend(onDisk(place), undo);
    }
    return look(file);
  } catch (error) {
    if (codeOf(error) !== 'EACCES') throw error;
    throw new Error(
      `"${path || '.'}" in \${trial.dir} cannot be read, so its changes are unknown. Have the agent make it as your user. A container may need --user.`,
    );
  } finally {
    for (const step of undo.reverse()) step();
  }
}

function lend(place: PathLike, undo: (() => void)[]): void {
  const handle = held(place, undo);
  if (!handle) return;
  const stats = statSync(handle);
  const lent = stats.mode | (stats.isDirectory() ? 0o500 : 0o400);
  if (lent === stats.mode || stats.uid !== process.getuid?.()) return;
  chmodSync(handle, lent);
  undo.push(() => {
    // The agent may have set another mode since.
    if (statSync(handle, { throwIfNoEntry: false })?.mode === lent) chmodSync(handle, stats.mode);
  });
}

/** A name for this very file, which a sandboxed agent cannot turn into a link to one outside. None for a link. */
function held(place: PathLike, undo: (() => void)[]): PathLike | undefined {
  if (lstatSync(place).isSymbolicLink()) return undefined;
  if (process.platform !== 'linux') return place;
  const fd = openSync(place, O_PATH | constants.O_NOFOLLOW);
  undo.push(() => closeSync(fd));
  const handle = `/proc/self/fd/${fd}`;
  return readlinkSync(handle) === place.toString() ? handle : undefined;
}

// A name that is not UTF-8 is kept as text with a lone surrogate for each byte over 127, after Python's PEP 383.

const OFFSET = 0xdc00;
const ESCAPED = /([\udc80-\udcff])/u;

/** In order. */
function namesIn(folder: PathLike): string[] {
  const names = readdirSync(folder);
  const isLossy = names.some((name) => name.includes('\ufffd'));
  return (isLossy ? readdirSync(folder, 'buffer').map(textOf) : names).sort();
}

/** A path that holds such names, as the system spells it. */
function onDisk(path: string): PathLike {
  if (!ESCAPED.test(path)) return path;
  const parts = path.split(ESCAPED);
  return Buffer.concat(
    parts.map((part, at) => (at % 2 ? Buffer.of(part.charCodeAt(0) - OFFSET) : Buffer.from(part))),
  );
}

function textOf(name: Buffer): string {
  return isUtf8(name)
    ? name.toString()
    : String.fromCharCode(...[...name].map((byte) => (byte > 127 ? OFFSET + byte : byte)));
}
