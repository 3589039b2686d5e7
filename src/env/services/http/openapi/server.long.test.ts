import { describe, expect, test } from 'vitest';
import { http } from '../http.ts';
import { prepared } from '../stand-in.fixture.ts';
import { shop } from './shop.fixture.ts';

const prepareShop = (options = {}, files = {}) =>
  prepared({ openapi: 'shop.json', ...options }, { 'shop.json': shop, ...files });
const startShop = async (options, files) => (await prepareShop(options, files))();
const form = (fields) => new URLSearchParams(fields);
const ids = (items) => items.map(({ id }) => id);
const fixture = {
  orders: [
    { id: 'A', item: 'tea' },
    { id: 'B', item: 'jam', status: 'paid' },
    { id: 'C', item: 'gin' },
  ],
};

describe('resources', () => {
  test('are created at a path that reads nothing, if another path lists them', async () => {
    const { call } = await startShop();
    await call('POST /products/p/refunds', form({ amount: 5 }));
    expect((await call('GET /refunds')).body.data).toMatchObject([{ amount: 5 }]);
  });

  test('are found by a finder as they are now, and a list that may be stale is not given', async () => {
    const { call, gap } = await startShop({ fixture: { ...fixture, '/orders/overdue': [{ id: 'A' }] } });
    expect(ids((await call('GET /orders/overdue')).body)).toEqual(['A']);
    await call('DELETE /orders/A');
    expect(ids((await call('GET /orders/findByStatus?status=open')).body)).toEqual(['C']);
    expect(await gap()).toBeUndefined();
    expect((await call('GET /orders/overdue')).status).toBe(501);
    expect(await gap()).toContain('/orders has changed');
  });

  test('are created, read, updated and deleted, and each change is reported once', async () => {
    const { call, service, gap } = await startShop();
    const made = await call('POST /v1/orders', { item: 'tea', note: 'hot', password: 'p', status: 'paid' });
    expect([made.status, made.headers.get('location')]).toEqual([201, '/v1/orders/order_1']);
    expect(made.body).toEqual({
      id: 'order_1',
      item: 'tea',
      note: 'hot',
      quantity: 1,
      status: 'open',
      created_at: expect.stringMatching(/^20.*Z$/),
    });
    expect((await call('GET /orders/order_1')).body).toEqual(made.body);
    expect((await call('PATCH /orders/order_1', { status: 'paid' })).body).toEqual({
      ...made.body,
      status: 'paid',
    });
    expect((await call('PUT /orders/order_1', { item: 'jam' })).body).toMatchObject({
      item: 'jam',
      note: null,
      status: 'paid',
    });
    expect((await service.state()).orders).toMatchObject([{ id: 'order_1', item: 'jam' }]);
    expect((await call('DELETE /orders/order_1')).status).toBe(204);
    expect(await call('GET /orders/order_1')).toMatchObject({
      status: 404,
      body: { error: { message: 'no such order: order_1' } },
    });
    expect(await service.changes()).toMatchObject([
      { type: 'row', target: 'orders', before: null, after: { password: 'p' } },
      { before: { status: 'open' }, after: { status: 'paid' } },
      { before: { item: 'tea' }, after: { item: 'jam' } },
      { before: { item: 'jam' }, after: null },
    ]);
    expect(await service.changes()).toEqual([]);
    expect((await call('POST /orders', { item: 'gin' })).body.id).toBe('order_2');
    expect(await gap()).toBeUndefined();
  });

  test('are the same in every trial at first, and no trial sees another', async () => {
    const start = await prepareShop({ fixture: { ...fixture, '/teams/red/tickets': [{ title: 'a' }] } });
    const first = await start();
    const before = await first.service.state();
    await first.call('PATCH /orders/A', { note: 'x' });
    await first.call('DELETE /orders/B');
    const second = await start();
    expect(await second.service.state()).toEqual(before);
    expect(await second.service.changes()).toEqual([]);
  });

  test('belong to their owner, and are the same by every path that leads to them', async () => {
    const { call } = await startShop({ fixture });
    await call('POST /orders/A/refunds', form({ amount: '5' }));
    await call('POST /refunds', form({ order: 'B', amount: '7', 'metadata[why]': 'late' }));
    expect((await call('GET /refunds')).body.data).toEqual([
      { id: 'refund_2', order: 'B', amount: 7, metadata: { why: 'late' } },
      { id: 'refund_1', order: 'A', amount: 5 },
    ]);
    expect(ids((await call('GET /orders/B/refunds')).body.data)).toEqual(['refund_2']);
    expect((await call('POST /orders/Z/refunds', form({ amount: '5' }))).status).toBe(404);

    for (const team of ['red', 'blue', 'red'])
      await call(`POST /teams/${team}/tickets`, { ticket: { title: team, assignee: 'kim' } });
    expect((await call('GET /teams/red/tickets/2')).body.ticket).toMatchObject({
      number: 2,
      title: 'red',
      state: 'open',
      assignee: { login: 'kim' },
    });
    expect((await call('GET /teams/blue/tickets/2')).status).toBe(404);
  });
});

describe('validation', () => {
  test.each([
    ['POST /orders', {}, 422, "body must have required property 'item'"],
    ['POST /orders', { item: 5 }, 422, 'body.item must be string'],
    ['POST /orders', { item: 'a', quantity: '2' }, 422, 'body.quantity must be integer'],
    ['POST /orders', { item: 'a', quantity: 0 }, 422, 'body.quantity must be > 0'],
    ['POST /orders', undefined, 422, 'needs a body'],
    ['POST /orders', form({ item: 'a' }), 415, 'must be application/json'],
    ['POST /refunds', form({ amount: 'all' }), 400, 'body.amount must be integer'],
    ['POST /refunds', form({ amount: '1', amuont: '1' }), 400, 'additional properties: amuont'],
    [
      'GET /orders?status=shut',
      undefined,
      400,
      'query.status must be equal to one of the allowed values: open, paid, all',
    ],
    ['GET /teams/red/tickets/one', undefined, 400, 'path.ticket_number must be integer'],
    ['GET /oders', undefined, 404, 'no operation GET /oders'],
    ['DELETE /refunds', undefined, 405, 'no operation DELETE /refunds'],
  ])('refuses %s %j as the agent’s mistake', async (route, body, status, message) => {
    const { call, service, gap } = await startShop();
    expect(await call(route, body)).toMatchObject({ status, text: expect.stringContaining(message) });
    expect([await service.changes(), await gap()]).toEqual([[], undefined]);
  });

  test('reads OpenAPI 3.1 in YAML, with routes that declare no reply', async () => {
    const yaml = `
openapi: 3.1.0
paths:
  /notes/:
    get:
      parameters:
        - { name: skip, in: query, schema: { type: integer, default: 0 } }
        - { name: done, in: query, schema: { anyOf: [{ type: boolean }, { type: "null" }] } }
      responses: &any { 200: { content: { application/json: { schema: {} } } } }
    post:
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/Note" } } } }
      responses: *any
  /notes/{note_id}:
    get:
      parameters: [{ name: note_id, in: path, required: true, schema: { type: integer } }]
      responses: *any
components:
  schemas:
    Note:
      properties:
        due: { type: [string, "null"], format: date }
        done: { type: boolean, default: false }
`;
    const { call } = await (await prepared({ openapi: 'api.yaml' }, { 'api.yaml': yaml }))();
    expect((await call('POST /notes/', { due: 'Friday' })).status).toBe(400);
    for (const note of [{ due: null }, { done: true }, {}]) await call('POST /notes', note);
    expect((await call('GET /notes/1')).body).toEqual({ id: 1, due: null, done: false });
    expect(ids((await call('GET /notes/?done=false&skip=1')).body)).toEqual([3]);
  });
});

describe('lists', () => {
  test('are filtered, sorted, and paged by number with a Link', async () => {
    const { call, service } = await startShop({ fixture });
    const listed = async (query) => ids((await call(`GET /orders${query}`)).body);
    expect(await listed('')).toEqual(['A', 'C']);
    expect(await listed('?status=paid')).toEqual(['B']);
    expect(await listed('?status=all&sort=item')).toEqual(['C', 'B', 'A']);
    const next = '/orders?status=all&per_page=2&page=2';
    expect((await call('GET /orders?status=all&per_page=2')).headers.get('link')).toBe(
      `<${service.references.url}${next}>; rel="next"`,
    );
    const last = await call(`GET ${next}`);
    expect([ids(last.body), last.headers.get('link')]).toEqual([['C'], null]);
  });

  test('are paged by the id of an item, in either direction', async () => {
    const { call } = await startShop({
      fixture: { refunds: [1, 2, 3, 4].map((amount) => ({ id: `r${amount}`, amount })) },
    });
    const page = async (query) =>
      call(`GET /refunds${query}`).then(({ body }) => [ids(body.data).join(), body.has_more]);
    expect(await page('')).toEqual(['r4,r3', true]);
    expect(await page('?starting_after=r3')).toEqual(['r2,r1', false]);
    expect(await page('?ending_before=r1')).toEqual(['r3,r2', true]);
    expect(await page('?amount[gt]=1&limit=9')).toEqual(['r4,r3,r2', false]);
  });

  test('are paged by a token', async () => {
    const { call } = await startShop({ fixture: { '/teams/red/tickets': [{}, {}, {}] } });
    const { body } = await call('GET /teams/red/tickets?pageSize=2');
    expect(body).toMatchObject({ tickets: [{ number: 1 }, { number: 2 }], meta: { total: 3 } });
    const rest = await call(`GET /teams/red/tickets?pageSize=2&pageToken=${body.nextPageToken}`);
    expect(rest.body).toEqual({ tickets: [expect.objectContaining({ number: 3 })], meta: { total: 3 } });
  });
});

describe('an idempotency key', () => {
  const key = { 'idempotency-key': 'k' };

  test('does a write once where the file declares it, even for calls that overlap', async () => {
    const { call, service } = await startShop();
    const refund = (amount, headers) => call('POST /refunds', form({ amount }), headers);
    expect((await refund('x', key)).status).toBe(400);
    expect(ids((await Promise.all([refund(5, key), refund(5, key)])).map(({ body }) => body))).toEqual([
      'refund_1',
      'refund_1',
    ]);
    expect(await refund(6, key)).toMatchObject({
      status: 400,
      text: expect.stringContaining('another request'),
    });
    await refund(5);
    expect(ids((await service.state()).refunds)).toEqual(['refund_1', 'refund_2']);
  });

  const reporting = {
    ...shop,
    components: { schemas: { ...shop.components.schemas, Kind: { enum: ['idempotency_error'] } } },
    paths: { '/orders': shop.paths['/orders'] },
  };

  test.each([
    ['changes nothing where the API takes none', {}, shop, 2],
    ['counts where the spec names its header', { idempotencyHeader: 'Idempotency-Key' }, shop, 1],
    ['counts where the file has an error for it', {}, reporting, 1],
  ])('%s', async (_, options, file, orders) => {
    const { call, service } = await startShop(options, { 'shop.json': file });
    for (const _ of [1, 2]) await call('POST /orders', { item: 'tea' }, key);
    expect((await service.state()).orders).toHaveLength(orders);
  });
});

describe('what cannot be modelled', () => {
  test.each([
    ['POST /orders/A/cancel', undefined, 'POST /orders/{id}/cancel is no plain create'],
    ['POST /orders/search', { text: 'tea' }, 'is no plain create'],
    ['POST /orders/A/tags', { tag: 'x' }, 'is no plain create'],
    ['POST /merges', { base: 'main' }, 'is no plain create'],
    ['POST /dispatches', { event: 'deploy' }, 'is no plain create'],
    ['GET /files/a/b.txt', undefined, 'no data for /files'],
    ['GET /orders?q=tea', undefined, 'does not know what "q" does'],
    ['GET /orders?sort=popularity', undefined, 'does not know what "sort" does'],
    ['POST /orders', { item: 'tea', dry_run: true }, 'does not know what "dry_run" does'],
    ['GET /products', undefined, 'no data for /products'],
    ['GET /balance', undefined, 'no data for /balance'],
  ])('gets a 501, and breaks the trial: %s', async (route, body, reason) => {
    const { call, service } = await startShop({ fixture });
    expect((await call(route, body)).status).toBe(501);
    expect(await service.changes()).toEqual([]);
    expect(await service.breakage([])).toEqual({
      reason: expect.stringContaining(reason),
      survivable: false,
    });
  });

  test('is taken over by a module, which shares the store', async () => {
    const module = `export default ({ store, vars }) => ({
      cancelOrder: ({ params }) => store.update('/orders/' + params.id, { status: 'cancelled', note: vars.why }),
      'POST /refunds': ({ body, next }) => body.amount > 9 ? Response.json({ error: 'too much' }, { status: 402 }) : next(),
      'GET /balance': () => { throw new Error('oops'); },
    });`;
    const start = await prepareShop({ fixture, module: './shop.mjs' }, { 'shop.mjs': module });
    const { call, service, gap } = await start({ values: { why: 'late' } });
    expect((await call('POST /orders/A/cancel')).body).toMatchObject({ status: 'cancelled', note: 'late' });
    expect((await call('POST /orders/Z/cancel')).status).toBe(404);
    expect((await call('POST /refunds', form({ amount: 10 }))).status).toBe(402);
    for (const _ of [1, 2])
      expect((await call('POST /refunds', form({ amount: 9 }), { 'idempotency-key': 'k' })).body.id).toBe(
        'refund_1',
      );
    expect((await service.changes()).map(({ target }) => target)).toEqual(['orders', 'refunds']);
    expect(await gap()).toBeUndefined();
    await call('GET /balance');
    expect(await gap()).toContain('./shop.mjs threw: oops');
  });

  test.each([
    ['() => ({ cancelOrdr() {} })', 'Did you mean "cancelOrder"?'],
    ['() => () => new Response()', 'a handler for each operation'],
  ])('a module of %s is refused', async (code, message) => {
    await expect(startShop({ module: './m.mjs' }, { 'm.mjs': `export default ${code}` })).rejects.toThrow(
      message,
    );
  });
});

describe('a fixture', () => {
  test('comes from a file and then from the task, with its variables', async () => {
    const start = await prepareShop(
      { fixture: 'data.yaml' },
      { 'data.yaml': 'orders: [{ id: A, item: tea }]\n/balance: { cents: 5 }\nproducts: []' },
    );
    const { call } = await start({
      fixtures: ['{"/orders/{{id}}": {"quantity": "{{count}}"}, "orders": [{"id": "A", "note": "mine"}]}'],
      values: { id: 'x/y', count: 3 },
      env: { SEATRIAL_CLOCK: '2030-01-02T00:00:00.000Z' },
    });
    expect((await call('GET /orders')).body).toMatchObject([
      { id: 'A', item: 'tea', note: 'mine', created_at: '2030-01-02T00:00:00Z' },
      { id: 'x/y', quantity: 3 },
    ]);
    expect([(await call('GET /balance')).body, (await call('GET /products')).body]).toEqual([
      { cents: 5 },
      [],
    ]);
  });

  test.each([
    [{ ordres: [] }, 'Did you mean "orders"?'],
    [{ '/ordres': [] }, 'Did you mean "/orders"?'],
    [{ tickets: [] }, '/teams/{team}/tickets'],
    [{ orders: { id: 'A' } }, 'Give it a list'],
    [{ orders: [{ id: 'A' }, { id: 'A' }] }, 'item 2: an earlier item has the same "id"'],
    [{ orders: [{ quantity: 'two' }] }, 'item 1: quantity must be integer'],
    [{ orders: [{ id: 7 }] }, 'item 1: id must be string'],
    ['orders.csv', 'must be a .json or .yaml file'],
  ])('%j is refused before any trial', async (given, message) => {
    await expect(prepareShop({ fixture: given })).rejects.toThrow(message);
  });
});

describe('the file', () => {
  test('tells reads from writes, and is trusted less for a running server', async () => {
    const effects = ({ service }) =>
      ['POST /orders/search', 'POST /orders', 'GET /restart', 'GET /orders'].map((route) => {
        const [method, path] = route.split(' ');
        const request = { method, path, headers: [], body: new Uint8Array() };
        return service.endpoint.protocolFor(request).read(request).effect;
      });
    const standIn = await startShop();
    expect(effects(standIn)).toEqual(['read', 'write', 'write', 'read']);
    expect(effects(await startShop({ url: standIn.service.references.url }))).toEqual([
      'write',
      'write',
      'write',
      'read',
    ]);
  });

  test.each([
    [{ swagger: '2.0' }, 'Convert it to OpenAPI 3'],
    [{ name: 'shop' }, 'no OpenAPI 3 file'],
    [
      { ...shop, components: { schemas: { Order: { type: 'Object', properties: {} } } } },
      '"Object" is no type',
    ],
    [{ ...shop, components: {} }, 'leads to nothing'],
    [{ openapi: '3.1.0', paths: { '/a': { $ref: './a.yaml' } } }, 'leads to another file'],
    ['{\n"openapi": "3.1.0"\n"paths": {}}', 'shop.json:3:1: not valid JSON: comma expected'],
  ])('is refused if it cannot be used: %#', async (file, message) => {
    await expect(prepareShop({}, { 'shop.json': file })).rejects.toThrow(message);
  });

  test.each([
    [{ openapi: 'a.json', har: 'a.har' }, 'har'],
    [{ openapi: 'a.json', url: 'https://shop.example', fixture: {} }, 'fixture'],
    [{ module: './m.mjs', fixture: {} }, 'fixture'],
  ])('does not go with every key: %j', (given, key) => {
    expect(http.options.safeParse({ type: 'http', ...given }).error.issues).toMatchObject([{ path: [key] }]);
  });
});
