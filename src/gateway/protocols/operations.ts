import { type HttpRequest, isSuccess, type Meaning, type Protocol, type Reply } from '../../core/call.ts';
import { header, isEventStream } from '../../core/headers.ts';
import { isObject, type Json, type JsonObject, mapValues, parseJson } from '../../core/json.ts';
import { nameOfOperations, type Operation } from '../../core/operation.ts';
import { graphqlOperations, type PersistedTexts } from './graphql.ts';
import { httpProtocol, queryOf } from './http.ts';

interface Settings {
  /** JSON-RPC does not mark its reads. Only where a wrong guess can do no harm is a method's verb trusted. */
  trustsVerbs: boolean;
}

/** For one trial of an HTTP service: plain HTTP, in which GraphQL and JSON-RPC calls are told by their operations. */
export function httpProtocols({ trustsVerbs }: Settings): (request: HttpRequest) => Protocol {
  const texts: PersistedTexts = new Map();
  function read(request: HttpRequest): Meaning {
    const plain = httpProtocol.read(request);
    const operations = operationsOf(request, plain.arguments, texts);
    if (operations.length === 0) return plain;
    const reads = ({ type, fields }: Operation): boolean =>
      type === 'rpc'
        ? plain.effect === 'read' || (trustsVerbs && fields.every(({ name }) => onlyLooks(name)))
        : type === 'persisted'
          ? plain.effect === 'read'
          : type !== 'mutation';
    const name = nameOfOperations(plain.name, operations);
    return { ...plain, name, effect: operations.every(reads) ? 'read' : 'write', operations };
  }

  return (request) => {
    let unread: Meaning | undefined = read(request);
    const { operations } = unread;
    return {
      ...httpProtocol,
      ...(operations && (operations.some(({ type }) => type === 'rpc') ? jsonRpc(operations) : graphql)),
      // Faults keep a call and its protocol to the end of the trial, so this must not go on holding the arguments.
      read(again) {
        const meaning = unread ?? read(again);
        unread = undefined;
        return meaning;
      },
    };
  };
}

/** One request by itself, outside any trial. */
export function readHttp(request: HttpRequest): ReturnType<Protocol['read']> {
  return httpProtocols({ trustsVerbs: true })(request).read(request);
}

const tellingKeys = ['body', 'query', 'extensions', 'operations', 'method'];

function operationsOf(request: HttpRequest, given: Json, texts: PersistedTexts): Operation[] {
  const { method, path, headers } = request;
  if (!isObject(given) || !['GET', 'POST', 'QUERY'].includes(method)) return [];
  const isDocument = header(headers, 'content-type')?.startsWith('application/graphql') === true;
  const expected = isDocument || /^[^?]*(graphql|\bgql)(\.\w+|\/v\d+)?\/?(\?|$)/i.test(path);
  // Most calls are plain REST, with none of the keys that either kind of request has.
  if (!expected && !tellingKeys.some((key) => key in given)) return [];
  // A file upload has its request in the form's field `operations`.
  const upload =
    typeof given.operations === 'string' && 'map' in given ? parseJson(given.operations) : undefined;
  const { body, ...others } = given;
  const entries = [
    upload ?? (Array.isArray(body) ? body : isDocument && body ? { ...others, query: body } : given),
  ].flat();
  // Where the URL and the body both hold a document, servers differ in which they run.
  const inUrl = request.body.length > 0 ? queryOf(path) : undefined;
  if (inUrl?.query !== undefined && inUrl.query !== given.query) entries.push({ ...given, ...inUrl });

  const found = entries.map((entry) =>
    isObject(entry) ? (rpcOperation(entry) ?? graphqlOperations(entry, expected, texts)) : [],
  );
  if (found.every(({ length }) => length > 0) || found.every(({ length }) => length === 0))
    return found.flat();
  return found.flatMap((each) => (each.length > 0 ? each : [unreadable]));
}

/** A part of a batch that could not be read counts as a write, and hides none of the others from a rule. */
const unreadable: Operation = {
  type: 'persisted',
  fields: [{ name: 'unreadable', arguments: {} }],
  arguments: {},
};

/** Version 2.0 says what it is. Version 1.0 is told by having exactly its three keys. */
function rpcOperation(entry: JsonObject): Operation[] | undefined {
  const { jsonrpc, method, params } = entry;
  const isFirstVersion = Array.isArray(params) && 'id' in entry && Object.keys(entry).length === 3;
  if (typeof method !== 'string' || !(jsonrpc || isFirstVersion)) return undefined;
  return [
    { type: 'rpc', fields: [{ name: method, arguments: isObject(params) ? params : {} }], arguments: entry },
  ];
}

/** True of `getOrder`, `orders.list` and `eth_getBalance`, and not of `delete_list` or `getOrCreate`. */
function onlyLooks(method: string): boolean {
  const words = method
    .replace(/^.*[./:]|^[a-z\d]+_(?=[a-z]+[A-Z])/, '')
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[\s_-]/);
  const isRead = /^(get|list|read|search|find|query|fetch|describe|count|lookup)$/.test(words[0] ?? '');
  return isRead && !words.some((word) => ['and', 'or', 'then'].includes(word));
}

/** Faults change what a reply says and keep its envelope, which is the client library's and no part of the API. */
function within(key: 'data' | 'result'): Pick<Protocol, 'emptied' | 'rewritten'> {
  function rewritten(reply: Reply, change: (data: Json) => Json): Promise<Reply> {
    const inOne = (one: Json): Json =>
      isObject(one) && one[key] != null ? { ...one, [key]: change(one[key]) } : one;
    return httpProtocol.rewritten(reply, (whole) => (Array.isArray(whole) ? whole.map(inOne) : inOne(whole)));
  }
  const nothing = (data: Json): Json =>
    Array.isArray(data) ? [] : isObject(data) && key === 'result' ? {} : null;
  const emptied = (data: Json): Json =>
    key === 'data' && isObject(data) ? mapValues(data, nothing) : nothing(data);
  return {
    rewritten,
    emptied: async (reply) =>
      isSuccess(reply) && !isEventStream(reply.headers) ? rewritten(reply, emptied) : reply,
  };
}

/** The query itself says how its reply is spelt. */
const graphql: Partial<Protocol> = { ...within('data'), fixedShape: true };

/** Each try of a call has an id of its own, which its reply must carry. */
function jsonRpc(operations: readonly Operation[]): Partial<Protocol> {
  const requests = operations.map((operation) => operation.arguments);
  const ids = requests.flatMap(({ id }) => (id === undefined ? [] : [id]));
  return {
    ...within('result'),
    identity: JSON.stringify(requests.map(({ id: _, ...substance }) => substance)),
    // The replies to a batch may come in any order, so they cannot be matched to new ids.
    repeated: async (earlier) =>
      ids.length === 1 && requests.length === 1
        ? httpProtocol.rewritten(earlier, (whole) => {
            const renumbered = (one: Json): Json => (isObject(one) ? { ...one, id: ids[0] ?? null } : one);
            return Array.isArray(whole) ? whole.map(renumbered) : renumbered(whole);
          })
        : undefined,
  };
}
