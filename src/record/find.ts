import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isRunFolder } from './reader.ts';

/** Deep enough for a download of many artifacts, each of which holds a project with its `.seatrial/runs`. */
const DEEPEST = 6;
const SKIPPED = new Set(['node_modules', '.git', '.venv']);

/** The run at `path`, or else those in folders under it, whatever their names, and the archives that it passed over. */
export function runsUnder(path: string, depth = 0): { runs: string[]; archives: string[] } {
  if (isRunFolder(path)) return { runs: [path], archives: [] };
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory())
    return { runs: [], archives: /\.(zip|tgz|tar(\.gz)?)$/i.test(path) ? [path] : [] };
  const names = depth < DEEPEST ? readdirSync(path).filter((name) => !SKIPPED.has(name)) : [];
  const found = names.sort().map((name) => runsUnder(join(path, name), depth + 1));
  return { runs: found.flatMap(({ runs }) => runs), archives: found.flatMap(({ archives }) => archives) };
}
