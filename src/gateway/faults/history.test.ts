// The faults that depend on what was said earlier in the trial.
import { describe, expect, test } from 'vitest';
import { Body } from '../../core/call.ts';
import { jsonReply, textReply } from '../protocols/content.ts';
import { httpProtocol } from '../protocols/http.ts';
import { mcpProtocol } from '../protocols/mcp/protocol.ts';
import { ModelCalls } from '../protocols/models/model-calls.ts';
import { redisProtocol } from '../protocols/redis/protocol.ts';
import { s3Protocol } from '../protocols/s3/protocol.ts';
import { faults } from './index.ts';
import { Injector } from './injector.ts';
import { faultRules } from './mix.ts';

/** A trial in which the fault strikes the first call that it can. Gives a function that makes a call. */
function trialWith(kind, protocolFor = () => httpProtocol) {
  const [rule] = faultRules([{ kind, weight: 1 }], faults);
  const strikes = () => injector.counts.delivered === 0;
  const injector = new Injector([{ ...rule, strikes }], {
    seed: 1,
    task: 't',
    repeat: 1,
    lambda: 1,
    burstiness: 0,
  });
  return async (route, answer, { headers = {}, body } = {}) => {
    const [method, path] = route.split(' ');
    const request = {
      method,
      path,
      headers: Object.entries(headers),
      body: Buffer.from(body ? JSON.stringify(body) : ''),
    };
    const protocol = protocolFor(request);
    const call = {
      ...protocol.read(request),
      service: 'shop',
      request,
      protocol,
      signal: AbortSignal.abort(),
    };
    const real = answer?.body instanceof Body ? answer : jsonReply(200, answer);
    const { reply, fault } = await injector.deliver(call, async () => real, true);
    return { status: reply.status, text: reply.body.bytes().toString(), fault };
  };
}

describe('token-expired', () => {
  const bearer = (token) => ({ headers: { authorization: `Bearer ${token}` } });

  test.each([
    ['a bearer token', (token) => ({ access_token: token }), bearer],
    [
      'a cookie',
      (token) => jsonReply(200, {}, [['set-cookie', `sid=${token}; Path=/`]]),
      (token) => ({ headers: { cookie: `theme=dark; sid=${token}` } }),
    ],
    ['an argument', (token) => ({ token }), (token) => ({ body: { session_token: token } })],
  ])('refuses %s until the agent has another', async (_, issue, carry) => {
    const call = trialWith('token-expired');
    await call('POST /sessions', issue('t1'));
    const statuses = [];
    for (const route of ['POST /notes', 'POST /tags'])
      statuses.push((await call(route, {}, carry('t1'))).status);
    statuses.push((await call('POST /sessions', issue('t2'), carry('t1'))).status);
    for (const token of ['t2', 't1']) statuses.push((await call('POST /notes', {}, carry(token))).status);
    expect(statuses).toEqual([401, 401, 200, 200, 401]);
  });

  test('takes the same token again once it is handed out again', async () => {
    const call = trialWith('token-expired');
    await call('POST /login', { token: 'fixed' });
    expect((await call('GET /me', {}, bearer('fixed'))).status).toBe(401);
    await call('POST /auth/refresh', { token: 'fixed' }, bearer('fixed'));
    expect((await call('GET /me', {}, bearer('fixed'))).status).toBe(200);
  });

  test('spares a key from the settings, even if a service echoes it, and a cursor', async () => {
    const call = trialWith('token-expired');
    await call('GET /me', { key: 'own-key', next_page_token: 'p2' }, bearer('own-key'));
    expect((await call('GET /notes?page_token=p2', {}, bearer('own-key'))).fault).toBe(null);
  });
});

const mcp = (request) => mcpProtocol(request, { tools: new Map(), failsAsTool: () => true });
const rpc = (method, session, params = {}, more = {}) => ({
  headers: { ...(session && { 'mcp-session-id': session }), ...more },
  body: { jsonrpc: '2.0', id: method.length, method, params },
});
const result = (value, session) =>
  jsonReply(200, { jsonrpc: '2.0', id: 1, result: value }, session ? [['mcp-session-id', session]] : []);

describe('session-expired', () => {
  test('loses a session for every message until the client initialises again', async () => {
    const call = trialWith('session-expired', mcp);
    const status = async (method, session, issued) =>
      (await call('POST /', result({}, issued), rpc(method, session, { name: 'save' }))).status;
    expect([
      await status('initialize', undefined, 's1'),
      await status('tools/list', 's1'),
      await status('tools/call', 's1'),
      await status('tools/list', 's1'),
      await status('initialize', undefined, 's2'),
      await status('tools/call', 's2'),
    ]).toEqual([200, 200, 404, 404, 200, 200]);
  });

  test('spares a client on stdio', async () => {
    const sent = rpc('tools/call', 's1', { name: 'save' }, { 'user-agent': 'seatrial-stdio' });
    expect((await trialWith('session-expired', mcp)('POST /', result({}), sent)).fault).toBe(null);
  });
});

describe('read-lag', () => {
  const [old, made] = [
    { id: 1, text: 'a' },
    { id: 2, text: 'a' },
  ];

  test.each([
    ['a list', 'GET /notes', { data: [old, made] }, { status: 200, text: '{"data":[{"id":1,"text":"a"}]}' }],
    ['a list of values', 'GET /notes', ['z', 'a'], { status: 200, text: '["z"]' }],
    ['the record', 'GET /notes/2', made, { status: 404 }],
    ['another record', 'GET /notes/1', old, { fault: null }],
  ])('gives %s as it was before a creation, once', async (_, route, real, lagging) => {
    const call = trialWith('read-lag');
    await call('POST /notes', made, { body: { text: 'a' } });
    expect(await call(route, real)).toMatchObject(lagging);
    expect(await call(route, real)).toEqual({ status: 200, text: JSON.stringify(real), fault: null });
  });

  test('gives the earlier reply after an update, and never hides the record', async () => {
    const call = trialWith('read-lag');
    const paid = { id: 1, status: 'paid' };
    await call('GET /orders/1', { id: 1, status: 'open' });
    await call('PATCH /orders/1', paid, { body: { status: 'paid' } });
    expect((await call('GET /orders', [paid])).fault).toBe(null);
    expect((await call('GET /orders/1', paid)).text).toBe('{"id":1,"status":"open"}');
  });
});

describe('paged', () => {
  test("cuts MCP's list of tools, and serves the rest under the new request's id", async () => {
    const call = trialWith('paged', mcp);
    const tools = ['look', 'save', 'send'].map((name) => ({ name }));
    const first = JSON.parse((await call('POST /', result({ tools }), rpc('tools/list'))).text).result;
    const rest = await call('POST /', result({}), rpc('tools/list', undefined, { cursor: first.nextCursor }));
    expect(first.tools).toEqual(tools.slice(0, 1));
    expect(JSON.parse(rest.text)).toEqual({ jsonrpc: '2.0', id: 10, result: { tools: tools.slice(1) } });
  });

  test("cuts S3's list of objects", async () => {
    const call = trialWith('paged', () => s3Protocol);
    const list = (inner) => `<ListBucketResult>${inner}</ListBucketResult>`;
    const [a, b] = ['a', 'b'].map((key) => `<Contents><Key>${key}</Key></Contents>`);
    const real = textReply(
      200,
      'application/xml',
      list(`<KeyCount>2</KeyCount><IsTruncated>false</IsTruncated>${a}${b}`),
    );
    const { text } = await call('GET /files?list-type=2', real);
    const [, token] = /<NextContinuationToken>(\d+)/.exec(text);
    expect(text).toBe(
      list(
        `<KeyCount>1</KeyCount><IsTruncated>true</IsTruncated><NextContinuationToken>${token}</NextContinuationToken>${a}`,
      ),
    );
    expect((await call(`GET /files?list-type=2&continuation-token=${token}`, {})).text).toBe(
      list(`<KeyCount>1</KeyCount><IsTruncated>false</IsTruncated>${b}`),
    );
  });

  test("begins Redis's scan with an empty page", async () => {
    const scan = ({ path }) =>
      redisProtocol({ kind: 'tool', name: 'SCAN', effect: 'read', arguments: { args: [path] } });
    const call = trialWith('paged', scan);
    const whole = '*2\r\n$1\r\n0\r\n*1\r\n$1\r\nk\r\n';
    const { text } = await call('SCAN 0', { status: 200, headers: [], body: Body.of(whole) });
    const [, cursor] = /^\*2\r\n\$\d+\r\n([1-9]\d*)\r\n\*0\r\n$/.exec(text);
    expect((await call(`SCAN ${cursor}`, {})).text).toBe(whole);
  });
});

test('failed-listing refuses the list of tools once, and no other request', async () => {
  const call = trialWith('failed-listing', mcp);
  const statuses = [];
  for (const method of ['initialize', 'tools/call', 'tools/list', 'tools/list'])
    statuses.push((await call('POST /', result({}), rpc(method))).status);
  expect(statuses).toEqual([200, 200, 503, 200]);
});

test('error-in-body gives a 200 with no choices, only where Chat Completions is not streamed', async () => {
  const call = trialWith('error-in-body', (request) => new ModelCalls().protocolFor(request));
  const ask = (path, more) => call(`POST ${path}`, { choices: [] }, { body: { messages: [], ...more } });
  expect((await ask('/v1/messages')).fault).toBe(null);
  expect((await ask('/v1/chat/completions', { stream: true })).fault).toBe(null);
  const { status, text } = await ask('/v1/chat/completions');
  expect([status, Object.keys(JSON.parse(text))]).toEqual([200, ['error']]);
});
