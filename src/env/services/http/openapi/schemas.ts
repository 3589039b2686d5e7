import { atPointer, isObject, type Json, type JsonObject } from '../../../../core/json.ts';

/** What a schema says of a value, with references followed and `allOf` merged. Of several choices, the first counts. */
export interface Shape {
  /** The reference that names it, which is the same wherever the file uses this kind of thing. */
  name?: string;
  /** Undefined if any type will do. */
  type?: string;
  nullable: boolean;
  properties: JsonObject;
  required: string[];
  items?: Json;
  /** The schemas of its `anyOf` or `oneOf`, other than null. */
  choices: Json[];
  /** Its `enum` or `const`, other than null. */
  values: Json[];
  /** The schema's other keywords, such as `format` and `default`. */
  keywords: JsonObject;
}

const anything: Shape = {
  nullable: false,
  properties: {},
  required: [],
  choices: [],
  values: [],
  keywords: {},
};

export const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);
export const objectOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});

/** Reads the schemas of one OpenAPI file as they are asked for. A large file has thousands that no trial uses. */
export class Schemas {
  readonly #root: JsonObject;
  readonly #shapes = new WeakMap<JsonObject, Shape>();

  constructor(root: JsonObject) {
    this.#root = root;
  }

  /** What a `$ref` within the file leads to. */
  target(reference: string): Json | undefined {
    return reference.startsWith('#/')
      ? atPointer(this.#root, decodeURIComponent(reference.slice(1)))
      : undefined;
  }

  /** A parameter, response or the like, which may be given as a reference. */
  resolved(given: Json | undefined): JsonObject {
    const seen = new Set<Json | undefined>();
    let value = given;
    while (isObject(value) && typeof value.$ref === 'string' && !seen.has(value)) {
      seen.add(value);
      value = this.target(value.$ref);
    }
    return objectOf(value);
  }

  shapeOf(schema: Json | undefined): Shape {
    if (!isObject(schema)) return anything;
    const known = this.#shapes.get(schema);
    if (known) return known;
    // A parent may list its children as choices, while each of them extends it.
    this.#shapes.set(schema, anything);
    const shape = this.#read(schema);
    this.#shapes.set(schema, shape);
    return shape;
  }

  /** The shape of one of an object's properties, if it has it. */
  propertyOf({ properties }: Shape, name: string): Shape | undefined {
    return Object.hasOwn(properties, name) ? this.shapeOf(properties[name]) : undefined;
  }

  #read(schema: JsonObject): Shape {
    const { $ref, allOf, anyOf, oneOf, type = [], properties, required, items, ...keywords } = schema;
    const offered = listOf(anyOf ?? oneOf);
    const choices = offered.filter((choice) => objectOf(choice).type !== 'null');
    const types = [type].flat().map(String);
    const values = keywords.const === undefined ? listOf(keywords.enum) : [keywords.const];
    const own: Shape = {
      name: typeof $ref === 'string' ? $ref : undefined,
      type: types.find((each) => each !== 'null') ?? (properties ? 'object' : items ? 'array' : undefined),
      nullable: keywords.nullable === true || types.includes('null') || choices.length < offered.length,
      properties: objectOf(properties),
      required: listOf(required).map(String),
      items,
      choices,
      values: values.filter((value) => value !== null),
      keywords,
    };
    const parts = [...(own.name ? [this.target(own.name)] : []), ...listOf(allOf), ...choices.slice(0, 1)];
    return parts.map((part) => this.shapeOf(part)).reduce(merged, own);
  }
}

function merged(own: Shape, part: Shape): Shape {
  return {
    name: own.name ?? part.name,
    type: own.type ?? part.type,
    nullable: own.nullable || part.nullable,
    properties: { ...part.properties, ...own.properties },
    required: [...own.required, ...part.required],
    items: own.items ?? part.items,
    choices: own.choices.length > 0 ? own.choices : part.choices,
    values: own.values.length > 0 ? own.values : part.values,
    keywords: { ...part.keywords, ...own.keywords },
  };
}

/** Whether the file leaves an object's fields open, as FastAPI does for a route with no response model. */
export function isUntyped({ type, properties }: Shape): boolean {
  return (type ?? 'object') === 'object' && Object.keys(properties).length === 0;
}

/** A name in lower case with "_" between its words, so that `pageSize` and `page-size` are one. */
export function snakeCase(name: string): string {
  return name
    .replace(/(?<=[a-z\d])[A-Z]/g, '_$&')
    .replace(/[^\p{L}\d]+/gu, '_')
    .replace(/^_|_$/g, '')
    .toLowerCase();
}
