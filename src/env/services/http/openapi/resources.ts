// OpenAPI does not say what an operation does. This works it out from REST's conventions, and gives an operation no
// role unless both its path and its schemas fit one.
import { mapValues } from '../../../../core/json.ts';
import type { Api, Operation } from './api.ts';
import { isUntyped, type Shape, snakeCase } from './schemas.ts';

/** The things at a path such as `/orders`, or the single thing at one such as `/balance`. */
export interface Collection {
  /** The last fixed segment of its path. Changes and snapshots have it as a table. */
  name: string;
  segments: string[];
  /** By method: the operations on the path itself, and on one of its items. */
  whole: Partial<Record<string, Operation>>;
  one: Partial<Record<string, Operation>>;
  item: Shape;
  /** The names of the schemas that its items come in. */
  types: string[];
  /** The fields by which a path may name an item. A new item gets the first. */
  keys: string[];
  single: boolean;
  creatable: boolean;
  /** For a list such as `/gists/starred`: the collection of which it is a part. */
  partOf?: Collection;
}

export interface Role {
  action: 'list' | 'create' | 'read' | 'update' | 'delete';
  collection: Collection;
}

export const parameterIn = (segment: string | undefined): string | undefined =>
  /^\{([^{}]+)\}$/.exec(segment ?? '')?.[1];
export const singular = (name: string): string =>
  name.replace(/ies$/, 'y').replace(/(?<=ss|x|ch|us)es$|(?<![su])s$/, '');
const segmentsOf = (path: string): string[] =>
  path
    .replace(/\.json$/, '')
    .split('/')
    .filter(Boolean);
const keyOf = (segments: readonly string[]): string => segments.join('/').replace(/\{[^{}]*\}/g, '{}');

/** The fields that name a thing where another refers to it. */
export const namingFields = ['id', 'name', 'slug', 'key', 'login', 'username', 'code', 'number'];

const readingVerb = /^(search|list|find|get|lookup|query|filter|fetch|read)(_|$)/;
const writingVerb =
  /(^|_)(create|add|update|upsert|delete|remove|set|save|mark|replace|modify|run|execute)(_|$)/;

/** What each operation of an API does to which collection. */
export class Resources {
  readonly collections: Collection[];
  readonly #api: Api;
  readonly #byPath = new Map<string, Collection>();
  /** By the name of a schema: the collections in which such a thing has a path of its own. */
  readonly #homes = new Map<string, string[]>();
  readonly #roles = new Map<Operation, Role>();

  constructor(api: Api) {
    this.#api = api;
    const groups = new Map<string, Pick<Collection, 'segments' | 'whole' | 'one'>>();
    for (const operation of api.operations) {
      const all = segmentsOf(operation.path);
      const isItem = parameterIn(all.at(-1)) !== undefined;
      const segments = isItem ? all.slice(0, -1) : all;
      if (all.some((segment) => /[{:]/.test(segment) && !parameterIn(segment))) continue;
      const group = groups.get(keyOf(segments)) ?? { segments, whole: {}, one: {} };
      groups.set(keyOf(segments), group);
      group[isItem ? 'one' : 'whole'][operation.method] = operation;
    }
    for (const [key, group] of groups) this.#byPath.set(key, this.#collectionOf(group));
    for (const { name, one } of this.#byPath.values()) {
      const type = one.GET && this.itemIn(api.success(one.GET).shape, name).name;
      if (type) this.#homes.set(type, [...(this.#homes.get(type) ?? []), name]);
    }
    for (const collection of this.#byPath.values()) {
      collection.creatable = this.#createsItems(collection);
      this.#assignRoles(collection);
    }
    this.collections = [...new Set([...this.#roles.values()].map(({ collection }) => collection))];
  }

  roleOf(operation: Operation): Role | undefined {
    return this.#roles.get(operation);
  }

  collectionAt(segments: readonly string[]): Collection | undefined {
    return this.#byPath.get(keyOf(segments));
  }

  /** Whether a POST only reads, as a search does. Its name and its reply must both say so. */
  onlyReads(operation: Operation): boolean {
    const last = segmentsOf(operation.path).at(-1)?.split(':').at(-1) ?? '';
    const id =
      String(operation.source.operationId ?? '')
        .split(/[/.]/)
        .at(-1) ?? '';
    const names = [last, id].map(snakeCase);
    const { status, shape } = this.#api.success(operation);
    if (operation.method !== 'POST' || status !== 200 || names.some((name) => writingVerb.test(name)))
      return false;
    return (
      names[0] === 'search' ||
      (names.some((name) => readingVerb.test(name)) && this.listIn(shape, '') !== undefined)
    );
  }

  /** Where a reply has its list of objects: in a field, or with no `field`, as the whole of it. */
  listIn(shape: Shape, name: string): { field?: string; item: Shape } | undefined {
    const { schemas } = this.#api;
    const itemOf = (list: Shape): Shape | undefined => {
      const item = schemas.shapeOf(list.items);
      return list.type === 'array' && (item.type ?? 'object') === 'object' ? item : undefined;
    };
    const bare = itemOf(shape);
    if (bare) return { item: bare };
    if ('id' in shape.properties) return undefined;
    const lists = Object.entries(shape.properties).flatMap(([field, schema]) => {
      const item = itemOf(schemas.shapeOf(schema));
      return item ? { field, item } : [];
    });
    const usual = [snakeCase(name), 'data', 'items', 'results', 'records', 'value', 'values', 'content'];
    const isPlural = singular(name) !== name || name === '';
    return (
      lists.find(({ field }) => usual.includes(snakeCase(field))) ??
      (isPlural && lists.length === 1 ? lists[0] : undefined)
    );
  }

  /** The field that holds the item, in a body such as `{ "order": … }`. */
  wrapperIn(shape: Shape, name: string): string | undefined {
    if ('id' in shape.properties) return undefined;
    return Object.keys(shape.properties).find(
      (field) =>
        ['data', 'result', singular(snakeCase(name))].includes(snakeCase(field)) &&
        Object.keys(this.#api.schemas.shapeOf(shape.properties[field]).properties).length > 0,
    );
  }

  /** The item in a body, with or without a wrapper. */
  itemIn(shape: Shape, name: string): Shape {
    return this.#api.schemas.propertyOf(shape, this.wrapperIn(shape, name) ?? '') ?? shape;
  }

  #collectionOf({ segments, whole, one }: Pick<Collection, 'segments' | 'whole' | 'one'>): Collection {
    const name = segments.findLast((segment) => !parameterIn(segment)) ?? 'root';
    const replyOf = (operation: Operation | undefined): Shape | undefined =>
      operation && this.#api.success(operation).shape;
    const replies = mapValues(
      { all: whole.GET, made: whole.POST, read: one.GET ?? one.PATCH ?? one.PUT },
      replyOf,
    );
    const hasItems = Object.keys(one).length > 0;
    const list = replies.all && this.listIn(replies.all, name);
    const isListed =
      list !== undefined ||
      (replies.all !== undefined && isUntyped(replies.all) && (hasItems || 'POST' in whole));
    const single = replies.all !== undefined && !isListed && !hasItems;
    const [read, made, only] = [replies.read, replies.made, single ? replies.all : undefined].map(
      (shape) => shape && this.itemIn(shape, name),
    );
    const forms = [only, read, list?.item, made].flatMap((shape) => shape ?? []);
    const item = forms.find((shape) => !isUntyped(shape)) ?? this.#api.schemas.shapeOf(undefined);
    const parameter = parameterIn(segmentsOf(Object.values(one)[0]?.path ?? '').at(-1)) ?? 'id';
    const types = forms.flatMap((shape) => shape.name ?? []);
    return {
      name,
      segments,
      whole,
      one,
      item,
      types,
      keys: keysOf(item, name, parameter),
      single,
      creatable: false,
    };
  }

  /** Whether the POST to a collection's path adds an item to it. Many a POST is an action that only looks so. */
  #createsItems(collection: Collection): boolean {
    const { name, segments, whole, one, item, single } = collection;
    const post = whole.POST;
    if (!post || single || !this.#givesItem(post, name) || this.onlyReads(post)) return false;
    const body = this.itemIn(this.#api.bodyOf(post), name);
    const { status, shape } = this.#api.success(post);
    const made = this.itemIn(shape, name);
    const hasId = keysOf(made, name, 'id').some((key) => key in made.properties);
    if (body.type === 'array' || (status === 202 && !hasId)) return false;
    // As when `POST /issues/1/assignees` gives back the issue.
    if (this.#homes.get(made.name ?? '')?.includes(name) === false) return false;
    if (one.GET) return true;

    const isPlural = singular(name) !== name && !parameterIn(segments.at(-1));
    const fields = Object.keys(body.properties);
    const isForeign =
      !hasId && !isUntyped(item) && fields.length > 0 && !fields.some((field) => field in item.properties);
    const takesFields =
      Object.keys(post.bodies).length > 0 || post.parameters.some((each) => each.in === 'query');
    const isNoun = hasId || whole.GET !== undefined || !snakeCase(name).includes('_');
    if (!isPlural || !isNoun || !takesFields || (isForeign && (whole.GET !== undefined || status !== 201)))
      return false;
    // What can be neither read back nor listed is no resource, as with GitHub's `merges`.
    return [...this.#byPath.values()].some(
      (other) => areRelated(other, collection) && (other.one.GET !== undefined || this.#isListed(other)),
    );
  }

  #isListed({ name, whole, single }: Collection): boolean {
    const all = whole.GET && this.#api.success(whole.GET).shape;
    return all !== undefined && !single && (isUntyped(all) || this.listIn(all, name) !== undefined);
  }

  /** For a path that only lists, such as `/pet/findByStatus`: the collection above it, if that has the same things. */
  #parentOf({ segments, whole, one, types }: Collection): Collection | undefined {
    const parent = this.collectionAt(segments.slice(0, -1));
    const onlyLists = Object.keys(whole).join() === 'GET' && Object.keys(one).length === 0;
    return onlyLists && !parent?.single && parent?.types.some((type) => types.includes(type))
      ? parent
      : undefined;
  }

  #assignRoles(collection: Collection): void {
    const { name, whole, one, single, creatable, item, types } = collection;
    const assign = (operation: Operation | undefined, action: Role['action'], to = collection): void => {
      if (operation && this.#api.success(operation).isJson)
        this.#roles.set(operation, { action, collection: to });
    };
    if (single) assign(whole.GET, 'read');
    if (whole.GET && this.#isListed(collection)) {
      const parent = this.#parentOf(collection);
      const { shape } = this.#api.success(whole.GET);
      if (parent && isFinder(name, whole.GET) && this.listIn(shape, parent.name))
        assign(whole.GET, 'list', parent);
      else assign(whole.GET, 'list');
      collection.partOf = parent;
    }
    if (creatable) assign(whole.POST, 'create');
    assign(one.GET, 'read');
    assign(one.DELETE, 'delete');
    const target = single ? whole : one;
    for (const operation of [target.PATCH, target.PUT, target.POST]) {
      if (!operation || Object.keys(operation.bodies).length === 0 || !this.#givesItem(operation, name))
        continue;
      // A POST may be any action, so it must give the item back.
      const reply = this.itemIn(this.#api.success(operation).shape, name);
      const givesSame = types.includes(reply.name ?? '') && !isUntyped(item) && 'GET' in target;
      if (operation.method !== 'POST' || givesSame) assign(operation, 'update');
    }
  }

  #givesItem(operation: Operation, name: string): boolean {
    const { shape } = this.#api.success(operation);
    return (shape.type ?? 'object') === 'object' && !this.listIn(shape, name);
  }
}

/** Whether only its parameters choose the items of a list, as with `search`, or `findByStatus` with a `status`. */
function isFinder(name: string, { parameters }: Operation): boolean {
  const rest = snakeCase(name).replace(readingVerb, '');
  return rest === '' || parameters.some((each) => rest === `by_${snakeCase(each.name)}`);
}

/** `number` for `{issue_number}`. For `{repo}`, which names no field, any of those that may name a thing. */
function keysOf({ properties }: Shape, collection: string, parameter: string): string[] {
  const own = snakeCase(parameter);
  const ending = own.split('_').at(-1) ?? own;
  const wanted = [own, ending, `${singular(snakeCase(collection))}_${ending}`];
  const fields = Object.keys(properties);
  const declared = wanted.flatMap((name) => fields.filter((field) => snakeCase(field) === name));
  if (declared.length > 0) return declared.slice(0, 1);
  if (ending === 'id') return [...new Set(['id', parameter])];
  return fields.length === 0 ? [parameter, ...namingFields] : namingFields;
}

/** Whether two paths lead to the same things, as `/refunds` and `/charges/{id}/refunds` do. */
export function areRelated(one: Collection, other: Collection): boolean {
  if (one === other) return true;
  if (one.single || other.single || one.name !== other.name) return false;
  const isWithin = (short: Collection, long: Collection): boolean =>
    short.segments.every((segment) => parameterIn(segment) || long.segments.includes(segment));
  const areAlike =
    one.types.some((type) => other.types.includes(type)) || one.types.length + other.types.length === 0;
  return areAlike && (isWithin(one, other) || isWithin(other, one));
}

/** A collection as one request reaches it. */
export interface Location {
  collection: Collection;
  /** The values of the parameters in the collection's path, which say whose items these are. */
  scope: Owner[];
  /** The item, if the path names one. */
  key: string | undefined;
}

interface Owner {
  /** The path up to this parameter. */
  segments: string[];
  /** Where it stands, in a form that related paths share: `repos+1` for the second parameter after `repos`. */
  place: string;
  /** The fields in which an item may name this owner, in snake case. */
  fields: string[];
  value: string;
}

export function locationOf(collection: Collection, path: string, params: Record<string, string>): Location {
  const segments = segmentsOf(path);
  const scope = segments.slice(0, collection.segments.length).flatMap((segment, index): Owner[] => {
    const parameter = parameterIn(segment);
    if (parameter === undefined) return [];
    const named = segments.findLastIndex((each, at) => at < index && !parameterIn(each));
    const noun = singular(snakeCase(segments[named] ?? ''));
    const own = namingFields.includes(parameter) ? [] : [snakeCase(parameter)];
    const isLast = !parameterIn(segments[index + 1]);
    return [
      {
        segments: segments.slice(0, index),
        place: `${noun}+${index - named}`,
        fields: [...own, ...(isLast ? [`${noun}_id`, noun] : [])],
        value: params[parameter] ?? '',
      },
    ];
  });
  return { collection, scope, key: params[parameterIn(segments[collection.segments.length]) ?? ''] };
}
