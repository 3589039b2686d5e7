import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';
import formats from 'ajv-formats';
import qs from 'qs';
import type { HttpRequest } from '../../../../core/call.ts';
import { messageOf } from '../../../../core/errors.ts';
import { header } from '../../../../core/headers.ts';
import {
  isObject,
  type Json,
  type JsonObject,
  mapValues,
  parseJson,
  parseRoundedJson,
} from '../../../../core/json.ts';
import { listed } from '../../../../core/text.ts';
import { decodedText } from '../../../../gateway/protocols/content.ts';
import { roundTrips } from '../../../../gateway/protocols/http.ts';
import { splitPath, Unanswerable } from '../stand-in.ts';
import { type Api, isJsonType, type Operation, type Routed } from './api.ts';
import { listOf, objectOf } from './schemas.ts';

/** A request that the real API would refuse too. */
export class Refusal extends Error {
  readonly status: number | 'invalid';

  /** `invalid` is 400 or 422, whichever the operation declares. */
  constructor(status: number | 'invalid', message: string) {
    super(message);
    this.status = status;
  }
}

/** A valid request, whose values have the types that the file gives them. */
export interface Input extends Routed {
  request: HttpRequest;
  query: JsonObject;
  /** Undefined if there is none. A body that is neither JSON nor a form is its text. */
  body: Json | undefined;
  mediaType: string;
}

/** `wire` is text from a path, a query or a form, which is turned into the schema's types. A `fixture` may leave fields out. */
type Source = 'json' | 'wire' | 'fixture';

const formLimits = { depth: 20, arrayLimit: 1000, parameterLimit: 10_000 };
const oneSchema = ['items', 'additionalProperties', 'not', 'contains', 'propertyNames', 'if', 'then', 'else'];
const plainKeyword =
  /^(type|enum|const|format|pattern|multipleOf|uniqueItems|(min|max)(imum|Length|Items|Properties)|exclusiveM(in|ax)imum)$/;

/** Checks values against an API's schemas, each of which is compiled when it is first needed. */
export class Validator {
  readonly #api: Api;
  readonly #engines = new Map<
    Source,
    { ajv: Ajv; added: Set<string>; compiled: WeakMap<object, ValidateFunction> }
  >();
  readonly #parameters = new WeakMap<Operation, JsonObject>();

  constructor(api: Api) {
    this.#api = api;
  }

  /** Throws a `Refusal` if the request breaks the file. */
  async inputOf(routed: Routed, request: HttpRequest): Promise<Input> {
    const { operation, params } = routed;
    const query = qs.parse(splitPath(request.path)[1], formLimits) as JsonObject;
    const flat = new URLSearchParams(splitPath(request.path)[1]);
    const given: Record<string, JsonObject> = { path: { ...params }, query, header: {} };
    for (const { name, in: place, schema, separator } of operation.parameters) {
      const values = given[place] ?? {};
      // A name such as `page[size]` is declared whole.
      const whole =
        place === 'header'
          ? header(request.headers, name.toLowerCase())
          : name.includes('[') && flat.get(name);
      if (typeof whole === 'string') values[name] = whole;
      const value = values[name];
      if (typeof value === 'string' && this.#api.schemas.shapeOf(schema).type === 'array')
        values[name] = separator ? value.split(separator) : [value];
    }
    const problem = this.problemWith(given, this.#parametersOf(operation), 'wire');
    if (problem) throw new Refusal('invalid', problem);
    const mediaType = (header(request.headers, 'content-type') ?? '')
      .replace(/;.*/s, '')
      .trim()
      .toLowerCase();
    return { ...routed, request, query, mediaType, body: await this.#bodyOf(operation, request, mediaType) };
  }

  /** What is wrong with a value, if anything. */
  problemWith(value: Json, schema: Json, source: Source, name = ''): string | undefined {
    if (!isObject(schema)) return undefined;
    const validate = this.#compiled(schema, source);
    return validate(value) ? undefined : describe(validate.errors ?? [], name);
  }

  async #bodyOf(
    { bodies, needsBody }: Operation,
    request: HttpRequest,
    mediaType: string,
  ): Promise<Json | undefined> {
    const types = Object.keys(bodies);
    const text = decodedText(request.body, request.headers);
    // A form with no fields is an empty body.
    const isForm = /^(application\/x-www-form-urlencoded|multipart\/form-data)$/.test(mediaType);
    if (text === '' && !(isForm && types.includes(mediaType))) {
      if (needsBody) throw new Refusal('invalid', 'the request needs a body');
      return undefined;
    }
    const type =
      types.find((each) => each.toLowerCase().replace(/;.*/s, '') === mediaType) ??
      types.find((each) => each.includes('*') || (isJsonType(each) && isJsonType(mediaType)));
    // Many servers read JSON whatever the request calls it, and many do not.
    if (type === undefined && types.some(isJsonType) && parseJson(text) !== undefined)
      throw new Unanswerable(
        `its JSON is sent as "${mediaType}", and the file does not say whether the API takes that. Have the agent set Content-Type, or list that type in the file.`,
      );
    if (type === undefined && types.length > 0)
      throw new Refusal(415, `the body must be ${listed(types, 'or')}`);
    const body = isForm
      ? await formOf(request, text, mediaType)
      : isJsonType(mediaType)
        ? parseRoundedJson(text)
        : text;
    if (body === undefined) throw new Refusal('invalid', 'the body is not valid JSON');
    if (!roundTrips(body))
      throw new Unanswerable('its body has a whole number over 2^53, which would be rounded.');
    if (typeof body === 'string' && !isJsonType(mediaType)) return body;
    const problem = this.problemWith(body, bodies[type ?? ''] ?? true, isForm ? 'wire' : 'json', 'body');
    if (problem) throw new Refusal('invalid', problem);
    return body;
  }

  #parametersOf(operation: Operation): JsonObject {
    const schemaFor = (place: string): JsonObject => {
      // OpenAPI says to ignore a parameter for these headers.
      const own = operation.parameters.filter(
        (each) =>
          each.in === place &&
          !(place === 'header' && /^(accept|content-type|authorization)$/i.test(each.name)),
      );
      return {
        properties: Object.fromEntries(own.map(({ name, schema }) => [name, schema])),
        required: own.flatMap(({ name, required }) => (required ? name : [])),
      };
    };
    const schema = this.#parameters.get(operation) ?? {
      properties: { path: schemaFor('path'), query: schemaFor('query'), header: schemaFor('header') },
    };
    this.#parameters.set(operation, schema);
    return schema;
  }

  #compiled(schema: JsonObject, source: Source): ValidateFunction {
    const engine = this.#engines.get(source) ?? {
      ajv: newAjv(source),
      added: new Set(),
      compiled: new WeakMap(),
    };
    this.#engines.set(source, engine);
    const { ajv, added, compiled } = engine;
    const refer = (reference: string): string => {
      const id = `schema:${Buffer.from(reference).toString('hex')}`;
      if (added.has(id)) return id;
      added.add(id);
      ajv.addSchema(this.#standard(this.#api.schemas.target(reference), source, refer), id);
      return id;
    };
    try {
      const validate = compiled.get(schema) ?? ajv.compile(this.#standard(schema, source, refer));
      compiled.set(schema, validate);
      return validate;
    } catch (error) {
      throw new Unanswerable(
        `a schema for it cannot be used (${messageOf(error)}). Correct the OpenAPI file.`,
      );
    }
  }

  /** A schema of OpenAPI 3.0 or 3.1 as JSON Schema, draft 7. */
  #standard(
    schema: Json | undefined,
    source: Source,
    refer: (reference: string) => string,
  ): JsonObject | boolean {
    if (!isObject(schema)) return schema !== false;
    const { schemas } = this.#api;
    const inner = (part: Json | undefined): Json => this.#standard(part, source, refer);
    const result = Object.fromEntries(Object.entries(schema).filter(([key]) => plainKeyword.test(key)));
    for (const key of oneSchema) if (key in schema) result[key] = inner(schema[key]);
    for (const key of ['properties', 'patternProperties'])
      if (key in schema) result[key] = mapValues(objectOf(schema[key]), inner);
    // The choices of a `oneOf` often overlap in published files, and the real API takes a value that fits two.
    for (const [key, as] of Object.entries({
      allOf: 'allOf',
      oneOf: 'anyOf',
      anyOf: 'anyOf',
      prefixItems: 'items',
    }))
      if (key in schema) result[as] = listOf(schema[key]).map(inner);
    for (const [flag, bound] of Object.entries({
      exclusiveMinimum: 'minimum',
      exclusiveMaximum: 'maximum',
    })) {
      if (result[flag] === true && result[bound] !== undefined) result[flag] = result[bound];
      else if (typeof result[flag] === 'boolean') delete result[flag];
    }
    if (schema.dependentRequired) result.dependencies = schema.dependentRequired;
    // A fixture names other resources in short, and published schemas nest hundreds of them.
    if (typeof schema.$ref === 'string')
      Object.assign(result, source === 'fixture' ? this.#outline(schema) : { $ref: refer(schema.$ref) });
    if (source !== 'fixture' && Array.isArray(schema.required)) {
      const shape = schemas.shapeOf(schema);
      result.required = schema.required.filter(
        (name) => !schemas.propertyOf(shape, String(name))?.keywords.readOnly,
      );
    }
    if (schema.nullable !== true) return result;
    // Text is never null, and an empty one would be turned into it.
    return source === 'wire' ? result : { anyOf: [result, { type: 'null' }] };
  }

  /** Only the type and values of what a reference leads to. */
  #outline(schema: JsonObject): JsonObject {
    const { type, values, nullable, choices } = this.#api.schemas.shapeOf(schema);
    if (!type || choices.length > 0) return {};
    const orNull = nullable ? [null] : [];
    return values.length > 0 ? { enum: [...values, ...orNull] } : { type: [type, ...orNull.map(String)] };
  }
}

/** Draft 7 stops at the first choice that fits. Later drafts try them all, and would turn `false` into null on the way. */
function newAjv(source: Source): Ajv {
  const ajv = new Ajv({
    strict: false,
    logger: false,
    meta: false,
    validateSchema: false,
    unicodeRegExp: false,
    ownProperties: true,
    coerceTypes: source === 'wire',
  });
  formats.default(ajv, ['date', 'email', 'uuid', 'int32', 'ipv4', 'ipv6']);
  // Most servers take a time with no zone.
  return ajv.addFormat('date-time', formats.default.get('iso-date-time'));
}

/** The deepest error is the most telling one, where a value fitted none of several choices. */
function describe(errors: readonly ErrorObject[], name: string): string {
  const [error] = errors.toSorted((a, b) => b.instancePath.length - a.instancePath.length);
  const { additionalProperty, allowedValues } = error?.params ?? {};
  const detail = additionalProperty ?? (Array.isArray(allowedValues) ? allowedValues.join(', ') : undefined);
  const place = `${name}${error?.instancePath}`.replace(/^\//, '').replaceAll('/', '.');
  return `${place} ${error?.message}${detail === undefined ? '' : `: ${detail}`}`.trim();
}

/** A file in a form is kept as its name. */
async function formOf(request: HttpRequest, text: string, mediaType: string): Promise<JsonObject> {
  if (mediaType !== 'multipart/form-data') return qs.parse(text, formLimits) as JsonObject;
  const headers = { 'content-type': header(request.headers, 'content-type') ?? '' };
  const form = await new Response(Buffer.from(request.body), { headers }).formData().catch(() => {
    throw new Refusal('invalid', 'the body is not a valid form');
  });
  const fields = [...form].map(([name, value]): [string, string] => [
    name,
    typeof value === 'string' ? value : value.name,
  ]);
  return qs.parse(String(new URLSearchParams(fields)), formLimits) as JsonObject;
}
