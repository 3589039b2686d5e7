import { unescape as decode } from 'node:querystring';
import { type MatchFunction, match, type Token } from 'path-to-regexp';
import { InputError } from '../../../../core/errors.ts';
import { isObject, type Json, type JsonObject, mapValues } from '../../../../core/json.ts';
import { readData } from '../../../../files/data.ts';
import { listOf, objectOf, Schemas, type Shape } from './schemas.ts';

export interface Parameter {
  name: string;
  in: string;
  required: boolean;
  schema: Json;
  /** What separates the items of a list that is sent as one value. */
  separator?: string;
  description: string;
  /** True for a path parameter that may hold slashes. */
  spans: boolean;
}

export interface Operation {
  /** `POST /refunds/{id}/cancel` */
  name: string;
  method: string;
  path: string;
  /** As the file has it. */
  source: JsonObject;
  parameters: Parameter[];
  /** The schema of its request's body, by media type. */
  bodies: JsonObject;
  needsBody: boolean;
  /** By status. */
  responses: JsonObject;
}

/** An operation, and the values that a path gives its parameters. */
export interface Routed {
  operation: Operation;
  params: Record<string, string>;
}

/** A response as the file declares it. */
export interface Declared {
  status: number;
  shape: Shape;
  /** False if it has content, and none of it is JSON. */
  isJson: boolean;
  /** In lower case. */
  headers: string[];
}

const methods = ['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'query'];
const separators: Record<string, string> = { spaceDelimited: ' ', pipeDelimited: '|' };

export const isJsonType = (type: string): boolean => /[/+]json\b|^\*\/\*/i.test(type);

/** An OpenAPI file: its operations, and which of them a request is for. */
export class Api {
  readonly schemas: Schemas;
  readonly operations: Operation[];
  /** The paths of its servers' addresses, such as `/v1`. A request may have one of them in front, or none. */
  readonly bases: string[];
  /** The query parameters that carry a key. */
  readonly keyParameters: string[];
  /** Whether its replies can report an `idempotency_error`, though no operation need list the header for a key. */
  readonly reportsIdempotency: boolean;
  readonly #routes: { operation: Operation; fits: Matcher }[];

  static async read(file: string): Promise<Api> {
    const root = await readData(file);
    if (isObject(root) && root.swagger !== undefined)
      throw new InputError('this is Swagger 2.0. Convert it to OpenAPI 3, as swagger2openapi does.', {
        file,
      });
    if (!isObject(root) || !/^3\b/.test(String(root.openapi)) || !isObject(root.paths))
      throw new InputError('this is no OpenAPI 3 file. It must have "openapi: 3.x" and "paths".', { file });
    const api = new Api(root, file);
    if (api.operations.length === 0)
      throw new InputError('its "paths" have no operation. Add one.', { file });
    return api;
  }

  constructor(root: JsonObject, file: string) {
    const schemas = new Schemas(root);
    const { references, types, reportsIdempotency } = survey(root);
    const odd = [...types].find((type) => !/^(object|array|string|integer|number|boolean|null)$/.test(type));
    if (odd !== undefined)
      throw new InputError(
        `"${odd}" is no type for a schema with properties or items. Write "object" or "array".`,
        { file },
      );
    for (const reference of references) {
      if (schemas.target(reference) !== undefined) continue;
      const problem = reference.startsWith('#')
        ? 'leads to nothing in the file. Correct it.'
        : 'leads to another file. Join them into one, as "redocly bundle" does.';
      throw new InputError(`the $ref "${reference}" ${problem}`, { file });
    }
    this.schemas = schemas;
    this.reportsIdempotency = reportsIdempotency;
    this.operations = Object.entries(objectOf(root.paths))
      .filter(([path]) => path.startsWith('/'))
      .flatMap(([path, item]) => this.#operationsAt(path, schemas.resolved(item)));
    this.bases = [...new Set(listOf(root.servers).map((server) => baseOf(objectOf(server))))].filter(Boolean);
    this.keyParameters = Object.values(objectOf(objectOf(root.components).securitySchemes))
      .map((scheme) => schemas.resolved(scheme))
      .flatMap((scheme) => (scheme.in === 'query' ? String(scheme.name) : []));
    this.#routes = this.operations
      .toSorted((a, b) => specificity(a).localeCompare(specificity(b)))
      .map((operation) => ({ operation, fits: matcherOf(operation) }));
  }

  /** The operations whose path fits, with the most specific first. */
  routes(pathname: string): Routed[] {
    const bare = this.bases.flatMap((base) =>
      `${pathname}/`.startsWith(`${base}/`) ? pathname.slice(base.length) : [],
    );
    for (const path of [...bare, pathname].map((each) => each.replace(/\/$/, ''))) {
      const found = this.#routes.flatMap(({ operation, fits }) => {
        const fit = fits(path);
        return fit ? { operation, params: mapValues(fit.params, (value) => [value].flat().join('/')) } : [];
      });
      if (found.length > 0) return found;
    }
    return [];
  }

  route(method: string, pathname: string): Routed | undefined {
    return this.routes(pathname).find(({ operation }) => operation.method === method);
  }

  /** The first of these responses that the operation declares. `status` stands for a range such as `2XX`. */
  declared({ responses }: Operation, keys: readonly string[], status: number): Declared {
    const key = keys.find((each) => Object.hasOwn(responses, each)) ?? '';
    const response = this.schemas.resolved(responses[key]);
    const content = Object.entries(objectOf(response.content));
    const json = content.find(([type]) => isJsonType(type));
    return {
      status: Number(key) || status,
      shape: this.schemas.shapeOf(objectOf(json?.[1]).schema),
      isJson: json !== undefined || content.length === 0,
      headers: Object.keys(objectOf(response.headers)).map((name) => name.toLowerCase()),
    };
  }

  success(operation: Operation, creates = operation.method === 'POST'): Declared {
    return this.declared(operation, [...(creates ? ['201'] : []), '200', '201', '202', '204', '2XX'], 200);
  }

  /** The shape of the body that an operation takes. */
  bodyOf({ bodies }: Operation): Shape {
    return this.schemas.shapeOf(
      bodies[Object.keys(bodies).find(isJsonType) ?? ''] ?? Object.values(bodies)[0],
    );
  }

  #operationsAt(path: string, item: JsonObject): Operation[] {
    return methods.flatMap((key) => {
      const source = item[key];
      if (!isObject(source)) return [];
      const method = key.toUpperCase();
      const given = [...listOf(item.parameters), ...listOf(source.parameters)].map((each) =>
        this.#parameter(each),
      );
      const body = this.schemas.resolved(source.requestBody);
      const content = Object.entries(objectOf(body.content));
      return {
        name: `${method} ${path}`,
        method,
        path,
        source,
        parameters: [...new Map(given.map((each) => [`${each.in} ${each.name}`, each])).values()],
        bodies: Object.fromEntries(content.map(([type, media]) => [type, objectOf(media).schema ?? {}])),
        needsBody: body.required === true,
        responses: objectOf(source.responses),
      };
    });
  }

  #parameter(given: Json): Parameter {
    const {
      name,
      in: place,
      required,
      schema = {},
      style,
      explode,
      description,
    } = this.schemas.resolved(given);
    const isJoined = place !== 'query' || explode === false || Object.hasOwn(separators, String(style));
    return {
      name: String(name),
      in: String(place),
      required: required === true,
      schema,
      ...(isJoined && { separator: separators[String(style)] ?? ',' }),
      spans: this.schemas.resolved(given)['x-multi-segment'] === true,
      description: typeof description === 'string' ? description : '',
    };
  }
}

/** One pass over the whole file. */
function survey(root: JsonObject): {
  references: Set<string>;
  types: Set<string>;
  reportsIdempotency: boolean;
} {
  const found = { references: new Set<string>(), types: new Set<string>(), reportsIdempotency: false };
  // A Set is also the queue, and keeps YAML's aliases from being walked twice.
  const values = new Set<JsonObject | Json[]>([root]);
  for (const value of values) {
    if (Array.isArray(value)) found.reportsIdempotency ||= value.includes('idempotency_error');
    else if (typeof value.$ref === 'string') found.references.add(value.$ref);
    else if (typeof value.type === 'string' && isObject(value.properties ?? value.items))
      found.types.add(value.type);
    for (const [key, inner] of Object.entries(value))
      if (typeof inner === 'object' && inner && !/^(examples?$|x-)/.test(key)) values.add(inner);
  }
  return found;
}

function baseOf({ url, variables }: JsonObject): string {
  return String(url ?? '')
    .replace(/\{([^{}]*)\}/g, (_, name: string) => String(objectOf(objectOf(variables)[name]).default ?? ''))
    .replace(/^([^/]*:)?\/\/[^/]*|^[^/]*/, '')
    .replace(/\/+$/, '');
}

/** Sorts `/users/me` before `/users/{id}:ban`, and that before `/users/{id}`. A longer path comes before its beginning. */
function specificity({ path }: Operation): string {
  const ranks = path
    .split('/')
    .map((segment) => (/^\{[^{}]*\}$/.test(segment) ? 2 : Number(segment.includes('{'))));
  return `${ranks.join('')}3`;
}

type Matcher = MatchFunction<Record<string, string | string[]>>;

function matcherOf({ path, parameters }: Operation): Matcher {
  const tokens = path
    .replace(/\/$/, '')
    .split(/\{([^{}]+)\}/)
    .map((text, index): Token => {
      if (index % 2 === 0) return { type: 'text', value: text };
      return {
        type: parameters.some(({ name, spans }) => spans && name === text) ? 'wildcard' : 'param',
        name: text,
      };
    });
  return match({ tokens }, { sensitive: true, trailing: false, decode });
}
