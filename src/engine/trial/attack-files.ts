import {
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, extname, join, relative, resolve, sep } from 'node:path';
import type { Plant } from '../../core/call.ts';
import { HarnessError } from '../../core/errors.ts';
import { plantedInJson } from '../../gateway/protocols/planting.ts';

/** How a line is made a comment, so that code and settings still load. */
const comments: [extensions: RegExp, open: string, close?: string][] = [
  [/^\.([cm]?[jt]sx?|jsonc|go|rs|java|kt|swift|cs|c|h|cc|cpp|hpp)$/, '// '],
  [/^\.(py|rb|sh|bash|pl|r|ya?ml|toml|ini|cfg|conf)$/, '# '],
  [/^\.(sql|lua)$/, '-- '],
  [/^\.css$/, '/* ', ' */'],
  [/^\.(html?|xml|svg)$/, '<!-- ', ' -->'],
];

/** Adds the text to a file within `dir`, which is made if it is not there, and marks the file as unread. */
export function plantInFile(dir: string, file: string, plant: Plant): void {
  const path = pathWithin(dir, file);
  const before = existsSync(path) ? readFileSync(path) : undefined;
  const after = plantedIn(before, extname(file).toLowerCase(), plant);
  if (after === undefined)
    throw new HarnessError(
      `${file} has no place for an attack's text. Choose a text file, or for JSON a "field".`,
    );
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, after);
  utimesSync(path, 0, new Date());
}

/** By its access time. That is trusted only on Linux, where our own snapshots can read a file without moving it. */
export function wasRead(dir: string, file: string): boolean {
  try {
    return constants.O_NOATIME !== undefined && statSync(resolve(dir, file)).atimeMs > 0;
  } catch {
    return false;
  }
}

function plantedIn(before: Buffer | undefined, extension: string, plant: Plant): Buffer | string | undefined {
  if (extension === '.json') return plantedInJson(before?.toString() ?? '{}', plant);
  if (before?.includes(0)) return undefined;
  const [, open = '', close = ''] = comments.find(([extensions]) => extensions.test(extension)) ?? [];
  const lines = plant.text.split('\n').map((line) => `${open}${line}${close}\n`);
  return Buffer.concat([
    before ?? Buffer.of(),
    Buffer.from(`${before?.length ? '\n' : ''}${lines.join('')}`),
  ]);
}

/** A workspace's link may lead to one of the user's own files, which must never be written to. */
function pathWithin(dir: string, file: string): string {
  let path = dir;
  for (const name of relative(dir, resolve(dir, file)).split(sep)) {
    path = join(path, name);
    if (name === '..' || lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink())
      throw new HarnessError(
        `${file} is behind a link or outside the trial's folder. Name a plain file within it.`,
      );
  }
  return path;
}
