import { readdir, readFile, stat } from 'node:fs/promises';
import { join, resolve, sep } from 'node:path';
import { getMimeType } from 'hono/utils/mime';
import { HarnessError } from '../../../core/errors.ts';
import type { Json } from '../../../core/json.ts';
import { contentOf } from '../content.ts';

/** An object that a trial starts with. */
export interface Seed {
  bytes: Buffer;
  type: string;
  content: Json;
}

/** By key. */
export type Seeds = ReadonlyMap<string, Seed>;

/** Gives the objects in a folder, whose keys are their paths in it. Each folder is read once. */
export function fixtureReader(specDir: string): (folder: string) => Promise<Seeds> {
  const known = new Map<string, Promise<Seeds>>();
  return (folder) => {
    const seeds = known.get(folder) ?? read(folder, resolve(specDir, folder));
    known.set(folder, seeds);
    return seeds;
  };
}

async function read(folder: string, dir: string): Promise<Seeds> {
  if (!(await stat(dir).catch(() => undefined))?.isDirectory())
    throw new HarnessError(
      `the fixture "${folder}" is not a folder. Give a folder whose files are the objects.`,
    );
  const seeds = new Map<string, Seed>();
  for (const path of (await readdir(dir, { recursive: true })).sort()) {
    if (!(await stat(join(dir, path))).isFile()) continue;
    const bytes = await readFile(join(dir, path));
    const type = getMimeType(path) ?? 'application/octet-stream';
    seeds.set(path.replaceAll(sep, '/'), { bytes, type, content: contentOf(bytes) });
  }
  return seeds;
}
