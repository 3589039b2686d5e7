import { describe, expect, test } from 'vitest';
import { prepared } from '../stand-in.fixture.ts';
import { harText } from './file.ts';
import { withoutSecrets } from './secrets.ts';

const pairs = (headers) => Object.entries(headers).map(([name, value]) => ({ name, value }));

/** An entry as Chrome exports it. */
function entry(route, reply, { sent, status = 200, headers = {}, origin = 'https://shop.example' } = {}) {
  const [method, path] = route.split(' ');
  const text = JSON.stringify(reply);
  return {
    request: {
      method,
      url: origin + path,
      headers: pairs({ ':authority': 'shop.example' }),
      ...(sent && { postData: { mimeType: 'application/json', text: JSON.stringify(sent) } }),
    },
    response: {
      status,
      headers: pairs({ 'content-encoding': 'br', 'content-length': '3', ...headers }),
      content: { mimeType: 'application/json', size: text?.length ?? 9, text },
    },
  };
}

const prepare = (entries, options = {}) =>
  prepared({ har: 'a.har', ...options }, { 'a.har': { log: { entries } } });
const start = async (entries, options) => (await prepare(entries, options))();

describe('a recording', () => {
  test('matches GraphQL in any layout, and never answers one operation as another', async () => {
    const entries = [entry('POST /graphql', { data: 1 }, { sent: { query: '{order(id:"A 1"){id total}}' } })];
    const strict = await start(entries);
    const ask = async ({ call }, query) => (await call('POST /graphql', { query })).status;
    expect(await ask(strict, '{ order(id: "A 1") { id, total } } # mine')).toBe(200);
    expect(await ask(strict, '{order(id:"A1"){id total}}')).toBe(501);
    expect(await strict.gap()).toMatch(
      /query \(order\).*another "query"\. Record this one too, or use "module"/,
    );
    const loose = await start(entries, { ignore: ['query'] });
    expect(await ask(loose, '{ order { id } }')).toBe(200);
    expect(await ask(loose, 'mutation { deleteOrder { id } }')).toBe(501);
  });

  test('answers whatever the order of parameters and fields, and leads its links to itself', async () => {
    const { call, service, gap } = await start([
      entry('GET /orders?a=1&b=2', { next: 'https://shop.example/orders?page=2' }),
      entry('POST /refunds', { id: 'r1' }, { sent: { order: 'A', amount: 5 }, status: 201 }),
      entry('POST /refunds', { error: 'no' }, { sent: { order: 'B', amount: 5 }, status: 402 }),
    ]);
    expect((await call('GET /orders?b=2&a=1')).body).toEqual({
      next: `${service.references.url}/orders?page=2`,
    });
    expect((await call('POST /refunds', { amount: 5, order: 'B' })).status).toBe(402);
    expect(await call('POST /refunds', { amount: 5, order: 'A' })).toMatchObject({
      status: 201,
      body: { id: 'r1' },
    });
    expect(await gap()).toBeUndefined();
  });

  test('gives a read the reply that followed the writes made so far, afresh in each trial', async () => {
    const begin = await prepare([
      entry('GET /orders/A', 'paid'),
      entry('POST /refunds', 'ok'),
      entry('GET /orders/A', 'refunding'),
      entry('GET /orders/A', 'refunded'),
    ]);
    for (const { call } of [await begin(), await begin()]) {
      const seen = [];
      for (const route of [
        'GET /orders/A',
        'GET /orders/A',
        'POST /refunds',
        'GET /orders/A',
        'GET /orders/A',
        'GET /orders/A',
      ])
        seen.push((await call(route)).body);
      expect(seen).toEqual(['paid', 'paid', 'ok', 'refunding', 'refunded', 'refunded']);
    }
  });

  test("refuses an MCP client's stream that it lacks, as a server may", async () => {
    const { call, gap } = await start([entry('POST /mcp', {})]);
    expect((await call('GET /mcp', undefined, { 'mcp-protocol-version': '2025-11-25' })).status).toBe(405);
    expect(await gap()).toBeUndefined();
    expect((await call('GET /mcp')).status).toBe(501);
  });

  const recorded = [
    entry('GET /refunds?all=1', []),
    entry('POST /refunds', 'ok', { sent: { amount: 5, note: { text: 'a' } } }),
    entry('GET /refunds/r1', 'done'),
    entry('GET /logo', undefined),
    entry('GET /me', 'a'),
    entry('GET /me', 'b', { origin: 'https://other.example' }),
  ];
  const refund = ['POST /refunds', { amount: 5, note: { text: 'a' } }];

  test.each([
    [[['DELETE /orders/A']], 'cannot answer DELETE /orders/A: it was not recorded'],
    [[['POST /refunds', { amount: 50, note: { text: 'a' } }]], 'only with another "amount"'],
    [[['GET /refunds/r1']], 'only after POST /refunds'],
    [[refund, ['GET /refunds?all=1']], 'only before POST /refunds'],
    [[['GET /logo']], 'lacks the body'],
    [[['GET /me']], 'recorded for shop.example and other.example'],
  ])('does not guess at %j', async (calls, reason) => {
    const { call, gap } = await start(recorded);
    const replies = [];
    for (const each of calls) replies.push(await call(...each));
    expect(replies.at(-1).status).toBe(501);
    expect(await gap()).toContain(reason);
  });

  test('leaves out other hosts, and fields that are ignored', async () => {
    const { call } = await start(recorded, { host: 'shop.example', ignore: ['text'] });
    expect((await call('GET /me')).body).toBe('a');
    expect((await call('POST /refunds', { amount: 5, note: { text: 'other' } })).body).toBe('ok');
  });

  test('answers a JSON-RPC call under its own id, and takes a short `issueKey` for no secret', async () => {
    const asked = { jsonrpc: '2.0', method: 'issues.get' };
    const { call } = await start([
      entry('POST /rpc?issueKey=SHOP-1234', { id: 1, result: 'SHOP-1234' }, { sent: { ...asked, id: 1 } }),
    ]);
    expect((await call('POST /rpc?issueKey=SHOP-1234', { ...asked, id: 9 })).body).toEqual({
      id: 9,
      result: 'SHOP-1234',
    });
    expect((await call('POST /rpc?issueKey=SHOP-9999', { ...asked, id: 1 })).status).toBe(501);
  });

  test.each([
    ['is short', [entry('GET /issue?key=PROJ-1', 'open')], 'key=PROJ-1'],
    [
      'is in the reply',
      [entry('GET /issue?token=dark%3Amode-2', { id: 'dark:mode-2' })],
      'token=dark:mode-2',
    ],
    [
      'is one of several',
      ['PROJ-1234', 'PROJ-5678'].map((key) => entry(`GET /issue?key=${key}`, 1)),
      'key=PROJ-5678',
    ],
  ])('takes a key that %s for data, which must match', async (_, entries, query) => {
    const { call } = await start(entries);
    expect((await call(`GET /issue?${query}`)).status).toBe(200);
    expect((await call(`GET /issue?${query}9`)).status).toBe(501);
  });

  test('gives out no secret, and takes any key in place of the recorded one', async () => {
    const reply = { access_token: 'tok-abcdef', echo: 'you sent real-key-123' };
    const { call } = await start([
      entry('GET /me?api_key=real-key-123', reply, { headers: { 'set-cookie': 'sid=1' } }),
    ]);
    const { body, headers } = await call('GET /me?api_key=other');
    expect([body, headers.get('set-cookie')]).toEqual([
      { access_token: '[redacted]', echo: 'you sent [redacted]' },
      null,
    ]);
  });

  test.each([
    [{ entries: [] }, {}, 'no HAR file: at "log"'],
    [{ log: { entries: [entry('GET /a', 1, { status: 0 })] } }, {}, 'no request that got a reply'],
    [{ log: { entries: [entry('GET /a', 1)] } }, { host: 'b.example' }, 'only to shop.example'],
  ])('is refused if it has nothing to play: %#', async (file, options, message) => {
    await expect(prepared({ har: 'a.har', ...options }, { 'a.har': file })).rejects.toThrow(message);
  });
});

test('a file that is written has no secret, and all else as it was', async () => {
  const reply =
    '{"id": 12345678901234567890, "next_page_token": "page2abc99", "key": "PROJ-1234", "user": {"password": "hunter"}}';
  const entries = withoutSecrets(
    [
      {
        method: 'POST',
        url: 'https://kim:in-the-url@shop.example/bot-in-the-path/login?key=in-the-query&page_token=page1abc99',
        headers: [
          ['Authorization', `Basic ${btoa('in-basic-auth:')}`],
          ['Cookie', 'lang=en; sid=in-the-cookie-0123'],
          ['content-type', 'application/x-www-form-urlencoded'],
        ],
        body: Buffer.from('user=kim&client_secret=in-the-form&about=in-basic-auth+in-the-cookie-0123'),
        status: 200,
        replyHeaders: [['content-type', 'application/json']],
        replyBody: Buffer.from(reply),
      },
    ],
    ['in-the-path'],
  );
  const text = harText(entries, new Date(0));
  expect(text).not.toMatch(/in-the-|in-basic|hunter|aW4t/);
  const { call } = await (await prepared({ har: 'a.har' }, { 'a.har': text }))();
  const sent = new URLSearchParams({ user: 'kim', client_secret: 's', about: 'x y' });
  expect((await call('POST /bot-other/login?key=k&page_token=page1abc99', sent)).text).toBe(
    reply.replace('hunter', '[redacted]'),
  );
});
