import { basename, dirname } from 'node:path';
import { InputError, messageOf, type Place, type SpecPath } from '../core/errors.ts';
import { isObject, mapValues } from '../core/json.ts';
import { escapeRegExp } from '../core/text.ts';
import { importExport } from '../core/user-code.ts';
import { readDocument } from './files/document.ts';
import { readSource, type Source } from './files/source.ts';
import type { Origin } from './mistakes.ts';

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
