import { Body, type Reply } from '../../../../core/call.ts';
import { HarnessError, messageOf, suggest } from '../../../../core/errors.ts';
import { isObject, type Json, type JsonObject } from '../../../../core/json.ts';
import { emptyReply, jsonReply, withBody } from '../../../../gateway/protocols/content.ts';
import type { FactoryContext } from '../servers.ts';
import { Unanswerable } from '../stand-in.ts';
import type { Api, Operation } from './api.ts';
import type { Description } from './description.ts';
import { locate } from './fixture.ts';
import type { Store } from './store.ts';
import { type Input, Refusal } from './validation.ts';

/**
 * What the `module` of an `openapi` service exports. It gives a handler for each operation that it takes over, by the
 * operation's method and path or by its `operationId`.
 *
 * @example
 * const operations: OperationsFactory = ({ store }) => ({
 *   'POST /orders/{id}/cancel': ({ params }) => store.update(`/orders/${params.id}`, { status: 'cancelled' }),
 * });
 */
export type OperationsFactory = (
  trial: FactoryContext & { store: ResourceStore },
) => Handlers | Promise<Handlers>;

type Handlers = Record<string, (call: OperationCall) => unknown>;

/** A request that has passed validation. A handler returns a `Response`, or the JSON of a success. */
export interface OperationCall {
  params: Record<string, string>;
  query: JsonObject;
  body: Json | undefined;
  headers: Headers;
  /** Does what the stand-in would have done, and gives its reply. */
  next(): Response;
}

/** The trial's resources, by path. To update or delete an item that is not there answers the call with a 404. */
interface ResourceStore {
  list(path: string): JsonObject[];
  get(path: string): JsonObject | undefined;
  create(path: string, fields: JsonObject): JsonObject;
  update(path: string, fields: JsonObject): JsonObject;
  delete(path: string): void;
}

/** A module gets copies, so that no change can pass the record by. */
export function resourceStore(description: Description, store: Store, now: () => Date): ResourceStore {
  const at = (path: string): ReturnType<typeof locate> =>
    locate(path, description, (problem) => new HarnessError(`"${path}" ${problem}`));
  const asJson = (fields: JsonObject): JsonObject => JSON.parse(JSON.stringify(fields));
  return {
    list: (path) => store.rows(at(path)).map(({ data }) => structuredClone(data)),
    get: (path) => structuredClone(store.find(at(path))?.data),
    create: (path, fields) => structuredClone(store.insert(at(path), asJson(fields), now()).data),
    update(path, fields) {
      const row = store.get(at(path));
      store.update(row, { ...row.data, ...asJson(fields) }, now());
      return structuredClone(row.data);
    },
    delete: (path) => store.delete(store.get(at(path))),
  };
}

export type Handler = (input: Input, next: () => Reply) => Promise<Reply>;

/** The handlers that a module made, by operation. */
export function handlersIn(made: unknown, specifier: string, api: Api): Map<Operation, Handler> {
  if (!isObject(made) || 'fetch' in made)
    throw new HarnessError(
      `beside "openapi", ${specifier} must return a handler for each operation that it takes over: { "${api.operations[0]?.name}": (call) => … }`,
    );
  return new Map(
    Object.entries(made).map(([key, handle]) => {
      const operation = api.operations.find(({ name, source }) => key === name || key === source.operationId);
      if (!operation) {
        const known = api.operations.map(({ name, source }) =>
          key.includes(' ') ? name : String(source.operationId ?? name),
        );
        throw new HarnessError(
          `${specifier} handles "${key}", which is no operation of the API. ${suggest(key, known)}`,
        );
      }
      if (typeof handle !== 'function')
        throw new HarnessError(`in ${specifier}, "${key}" must be a function.`);
      return [operation, handlerOf(handle as Handlers[string], specifier, api.success(operation).status)];
    }),
  );
}

function handlerOf(handle: Handlers[string], specifier: string, status: number): Handler {
  return async ({ params, query, body, request }, next) => {
    const call = { params, query, body: structuredClone(body), headers: new Headers(request.headers) };
    let result: unknown;
    try {
      result = await handle({ ...call, next: () => asResponse(next()) });
    } catch (error) {
      if (error instanceof Refusal || error instanceof Unanswerable) throw error;
      throw new Unanswerable(`${specifier} threw: ${messageOf(error)}`);
    }
    if (result instanceof Response) {
      const reply = { status: result.status, headers: [...result.headers], body: Body.of('') };
      return withBody(reply, new Uint8Array(await result.arrayBuffer()));
    }
    if (status === 204) return emptyReply(status);
    if (result === undefined)
      throw new Unanswerable(`${specifier} returned nothing. Return a Response, or the reply's JSON.`);
    return jsonReply(status, result as Json);
  };
}

function asResponse({ status, headers, body }: Reply): Response {
  return new Response(status === 204 ? null : body.bytes().toString(), { status, headers });
}
