import { existsSync, statSync } from 'node:fs';
import { InputError, type Place, type SpecPath } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { readText } from '../../files/text.ts';

/** A user's file as text, with no byte-order mark and every line ending in \n. */
export interface Source {
  file: string;
  text: string;
  placeAt(offset: number): Required<Place>;
}

export async function readSource(file: string): Promise<Source> {
  if (existsSync(file)) refuseLargeFile(file, statSync(file).size);
  const source = sourceOf(file, tidied(await readText(file)));
  if (source.text.trim()) return source;
  throw new InputError('the file is empty. Fill it in, or check that it was saved.', { file });
}

export function tidied(decoded: string): string {
  // Joining files leaves a byte-order mark at each seam.
  const text = decoded.replace(/\r*\n|\r/g, '\n').replace(/^\uFEFF+/gm, '');
  return withoutFence(text);
}

/** Text copied from a chat or a README comes with its Markdown fence. Blanking it keeps the line numbers. */
function withoutFence(text: string): string {
  return /^\s*```\w*\n/.test(text) ? text.replace(/```\w*/, '').replace(/^```\s*(?![\s\S])/m, '') : text;
}

function sourceOf(file: string, text: string): Source {
  const starts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
  function placeAt(offset: number): Required<Place> {
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { file, line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  }
  return { file, text, placeAt };
}

/** The offsets of the start and the end of the line that holds `offset`. */
export function lineAround(text: string, offset: number): [start: number, end: number] {
  const end = text.indexOf('\n', offset);
  return [offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1, end < 0 ? text.length : end];
}

/** A value, with the offsets in its file of itself, its key and everything inside it. */
export interface Located {
  value: Json;
  offset: number;
  keyOffset?: number;
  children?: Map<string, Located>;
}

/** Where the key or value at `path` was written, or else its nearest ancestor. */
export type PlaceOf = (path: SpecPath, part?: 'key' | 'value') => Place;

export function locatedList(items: readonly Located[], offset: number): Located {
  const children = new Map(items.map((item, index) => [String(index), item]));
  return { value: items.map(({ value }) => value), offset, children };
}

export function locatedMap(children: Map<string, Located>, offset: number): Located {
  // fromEntries defines properties, so a key such as __proto__ stays data.
  const value = Object.fromEntries(Array.from(children, ([key, child]) => [key, child.value]));
  return { value, offset, children };
}

/** Adds a key to a map that is being read. A repeated key would silently replace the first, so it is an error. */
export function addEntry(entries: Map<string, Located>, key: string, entry: Located, source: Source): void {
  const first = entries.get(key);
  if (first) {
    const { line } = source.placeAt(first.keyOffset ?? first.offset);
    throw new InputError(
      `duplicate key "${key}", first given on line ${line}. Merge the two or remove one.`,
      source.placeAt(entry.keyOffset ?? entry.offset),
    );
  }
  entries.set(key, entry);
}

export function placesIn(root: Located, source: Source): PlaceOf {
  return (path, part = 'value') => {
    let node = root;
    for (const step of path) {
      const child = node.children?.get(String(step));
      if (!child) return source.placeAt(node.keyOffset ?? node.offset);
      node = child;
    }
    return source.placeAt(part === 'key' ? (node.keyOffset ?? node.offset) : node.offset);
  };
}

/** Maps and lists whose members end up as text, where 3.10 is not 3.1. */
const textHolders: readonly unknown[] = ['command', 'env', 'tags'];

/** An unquoted number: its value, or the text as typed where the value would not be what was meant. */
export function readNumeral(typed: string, path: SpecPath, source: Source, offset: number): number | string {
  const value = Number(typed);
  if (/^-?\d+$/.test(typed) && !Number.isSafeInteger(value)) return typed;
  const isName = path.at(-1) === 'id' || textHolders.includes(path.at(-2));
  if (isName && String(value) !== typed) return typed;
  if (Number.isFinite(value)) return value;
  throw new InputError(
    `${typed} is not a finite number. Give a number, or write "${typed}" in quotes if it is text.`,
    source.placeAt(offset),
  );
}

// What a spec or task file may hold, so that a runaway one ends in a message. docs/limits.md states them.

const MEGABYTE = 2 ** 20;
const largestFileBytes = 128 * MEGABYTE;
/** YAML takes seconds, and hundreds of megabytes of memory, for every few megabytes read. */
const largestYamlBytes = 16 * MEGABYTE;
export const deepest = 100;
const mostValues = 5_000_000;

export const tooDeep = `lists and maps are nested over the limit of ${deepest} levels. Flatten them.`;

function refuseLargeFile(file: string, bytes: number): void {
  const isYaml = /\.ya?ml$/i.test(file);
  const largest = isYaml ? largestYamlBytes : largestFileBytes;
  if (bytes <= largest) return;
  const fix = isYaml ? 'Put the tasks in a .jsonl or .csv file' : 'Split it, and run each part';
  throw new InputError(`the file is over the limit of ${largest / MEGABYTE} MB. ${fix}.`, { file });
}

interface Extent {
  depth: number;
  values: number;
  characters: number;
}

/** Reads a value that starts at `start`, and refuses one that is too deep, or too large once its aliases are written out. */
export function withinLimits(source: Source, start: number, read: () => Located): Located {
  const refusal = (message: string, offset: number): InputError =>
    new InputError(message, source.placeAt(offset));
  // An alias shares its anchor's children, so each is measured once however often it is used.
  const known = new Map<Located['children'], Extent>();

  function extentOf({ value, children, offset }: Located): Extent {
    if (!children) return { depth: 0, values: 1, characters: typeof value === 'string' ? value.length : 0 };
    const measured = known.get(children);
    if (measured) return measured;
    const extent = { depth: 1, values: 1, characters: 0 };
    for (const [key, child] of children) {
      const { depth, values, characters } = extentOf(child);
      extent.depth = Math.max(extent.depth, depth + 1);
      extent.values += values;
      extent.characters += characters + key.length;
    }
    if (extent.depth > deepest) throw refusal(tooDeep, offset);
    if (extent.values > mostValues || extent.characters > largestFileBytes) {
      throw refusal(
        `with any aliases written out, this is over the limit of ${mostValues / 1e6} million values or ${largestFileBytes / MEGABYTE} MB of text. Repeat less, or split the file.`,
        offset,
      );
    }
    known.set(children, extent);
    return extent;
  }

  try {
    const root = read();
    extentOf(root);
    return root;
  } catch (error) {
    // The JSON parser recurses.
    if (error instanceof RangeError && error.message.includes('call stack')) throw refusal(tooDeep, start);
    throw error;
  }
}
