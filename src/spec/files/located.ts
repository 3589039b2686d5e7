import { InputError, type Place, type SpecPath } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import type { Source } from './source.ts';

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
