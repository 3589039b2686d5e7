import type { Reply } from '../../../../core/call.ts';
import { isObject, type Json, type JsonObject } from '../../../../core/json.ts';
import type { HeaderList } from '../../../../core/step.ts';
import { emptyReply, jsonReply } from '../../../../gateway/protocols/content.ts';
import { splitPath, takeItOver, Unanswerable } from '../stand-in.ts';
import type { Api, Declared } from './api.ts';
import { Page, queryParameters, unknownParameter } from './listing.ts';
import { type Location, locationOf, type Resources } from './resources.ts';
import { isUntyped, objectOf, type Shape, snakeCase } from './schemas.ts';
import { type Row, type Store, shown } from './store.ts';
import type { Input } from './validation.ts';
import { completed } from './values.ts';

/** Fields of a body that ask for another reply, or for no effect. Storing one would not do what it asks. */
const instruction = /^(expand|dry_run|validate_only|preview)$/;

/** Carries out the operations that create, list, read, update and delete. */
export class Crud {
  readonly #api: Api;
  readonly #resources: Resources;
  readonly #store: Store;
  readonly #now: () => Date;

  constructor(api: Api, resources: Resources, store: Store, now: () => Date) {
    this.#api = api;
    this.#resources = resources;
    this.#store = store;
    this.#now = now;
  }

  answer(input: Input): Reply {
    const { operation, params } = input;
    const role = this.#resources.roleOf(operation);
    if (!role)
      throw new Unanswerable(
        `${operation.name} is no plain create, list, read, update or delete of things that the file lets a client read. ${takeItOver}`,
      );
    const at = locationOf(role.collection, operation.path, params);
    if (role.action === 'list') return this.#list(input, at);
    const inQuery = this.#fieldsInQuery(input, at, role.action === 'create' || role.action === 'update');
    if (role.action === 'create') return this.#create(input, at, inQuery);
    if (role.action === 'update') return this.#update(input, at, inQuery);
    const row = this.#store.get(at);
    if (role.action === 'delete') this.#store.delete(row);
    return this.#replyWith(row, this.#api.success(operation), [], role.action === 'delete');
  }

  #list(input: Input, at: Location): Reply {
    const { collection } = at;
    this.#store.requireOwners(at);
    this.#store.requireKnown(at);
    const { status, shape, headers } = this.#api.success(input.operation);
    const page = new Page(this.#api, input, collection, this.#store.rows(at).map(shown));
    const { field, item = shape } = this.#resources.listIn(shape, collection.name) ?? {};
    const items = page.items.map((each) => this.#fitted(item, each));
    const body = field === undefined ? items : { ...page.envelope(shape, this.#now()), [field]: items };
    return jsonReply(status, body, page.headers(headers));
  }

  #create(input: Input, at: Location, inQuery: JsonObject): Reply {
    this.#store.requireOwners(at);
    const { shape, fields } = this.#bodyOf(input, at);
    const row = this.#store.insert(at, { ...this.#defaultsOf(shape), ...inQuery, ...fields }, this.#now());
    this.#hide(row, shape);
    const declared = this.#api.success(input.operation, true);
    const key =
      at.key === undefined ? `/${encodeURIComponent(String(row.data[at.collection.keys[0] ?? 'id']))}` : '';
    const location = splitPath(input.request.path)[0].replace(/\/$/, '') + key;
    return this.#replyWith(
      row,
      declared,
      declared.headers.includes('location') ? [['location', location]] : [],
    );
  }

  #update(input: Input, at: Location, inQuery: JsonObject): Reply {
    const { operation, mediaType } = input;
    const isPut = operation.method === 'PUT';
    // Where nothing else creates an item, a PUT must.
    const creates =
      '201' in operation.responses || !(at.collection.creatable || '404' in operation.responses);
    if (isPut && creates && !at.collection.single && !this.#store.find(at))
      return this.#create(input, at, inQuery);
    const row = this.#store.get(at);
    const { shape, fields } = this.#bodyOf(input, at);
    // Many APIs use PUT for a partial update, and then require no field.
    const replaced = isPut && shape.required.length > 0 ? this.#writable(shape) : [];
    const kept = Object.fromEntries(Object.entries(row.data).filter(([field]) => !replaced.includes(field)));
    const given = { ...(replaced.length > 0 && this.#defaultsOf(shape)), ...inQuery, ...fields };
    // A form names each nested field by itself, as in `metadata[order]`.
    const after = /merge-patch|form/.test(mediaType) ? objectOf(patched(kept, given)) : { ...kept, ...given };
    this.#store.update(row, after, this.#now());
    this.#hide(row, shape);
    return this.#replyWith(row, this.#api.success(operation, false));
  }

  /** The item's fields in a request's body, and their schema. */
  #bodyOf({ operation, body = {} }: Input, { collection }: Location): { shape: Shape; fields: JsonObject } {
    if (!isObject(body)) throw new Unanswerable(`its body is no object of fields. ${takeItOver}`);
    const asked = Object.keys(body).find(
      (field) => body[field] && instruction.test(snakeCase(field)) && !(field in collection.item.properties),
    );
    if (asked) throw unknownParameter(asked);
    const whole = this.#api.bodyOf(operation);
    const wrapper = this.#resources.wrapperIn(whole, collection.name);
    const isWrapped = wrapper !== undefined && !(wrapper in collection.item.properties);
    const shape = isWrapped ? this.#resources.itemIn(whole, collection.name) : whole;
    const isOurs = (field: string): boolean =>
      [shape, collection.item].some(
        (owner) => this.#api.schemas.propertyOf(owner, field)?.keywords.readOnly,
      ) ||
      // A server ignores what it does not take, so an agent cannot set a status by naming it.
      (!isUntyped(shape) &&
        shape.choices.length < 2 &&
        !(field in shape.properties) &&
        !shape.keywords.additionalProperties);
    const fields = Object.entries(isWrapped ? objectOf(body[wrapper]) : body).filter(
      ([field]) => !isOurs(field),
    );
    return { shape, fields: Object.fromEntries(fields) };
  }

  /** A write may take an item's fields in its query. Any other parameter there must have its default. */
  #fieldsInQuery(input: Input, { collection: { item } }: Location, writes: boolean): JsonObject {
    const fields = queryParameters(this.#api, input).flatMap(({ name, schema }): [string, Json][] => {
      const value = input.query[name];
      const isField = name in item.properties || (isUntyped(item) && !instruction.test(snakeCase(name)));
      if (value !== undefined && writes && isField) return [[name, value]];
      if (value === undefined || value === this.#api.schemas.shapeOf(schema).keywords.default) return [];
      throw unknownParameter(name);
    });
    return Object.fromEntries(fields);
  }

  #writable(shape: Shape): string[] {
    return Object.keys(shape.properties).filter(
      (field) => !this.#api.schemas.propertyOf(shape, field)?.keywords.readOnly,
    );
  }

  #defaultsOf({ properties }: Shape): JsonObject {
    return Object.fromEntries(
      Object.entries(properties).flatMap(([field, schema]) => {
        const value = this.#api.schemas.shapeOf(schema).keywords.default;
        return value === undefined ? [] : [[field, value]];
      }),
    );
  }

  /** Checks see all that a request set. Replies leave out what the item's schema does not have. */
  #hide({ collection: { item, whole, one }, unshown }: Row, body: Shape): void {
    const isDescribed = !isUntyped(item) && (whole.GET ?? one.GET) !== undefined;
    for (const field of Object.keys(body.properties)) {
      const own = this.#api.schemas.propertyOf(item, field);
      if (own ? own.keywords.writeOnly : isDescribed) unshown.add(field);
    }
  }

  #replyWith(row: Row, { status, shape }: Declared, headers: HeaderList = [], isGone = false): Reply {
    if (status === 204) return { ...emptyReply(status), headers };
    const { name } = row.collection;
    const wrapper = this.#resources.wrapperIn(shape, name);
    const item = this.#fitted(this.#resources.itemIn(shape, name), shown(row), isGone);
    const body = wrapper === undefined ? item : this.#fitted(shape, { [wrapper]: item }, true);
    return jsonReply(status, body, headers);
  }

  /** The data in one reply's shape. A `receipt` has only the fields that it declares, and says that all went well. */
  #fitted(shape: Shape, data: JsonObject, receipt = false): JsonObject {
    if (isUntyped(shape)) return data;
    const isClosed = receipt || shape.keywords.additionalProperties === false;
    const fields = Object.entries(data).filter(([field]) => !isClosed || field in shape.properties);
    const flags = ['ok', 'success', ...(receipt ? ['deleted'] : [])].filter(
      (field) => !(field in data) && this.#api.schemas.propertyOf(shape, field)?.type === 'boolean',
    );
    const given = Object.fromEntries([...fields, ...flags.map((field) => [field, true])]);
    return completed(this.#api.schemas, shape, given, this.#now());
  }
}

/** JSON Merge Patch (RFC 7396). */
function patched(target: Json | undefined, patch: Json): Json {
  if (!isObject(patch)) return patch;
  const fields = new Map(Object.entries(objectOf(target)));
  for (const [field, value] of Object.entries(patch)) {
    if (value === null) fields.delete(field);
    else fields.set(field, patched(fields.get(field), value));
  }
  return Object.fromEntries(fields);
}
