import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Stamp, stampOf, untouched } from '../env/services/file-content.ts';

/** Gives a function that names those of these files, by path from `dir`, that no longer have these hashes. */
export function fileWatch(hashes: Readonly<Record<string, string>>, dir: string): () => string[] {
  const stamps = new Map<string, Stamp>();
  const isSame = (name: string): boolean => {
    const file = resolve(dir, name);
    const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
    if (!stats) return false;
    const stamp = stampOf(stats);
    if (untouched(stamps.get(name), stamp)) return true;
    if (createHash('sha256').update(readFileSync(file)).digest('hex') !== hashes[name]) return false;
    stamps.set(name, stamp);
    return true;
  };
  return () => Object.keys(hashes).filter((name) => !isSame(name));
}
