import { existsSync, realpathSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isWithin } from '../../../core/paths.ts';

/** Whether a file or folder of this name holds keys or runs. `.env.example` and the like hold neither. */
export function hasWithheldName(path: string): boolean {
  const name = basename(path);
  return (
    name === '.seatrial' || (/^\.env(\.|$)/.test(name) && !/\.(example|sample|template|dist)$/.test(name))
  );
}

/** Tests an absolute path, with no link among its folders, for what no workspace may hold. */
export function withholding(hidden: readonly string[]): (path: string) => boolean {
  const paths = hidden.flatMap((path) => (existsSync(path) ? [path, realpathSync(path)] : [path]));
  return (path) =>
    hasWithheldName(path) ||
    paths.some((other) => isWithin(path, other)) ||
    (existsSync(join(path, 'trials.jsonl')) && existsSync(join(path, 'run.json')));
}
