import { existsSync, statSync } from 'node:fs';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { InputError, messageOf, type Place, type SpecPath } from '../core/errors.ts';
import { isObject, mapValues } from '../core/json.ts';
import { escapeRegExp } from '../core/text.ts';
import { importExport } from '../core/user-code.ts';
import { readDocument } from './files/document.ts';
import { readSource, type Source } from './files/source.ts';
import type { Origin } from './mistakes.ts';

export const specNames = ['yaml', 'yml', 'json', 'ts', 'mts', 'js', 'mjs'].map(
  (extension) => `seatrial.${extension}`,
);

/** The spec's file, given it or its folder. `advice` is the next step if the folder has none. */
export function findSpec(
  location = '.',
  advice = 'Write one, name another spec as in "seatrial run my-spec.yaml", or try "seatrial demo".',
): string {
  if (!statSync(location, { throwIfNoEntry: false })?.isDirectory()) return location;
  const found = specNames.map((name) => join(location, name)).find(existsSync);
  if (found) return found;
  throw new InputError(`there is no seatrial.yaml in ${resolve(location)}. ${advice}`);
}

export interface WrittenSpec extends Origin {
  value: unknown;
}

export async function readSpec(file: string): Promise<WrittenSpec> {
  if (!/\.[cm]?[jt]s$/.test(file)) return readDocument(file);
  const source = await readSource(file);
  const value = await importExport(basename(file), dirname(file), true).catch((error: unknown) => {
    throw new InputError(`${messageOf(error)} A spec in code ends with "export default defineSpec({ … })".`, {
      file,
    });
  });
  return { value: withoutUndefined(value), placeOf: (path) => guessPlace(source, path) };
}

export function givenSpec(value: unknown): WrittenSpec {
  return { value: withoutUndefined(value), placeOf: () => ({ file: 'the spec' }) };
}

/** In code, a key set to undefined is a key left out. */
function withoutUndefined(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutUndefined);
  if (!isObject(value) || value instanceof Date || value instanceof RegExp) return value;
  return mapValues(
    Object.fromEntries(Object.entries(value).filter(([, item]) => item !== undefined)),
    withoutUndefined,
  );
}

/** Code can build a value in any way, so a place is given only for the innermost key that is written just once. */
function guessPlace(source: Source, path: SpecPath): Place {
  for (const key of path.filter((part) => typeof part === 'string').reverse()) {
    const [only, another] = source.text.matchAll(
      new RegExp(`(?<![\\w$])${escapeRegExp(key)}['"]?\\s*:`, 'g'),
    );
    if (only && !another) return source.placeAt(only.index);
  }
  return { file: source.file };
}

/** A file that goes with a spec: `seatrial.calibration.json` for `seatrial.yaml`, or for a spec given as an object. */
export function besideSpec({ file, dir }: { file: string | null; dir: string }, ending: string): string {
  const stem = file === null ? join(dir, 'seatrial') : file.slice(0, file.length - extname(file).length);
  return `${stem}.${ending}`;
}
