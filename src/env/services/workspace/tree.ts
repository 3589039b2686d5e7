import { type BigIntStats, lstatSync, type PathLike } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { codeOf } from '../../../core/errors.ts';
import { namesIn } from './names.ts';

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
type Reach = <Result>(root: string, path: string, look: (file: PathLike) => Result) => Result | undefined;

/** For a folder that is not ours to change. */
const ifReadable: Reach = (root, path, look) => {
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
