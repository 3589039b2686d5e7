import type { Change, State } from '../../../../core/change.ts';
import { isNumeral, type Json, type JsonObject } from '../../../../core/json.ts';
import type { Random } from '../../../../core/random.ts';
import { takeItOver, Unanswerable } from '../stand-in.ts';
import { areRelated, type Collection, type Location, type Resources, singular } from './resources.ts';
import { isUntyped, type Schemas, type Shape, snakeCase } from './schemas.ts';
import { Refusal } from './validation.ts';
import { completed, conformed, holds, isUpdateTime, timeFor } from './values.ts';

export interface Row {
  collection: Collection;
  /** The values in the path that it was created under, by their place. */
  owners: Record<string, string>;
  /** The segment that it was put at, which need not be in any field. */
  key: string | undefined;
  /** Replaced and never changed, so a change can keep it as it was. */
  data: JsonObject;
  /** Fields that a request gave and that no reply has, such as a password. */
  unshown: Set<string>;
}

/** One trial's resources. */
export class Store {
  readonly #schemas: Schemas;
  readonly #resources: Resources;
  readonly #random: Random;
  readonly #tables = new Map<string, Row[]>();
  /** Rows that were deleted, whose ids are not given out again. */
  readonly #gone: Row[] = [];
  /** The collections that a fixture gives, even as empty. */
  readonly #seeded = new Set<Collection>();
  readonly #written = new Set<Collection>();
  /** The collections that the trial has changed. */
  readonly #changed = new Set<Collection>();
  #changes: Change[] = [];

  constructor(schemas: Schemas, resources: Resources, random: Random) {
    this.#schemas = schemas;
    this.#resources = resources;
    this.#random = random;
  }

  /** Fills a collection from a fixture. An item with the key of an earlier one changes that one. */
  seed(at: Location, items: readonly JsonObject[], now: Date): void {
    const { collection } = at;
    this.#seeded.add(collection);
    for (const item of items) {
      const earlier = collection.single || at.key !== undefined ? this.find(at) : this.#twinOf(at, item);
      if (earlier) this.update(earlier, { ...earlier.data, ...item }, now);
      else this.insert(at, item, now);
    }
    this.#changes = [];
    this.#changed.clear();
  }

  rows({ collection, scope }: Location): Row[] {
    return this.#table(collection).filter(
      (row) =>
        areRelated(row.collection, collection) &&
        scope.every(({ place, fields, value }) =>
          Object.hasOwn(row.owners, place)
            ? row.owners[place] === value
            : Object.entries(row.data).some(
                ([field, own]) => fields.includes(snakeCase(field)) && holds(own, value),
              ),
        ),
    );
  }

  find(at: Location): Row | undefined {
    const { collection, key = '' } = at;
    return this.rows(at).find(
      (row) =>
        collection.single || row.key === key || collection.keys.some((field) => holds(row.data[field], key)),
    );
  }

  /** The item at a path. Where there is none, the stand-in says 404 only if it knows all that the collection has. */
  get(at: Location): Row {
    const row = this.find(at);
    if (row) return row;
    this.requireOwners(at);
    this.requireKnown(at);
    throw notFound(at.collection, at.key);
  }

  requireKnown({ collection }: Location): void {
    const { partOf } = collection;
    if (partOf && [...this.#changed].some((other) => areRelated(other, partOf)))
      throw new Unanswerable(
        `/${partOf.segments.join('/')} has changed, and the file does not tell which of its items belong in this list. ${takeItOver}`,
      );
    const isFilled = [...this.#seeded, ...this.#written].some((other) => areRelated(other, collection));
    if (collection.single || !(collection.creatable || isFilled))
      throw new Unanswerable(
        `it has no data for /${collection.segments.join('/')}. Give that path in the service's "fixture".`,
      );
  }

  /** A comment on an issue needs the issue. An owner that nothing could have created, such as an account, is taken to exist. */
  requireOwners({ scope }: Location): void {
    for (const [index, { segments, value }] of scope.entries()) {
      const collection = this.#resources.collectionAt(segments);
      if (!collection || collection.single || !(collection.creatable || this.#seeded.has(collection)))
        continue;
      if (!this.find({ collection, scope: scope.slice(0, index), key: value }))
        throw notFound(collection, value);
    }
  }

  insert(at: Location, fields: JsonObject, now: Date): Row {
    const { collection, scope, key } = at;
    const { item, single } = collection;
    if (!single && this.#twinOf(at, fields))
      throw new Refusal(409, `that ${singular(collection.name)} exists already`);
    const given = conformed(this.#schemas, item, { ...fields, ...this.#fieldsInPath(at) }, now);
    const ids = single ? [] : this.#idFields(collection).filter((field) => (given[field] ?? null) === null);
    const named = Object.fromEntries(ids.map((field) => [field, this.#newId(at, field)]));
    const data = completed(this.#schemas, item, { ...named, ...given, ...named }, now);
    const owners = Object.fromEntries(scope.map(({ place, value }) => [place, value]));
    const row: Row = { collection, owners, key, data, unshown: new Set() };
    this.#table(collection).push(row);
    this.#written.add(collection);
    this.#note(row, null, data);
    return row;
  }

  /** Gives the row these fields in place of all that it had, but for its id. */
  update(row: Row, fields: JsonObject, now: Date): void {
    const { collection, data: before } = row;
    const ids = Object.entries(before).filter(
      ([field]) => field === 'id' || (field === collection.keys[0] && /id$/i.test(field)),
    );
    const given = conformed(this.#schemas, collection.item, { ...fields, ...Object.fromEntries(ids) }, now);
    const after = completed(this.#schemas, collection.item, given, now);
    if (
      Object.keys({ ...before, ...after }).every(
        (field) => JSON.stringify(before[field]) === JSON.stringify(after[field]),
      )
    )
      return;
    for (const field of Object.keys(after).filter(
      (each) => isUpdateTime(each) && after[each] === before[each],
    )) {
      const shape = this.#schemas.propertyOf(collection.item, field);
      after[field] = (shape && timeFor(shape, now)) ?? after[field] ?? null;
    }
    row.data = after;
    this.#note(row, before, after);
  }

  delete(row: Row): void {
    const table = this.#table(row.collection);
    this.#gone.push(...table.splice(table.indexOf(row), 1));
    this.#note(row, row.data, null);
  }

  /** Those since this was last asked. */
  takeChanges(): Change[] {
    return this.#changes.splice(0);
  }

  /** Empty tables are there too, so that a check which names none of them is known to be mistyped. */
  state(): State {
    return Object.fromEntries(
      this.#resources.collections.map((collection) => [
        collection.name,
        this.#table(collection).map(({ data }) => data),
      ]),
    );
  }

  #table({ name }: Collection): Row[] {
    const table = this.#tables.get(name) ?? [];
    this.#tables.set(name, table);
    return table;
  }

  #note({ collection }: Row, before: Json, after: Json): void {
    this.#changed.add(collection);
    this.#changes.push({ type: 'row', target: collection.name, before, after });
  }

  #twinOf(at: Location, fields: JsonObject): Row | undefined {
    const [field = ''] = at.collection.keys;
    const key = fields[field] ?? null;
    return key === null ? undefined : this.rows(at).find(({ data }) => holds(data[field], key));
  }

  /** What the path says of a new item, in the fields that its schema has for that. */
  #fieldsInPath({ collection: { item, keys }, scope, key }: Location): JsonObject {
    const typed = (field: string, text: string): [string, Json] => {
      const { type = 'integer' } = this.#schemas.propertyOf(item, field) ?? {};
      return [field, ['integer', 'number'].includes(type) && isNumeral(text) ? Number(text) : text];
    };
    const owners = scope.flatMap(({ fields, value }) =>
      Object.keys(item.properties).flatMap((field) =>
        fields.includes(snakeCase(field)) ? [typed(field, value)] : [],
      ),
    );
    const fits = (field: string): boolean =>
      isUntyped(item) || keys.length === 1 || this.#schemas.propertyOf(item, field)?.type === 'string';
    const field = keys.find(fits);
    return Object.fromEntries([...owners, ...(key !== undefined && field ? [typed(field, key)] : [])]);
  }

  #idFields({ item, keys: [key = 'id'] }: Collection): string[] {
    return [...new Set(['id', key])].filter(
      (field) => field in item.properties || (field === key && (isUntyped(item) || key === 'id')),
    );
  }

  /** Ids count up, so that a trial which is run again gets the same ones. */
  #newId(at: Location, field: string): Json {
    const { collection } = at;
    const gone = this.#gone.filter((row) => areRelated(row.collection, collection));
    // An issue's `number` counts within its repository, and its `id` over all.
    const rows = [...(field === 'number' ? this.rows(at) : this.#table(collection)), ...gone];
    const taken = rows.flatMap(({ data }) => data[field] ?? []);
    const { type, keywords } = this.#shapeOfId(collection, field);
    if (keywords.format === 'uuid')
      return 'xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx'.replace(/x/g, () =>
        Math.floor(this.#random() * 16).toString(16),
      );
    if (type === 'string') {
      const prefix =
        /^[a-z]+_/.exec(String(keywords.example ?? taken[0]))?.[0] ??
        `${singular(snakeCase(collection.name))}_`;
      let number = rows.length + 1;
      while (taken.includes(prefix + number)) number++;
      return prefix + number;
    }
    return taken.reduce((most: number, id) => Math.max(most, Number(id) || 0), 0) + 1;
  }

  /** If the item's schema does not say, the parameter that takes the id does. */
  #shapeOfId({ item, one }: Collection, field: string): Shape {
    const parameter = Object.values(one)[0]?.parameters.findLast((each) => each.in === 'path');
    return this.#schemas.propertyOf(item, field) ?? this.#schemas.shapeOf(parameter?.schema);
  }
}

function notFound({ name }: Collection, key: string | undefined): Refusal {
  return new Refusal(404, `no such ${singular(name)}: ${key}`);
}

/** An item as a reply has it. */
export function shown({ data, unshown }: Row): JsonObject {
  return Object.fromEntries(Object.entries(data).filter(([field]) => !unshown.has(field)));
}
