import { expect, test } from 'vitest';
import { routeOf } from '../../analysis/causes/calls.ts';
import type { Call, HttpRequest, Reply } from '../../core/call.ts';
import { wasDone } from '../../core/call-effect.ts';
import { callPattern, patternProblem } from '../../core/call-pattern.ts';
import type { Json } from '../../core/json.ts';
import { nearCall } from '../../core/near-name.ts';
import { blankStep } from '../../core/step.ts';
import { jsonReply } from './content.ts';
import { httpProtocols } from './operations.ts';

function request(route: string, body?: Json, type = 'application/json'): HttpRequest {
  const [method = '', path = ''] = route.split(' ');
  const text = typeof body === 'string' ? body : body === undefined ? '' : JSON.stringify(body);
  return { method, path, headers: [['content-type', type]], body: Buffer.from(text) };
}

function read(sent: HttpRequest, protocolFor = httpProtocols({ trustsVerbs: true })): string {
  const { name, effect } = protocolFor(sent).read(sent);
  return `${name}: ${effect}`;
}

const two = 'query A { order } mutation B { refund }';
const hash = { persistedQuery: { version: 1, sha256Hash: 'ab'.repeat(32) } };

test.each<[Json, string]>([
  [{ query: '{ order(id: 1) { total } me { id } __typename }' }, 'query (order me): read'],
  [{ query: '# mutation\nquery Q { find(text: "} mutation { x") }' }, 'query Q (find): read'],
  [{ query: 'mutation { order: refund }', operationName: null }, 'mutation (refund): write'],
  [{ query: 'mutation { ...F } fragment F on M { ... on M { refund ...F } }' }, 'mutation (refund): write'],
  [{ query: two, operationName: 'A' }, 'query A (order): read'],
  [{ query: two, operationName: 'B' }, 'mutation B (refund): write'],
  [{ query: two }, 'query A (order); POST /graphql mutation B (refund): write'],
  [[{ query: '{ a }' }, { query: '{ b }' }], 'query (a); POST /graphql query (b): read'],
  [[{ query: '{ a }' }, { query: 'mutation {' }], 'query (a); POST /graphql persisted (unreadable): write'],
  [{ operationName: 'Refund', extensions: hash }, 'persisted Refund (abababababab): write'],
  [{ doc_id: 77 }, 'persisted (77): write'],
])('names %j', (body, name) => {
  expect(read(request('POST /graphql', body))).toBe(`POST /graphql ${name}`);
});

const upload = `--b\r\nContent-Disposition: form-data; name="operations"\r\n\r\n{"query":"mutation { upload }"}\r\n--b\r\nContent-Disposition: form-data; name="map"\r\n\r\n{}\r\n--b--`;

test.each<[HttpRequest, string]>([
  [request('GET /api?query=%7Border%7D'), 'GET /api query (order): read'],
  [request('GET /api?query=mutation%7Bpay%7D'), 'GET /api mutation (pay): write'],
  [request(`GET /api?extensions=${JSON.stringify(hash)}`), 'GET /api persisted (abababababab): read'],
  [request('POST /api', '{ order }', 'application/graphql'), 'POST /api query (order): read'],
  [request('POST /api', { query: '{ a }' }, 'application/graphql+json'), 'POST /api query (a): read'],
  [
    request('POST /graphql', upload, 'multipart/form-data; boundary=b'),
    'POST /graphql mutation (upload): write',
  ],
  [
    request('POST /q?query=mutation%7Bpay%7D', { query: '{ a }' }),
    'POST /q query (a); POST /q mutation (pay): write',
  ],
  [request('POST /graphql', { query: 'mutation {' }), 'POST /graphql: write'],
  [request('POST /saved', { title: 'Mine', query: '{ order }' }), 'POST /saved: write'],
  [request('POST /search', { query: 'red shoes' }), 'POST /search: write'],
  [request('POST /payments', { method: 'card', id: 4 }), 'POST /payments: write'],
  [request('POST /', { method: 'sendtoaddress', params: [], id: 1 }), 'POST / rpc (sendtoaddress): write'],
])('reads request %#', (sent, name) => {
  expect(read(sent)).toBe(name);
});

test('knows a persisted query once the agent has sent its text', () => {
  const protocolFor = httpProtocols({ trustsVerbs: false });
  read(request('POST /graphql', { query: '{ order }', extensions: hash }), protocolFor);
  expect(read(request('POST /graphql', { extensions: hash }), protocolFor)).toBe(
    'POST /graphql query (order): read',
  );
});

test("a JSON-RPC method's verb makes it a read only where a wrong guess is harmless", () => {
  const methods = ['getOrder', 'orders.list', 'eth_getBalance', 'delete_list', 'getOrCreate', 'checkOut'];
  const reads = (trustsVerbs: boolean): string[] =>
    methods.filter((method) =>
      read(request('POST /rpc', { jsonrpc: '2.0', method }), httpProtocols({ trustsVerbs })).endsWith('read'),
    );
  expect([reads(true), reads(false)]).toEqual([methods.slice(0, 3), []]);
});

const batch = 'POST /v2/graphql query (order); POST /v2/graphql mutation Refund2 (refundOrder notify)';

test.each([
  ['POST /v2/graphql', true],
  ['/*/graphql/', true],
  ['POST /:version/graphql', true],
  ['mutation refundOrder', true],
  ['mutation Refund2', true],
  ['mutation *', true],
  ['refundOrder', true],
  ['POST /v2/graphql mutation notify', true],
  ['POST /v2/graphql Refund2', true],
  ['POST /v2/graphql query (order)', true],
  [batch, true],
  ['mutation order', false],
  ['mutation refund', false],
  ['POST /other mutation notify', false],
  ['POST /*refund*', false],
])('%s against a batch is %s', (pattern, matches) => {
  expect([callPattern(pattern)(batch), patternProblem(pattern)]).toEqual([matches, undefined]);
});

test('a digit in an operation is no id in a path', () => {
  expect(routeOf('POST /shops/7/graphql query V2 (a)')).toBe('POST /shops/*/graphql query V2 (a)');
});

test.each([
  ['mutation refundOrders', batch, true],
  ['query refundOrder', batch, true],
  ['mutation refundOrder', 'POST /graphql persisted (77)', true],
  ['mutation refundOrder', 'POST /graphql persisted Refund (77)', true],
  ['mutation refundOrder', 'POST /graphql', true],
  ['mutation deleteOrder', batch, false],
  ['mutation refundOrder', 'POST /graphql query (refundOrders)', false],
  ['mutation deleteOrder', 'GET /graphql persisted (77)', false],
])('%s may be hidden in %s: %s', (pattern, name, isNear) => {
  expect(nearCall(pattern, [name]) !== undefined).toBe(isNear);
});

test('a hash hides nothing once its text has been sent', () => {
  expect(
    nearCall('mutation erase', ['POST /graphql persisted A (77)', 'POST /graphql query A (a)']),
  ).toBeUndefined();
});

test('faults keep the envelope, and a repeated reply has the new id', async () => {
  const protocolFor = httpProtocols({ trustsVerbs: true });
  const rpc = (id: number) => protocolFor(request('POST /', { jsonrpc: '2.0', id, method: 'list' }));
  const dataOf = (reply: Reply | undefined): Json => JSON.parse(String(reply?.body.bytes()));
  const reply = jsonReply(200, { id: 1, result: [7] });
  expect(rpc(1).identity).toBe(rpc(2).identity);
  expect(dataOf(await rpc(2).repeated?.(reply))).toEqual({ id: 2, result: [7] });
  expect(dataOf(await rpc(1).emptied(reply, {} as Call))).toEqual({ id: 1, result: [] });
  const graphql = protocolFor(request('POST /', { query: '{ a b }' }));
  expect(
    dataOf(await graphql.emptied(jsonReply(200, { data: { a: [1], b: { c: 2 } } }), {} as Call)),
  ).toEqual({
    data: { a: [], b: null },
  });
});

test('an operation that was answered only with errors was not done', () => {
  const done = (body: Json): boolean =>
    wasDone({
      ...blankStep,
      ...{ index: 1, occurrence: 1, kind: 'tool', name: batch, reached: true, operations: [] },
      request: { method: 'POST', path: '/', headers: [], body: '' },
      real: { status: 200, headers: [], complete: true, body: JSON.stringify(body) },
    });
  const replies: Json[] = [
    { errors: [{}], data: { a: null } },
    { error: {} },
    { errors: [{}], data: { a: 1 } },
    { result: 1, error: null },
  ];
  expect(replies.map(done)).toEqual([false, false, true, true]);
});
