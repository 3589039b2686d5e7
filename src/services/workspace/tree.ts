import { type BigIntStats, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { codeOf } from '../../core/errors.ts';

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

/** Every folder, file and link under `root`, parents first. Links are not followed. */
export async function* walk(root: string, skip: (path: string) => boolean): AsyncGenerator<Entry> {
  const pace = pacer();
  const folders = statsOf(root)?.isDirectory() ? [''] : [];
  for (const folder of folders) {
    for (const name of unlessGone(() => readdirSync(join(root, folder)).sort()) ?? []) {
      const path = folder + name;
      const stats = skip(path) ? undefined : statsOf(join(root, path));
      if (stats?.isDirectory()) folders.push(`${path}/`);
      if (stats?.isDirectory() || stats?.isFile() || stats?.isSymbolicLink()) yield { path, stats };
      await pace();
    }
  }
}

/** The agent is at work while we look, so what was just listed may be gone, or shut to us. */
export function isGone(error: unknown): boolean {
  return ['ENOENT', 'ENOTDIR', 'EISDIR', 'EINVAL', 'ELOOP', 'EACCES'].includes(codeOf(error) ?? '');
}

function statsOf(path: string): BigIntStats | undefined {
  return unlessGone(() => lstatSync(path, { bigint: true }));
}

function unlessGone<Result>(look: () => Result): Result | undefined {
  try {
    return look();
  } catch (error) {
    if (isGone(error)) return undefined;
    throw error;
  }
}
