import { resolve } from 'node:path';
import { InputError, suggest } from '../../../../core/errors.ts';
import { isObject, type Json, type JsonObject } from '../../../../core/json.ts';
import { expand, expandJson, type Scope } from '../../../../core/template.ts';
import { listed } from '../../../../core/text.ts';
import { parseYamlData, readData } from '../../../../files/data.ts';
import { roundTrips } from '../../../../gateway/protocols/http.ts';
import type { Description } from './description.ts';
import { fixtureFile } from './options.ts';
import { type Location, locationOf, parameterIn } from './resources.ts';
import { conformed } from './values.ts';

/** The items that a fixture puts at one path. */
export interface Seed {
  at: Location;
  items: JsonObject[];
}

/** Reads a fixture and checks it against the API. With a `scope`, its placeholders are filled in. */
export async function readFixture(
  given: string | JsonObject,
  description: Description,
  specDir: string,
  scope?: Scope,
): Promise<Seed[]> {
  const named = typeof given === 'string' ? fixtureFile(given) : undefined;
  const file = named ?? 'fixture';
  const data = named
    ? await readData(resolve(specDir, named))
    : typeof given === 'string'
      ? await parseYamlData(given, file)
      : given;
  if (!isObject(data))
    throw new InputError(
      'a fixture must be a .json or .yaml file, or a map from paths to items, as in: { /orders: [{ id: 1 }] }',
      { file },
    );
  return Object.entries(data).map(([written, content]) => {
    const path = scope ? expand(written, scope, encodeURIComponent) : written;
    const refuse = (problem: string): InputError => new InputError(`"${path}" ${problem}`, { file });
    const at = locate(path, description, refuse);
    const value = scope ? expandJson(content, scope) : content;
    const isOne = at.key !== undefined || at.collection.single;
    const items: Json[] = Array.isArray(value) ? value : [value];
    if (Array.isArray(value) === isOne || !items.every((item) => isObject(item)))
      throw refuse(
        isOne
          ? 'is one item. Give it a map of fields.'
          : 'is a collection. Give it a list of items, each a map of fields.',
      );
    const [key = ''] = at.collection.keys;
    const keys = new Set<Json>();
    for (const [index, item] of items.entries()) {
      const problem = keys.has(item[key] ?? {})
        ? `an earlier item has the same "${key}"`
        : problemWith(item, at, description);
      if (problem) throw refuse(`item ${index + 1}: ${problem}. Correct the item.`);
      keys.add(item[key] ?? {});
    }
    return { at, items };
  });
}

function problemWith(
  item: JsonObject,
  { collection }: Location,
  { api, validator }: Description,
): string | undefined {
  if (!roundTrips(item)) return 'a whole number over 2^53 would be rounded, so it must be in quotes';
  // YAML reads 007 and 1.10 as numbers, so a number is not taken for the text that it may have been.
  const stored = conformed(api.schemas, collection.item, item, new Date(0));
  return Object.entries(item)
    .map(([field, value]) => {
      const schema = Object.hasOwn(collection.item.properties, field)
        ? collection.item.properties[field]
        : undefined;
      const checked = typeof stored[field] === 'object' ? stored[field] : value;
      return validator.problemWith(checked, schema ?? true, 'fixture', field);
    })
    .find(Boolean);
}

/** The collection or item at a path. A bare name, such as `orders`, stands for the one such collection that has no owner. */
export function locate(
  path: string,
  { api, resources }: Description,
  refuse: (problem: string) => Error,
): Location {
  const pathOf = ({ segments }: { segments: string[] }): string => `/${segments.join('/')}`;
  if (!path.startsWith('/')) {
    const named = resources.collections.filter(({ name }) => name === path);
    const [collection, another] = named.filter(({ segments }) => !segments.some(parameterIn));
    const isOwned = collection && !collection.creatable && named.some(({ creatable }) => creatable);
    if (collection && !another && !isOwned) return { collection, scope: [], key: undefined };
    throw refuse(
      named.length > 0
        ? `needs its whole path, with a value for each parameter: ${listed(named.map(pathOf), 'or')}.`
        : `is no collection of the API. ${suggest(path, [...new Set(resources.collections.map(({ name }) => name))])}`,
    );
  }
  if (/[{}?]/.test(path)) throw refuse('must be a plain path, with a value for each parameter and no query.');
  for (const { operation, params } of api.routes(path)) {
    const role = resources.roleOf(operation);
    if (role) return locationOf(role.collection, operation.path, params);
  }
  throw refuse(`is no collection or item of the API. ${suggest(path, resources.collections.map(pathOf))}`);
}
