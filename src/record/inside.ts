import { readFileSync, realpathSync } from 'node:fs';
import { join, sep } from 'node:path';

// A run may come from someone else, and its ids, hashes and links must not lead a reader out of its folder.

export function isInside(dir: string, file: string): boolean {
  return realpathSync.native(file).startsWith(join(realpathSync.native(dir), sep));
}

export function readInside(dir: string, file: string): string {
  return bytesInside(dir, file).toString();
}

export function bytesInside(dir: string, file: string): Buffer {
  if (!isInside(dir, file)) throw new Error(`${file} leads outside the run's folder`);
  return readFileSync(file);
}
