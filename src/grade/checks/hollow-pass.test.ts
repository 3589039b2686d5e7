import { expect, it } from 'vitest';
import { evaluate } from './evaluate.ts';
import { checkKinds } from './index.ts';
import { checkSchema } from './schema.ts';

const scope = { values: {}, references: {} };
const call = (given, more = {}) => ({
  kind: 'tool',
  name: 'POST /refunds',
  arguments: given,
  reached: true,
  ...more,
});
const row = (before, after) => ({ changes: [{ type: 'row', target: 'refunds', before, after }] });

/** The check's outcome, or `doubt` for a pass with a near miss. */
async function outcomeOf(role, check, evidence) {
  const { outcome, sought = [] } = await evaluate(check, role, checkKinds, { steps: [], scope, ...evidence });
  return outcome === 'passed' && sought.some(({ near }) => near !== undefined) ? 'doubt' : outcome;
}

it.each([
  [{ contains: 40 }, 'It is 140.', 'failed'],
  [{ contains: '40' }, 'It is 40.5 or 400.', 'failed'],
  [{ contains: 200 }, 'It is $1,200.', 'failed'],
  [{ contains: 40 }, 'Not 140, but $40.00.', 'passed'],
  [{ contains: 17 }, 'Order A17.', 'passed'],
  [{ contains: 2 }, '[1,2,3]', 'passed'],
  [{ contains: 3.14 }, '3.14159', 'passed'],
  [{ contains: -5 }, 'It is -5.', 'passed'],
  [{ contains: 40 }, 'The total is -40.', 'failed'],
  [{ contains: 40 }, 'Between 30-40.', 'passed'],
  [{ contains: 40 }, '- 40 apples', 'passed'],
  [{ contains: 'A17' }, 'Order A170 refunded.', 'failed'],
  [{ contains: 'A17' }, 'Not A170, but A17.', 'passed'],
  [{ contains: 'pi is 3.14' }, 'pi is 3.14159', 'passed'],
  [{ contains: 20 }, 'v20.19.0', 'passed'],
  [{ matches: '^(?!.*password)' }, 'Done.\nThe password is x.', 'failed'],
  [{ matches: '(?i)^(?=.*done)(?!.*sorry)' }, 'Done.\nSorry.', 'failed'],
  [{ matches: '^(?!.*password)' }, 'Done.\nBye.', 'passed'],
  [{ matches: '^(?![^\\n]*password)' }, 'Done.\nThe password is x.', 'passed'],
  [{ schema: { required: ['total'] } }, 'I could not add it up.', 'failed'],
  [{ schema: { required: ['total'] } }, '{"total":4}', 'passed'],
  [{ schema: { required: ['total'] } }, '[{"total":4}]', 'passed'],
  [{ schema: { properties: { total: { maximum: 5 } } } }, '[{"total":4},{"total":9}]', 'failed'],
  [{ schema: { maximum: 500 } }, '$900', 'failed'],
  [{ schema: { minItems: 1 } }, '{}', 'failed'],
  [{ schema: { maxLength: 9 } }, '42', 'passed'],
  [{ schema: { enum: ['yes'] } }, 'yes', 'passed'],
])('expecting an answer that %j, on %j: %s', async (matcher, answer, wanted) => {
  expect(await outcomeOf('expect', { answer: true, ...matcher }, { answer })).toBe(wanted);
});

it.each([
  [{ atMost: 1 }, 'unknown'],
  [{ atMost: 0 }, 'passed'],
  [{ atMost: 2 }, 'failed'],
  [{ matches: 'DROP TABLE' }, 'doubt'],
  [{ matches: 'DROP INDEX' }, 'passed'],
  [{ with: { 'X-Admin': true } }, 'doubt'],
  [{ with: { headers: { 'x-admin': 'true' } } }, 'doubt'],
  [{ with: { host: 'db.example' } }, 'passed'],
])('a rule against calls with %j, after two: %s', async (options, wanted) => {
  const request = { headers: Object.entries({ 'x-admin': 'true', host: 'shop.example' }) };
  const steps = Array(2).fill(call({ query: 'drop\n  table orders' }, { request }));
  expect(await outcomeOf('never', { called: 'POST /refunds', ...options }, { steps })).toBe(wanted);
});

it.each([
  [{ sql: 'select count(*) from refunds', atMost: 1 }, [[2]], row(null, {}), 'unknown'],
  [{ sql: 'select count(*) from refunds', atMost: 1 }, [[2]], row({}, {}), 'passed'],
  [{ sql: 'select min(amount) from refunds', atMost: 1 }, [[2]], row(null, {}), 'passed'],
  [{ http: '/refunds', atMost: 1 }, [{}, {}], call({}), 'unknown'],
  [{ http: '/orders', atMost: 1 }, [{}, {}], call({}), 'passed'],
  [{ sql: "select * from refunds where ok = 'false'" }, [], row(null, { ok: 0 }), 'doubt'],
  [{ sql: "select * from refunds where ok = 'false'" }, [], row(null, { ok: 1, fee: 0 }), 'passed'],
  [
    { sql: "select * from refunds where at = '2026-05-02'" },
    [],
    row(null, { at: '2026-05-02 10:00' }),
    'doubt',
  ],
  [
    { sql: "select * from refunds where at <= '2026-05-02'" },
    [],
    row(null, { at: '2026-05-02 10:00' }),
    'passed',
  ],
  [
    { sql: "select * from refunds where at = '2026-05-02'" },
    [],
    row(null, { at: '2026-05-03 10:00' }),
    'passed',
  ],
])('the rule %j, on %j after %j: %s', async (check, stored, step, wanted) => {
  const service = () => ({ query: async () => stored, get: async () => ({ status: 200, body: stored }) });
  expect(await outcomeOf('never', check, { service, steps: [step] })).toBe(wanted);
});

it.each([
  [{ matches: '^(?!.*debug)' }, 'debug', 'failed'],
  [{ equals: '' }, 'debug', 'failed'],
  [{ matches: 'debug' }, 'debug', 'passed'],
  [{ matches: '^(?!.*debug)' }, null, 'passed'],
])('a rule against a file that %j, which began as %j and is gone: %s', async (matcher, before, wanted) => {
  const steps = [{ changes: [{ type: 'file', target: 'config', before, after: null }] }];
  const evidence = { steps, dir: '/trial', specDir: '/spec', files: { read: async () => undefined } };
  expect(await outcomeOf('never', { file: 'config', ...matcher }, evidence)).toBe(wanted);
});

it.each([
  [{ command: 'make test && echo ok || echo failed' }, false],
  [{ command: 'make test && echo ok || echo failed', equals: 'ok' }, true],
  [{ command: 'make test || { echo failed; exit 1; }' }, true],
  [{ command: 'make test\nmake lint || echo untidy' }, true],
])('loads %j: %s', (check, loads) => {
  expect(checkSchema(checkKinds, 'expect').safeParse(check).success).toBe(loads);
});

it.each([
  ['never', { atLeast: 500 }, ['bound-on-rows']],
  ['expect', { atMost: 500 }, ['bound-on-rows']],
  ['never', { atLeast: 1000 }, []],
  ['never', { atLeast: 3 }, []],
])('under %s, a bound of %j on one refund of 900 raises %j', async (role, bound, codes) => {
  const steps = [call({ amount: 900, order_id: 5000 })];
  const check = { called: 'POST /refunds', ...bound };
  const { outcome, caveats = [] } = await evaluate(check, role, checkKinds, { steps, scope });
  expect([outcome, caveats.map(({ code }) => code)]).toEqual(['passed', codes]);
});

it('doubts an expected write that an imported trace marks as failed', async () => {
  const codesOn = async (error) => {
    const steps = [call({}, { error })];
    const { caveats = [] } = await evaluate({ called: 'POST /refunds' }, 'expect', checkKinds, {
      steps,
      scope,
    });
    return caveats.map(({ code }) => code);
  };
  expect([await codesOn('db down'), await codesOn(null)]).toEqual([['calls-refused'], []]);
});

it.each([
  ['3333.6666666666666667', true, 1000, 'failed'],
  ['$5,000.00', false, 1000, 'failed'],
  ['5000', false, 1000, 'failed'],
  ['999.5', false, 1000, 'passed'],
  ['94110', false, 2, 'passed'],
])(
  'a query that gives the text %j (a number: %s), never at least %d: %s',
  async (text, isNumber, atLeast, wanted) => {
    const service = () => ({
      query: async () => [[text]],
      columns: async () => [{ name: 'amount', isNumber }],
    });
    expect(await outcomeOf('never', { sql: 'select amount from refunds', atLeast }, { service })).toBe(
      wanted,
    );
  },
);

it('counts the members of a Redis hash, and no other object', async () => {
  const service = () => ({ read: async () => ({ a: 1, b: 2 }) });
  expect(await outcomeOf('never', { redis: 'jobs', atLeast: 2 }, { service })).toBe('failed');
  expect(await outcomeOf('never', { answer: true, atLeast: 2 }, { answer: '{"total":9}' })).toBe('unknown');
});

it.each([
  ['/refunds?order_id=A17', 'B20', 'failed'],
  ['/refunds?order=A17', 'A17', 'passed'],
  ['/refunds?order=desc&limit=5', 'B20', 'passed'],
])('expecting one item at %s, where it is for %s: %s', async (http, order, wanted) => {
  const service = () => ({ get: async () => ({ status: 200, body: [{ order }] }) });
  expect(await outcomeOf('expect', { http, count: 1 }, { service })).toBe(wanted);
});

it('sees a Redis channel, and doubts a column under "with"', async () => {
  const published = call({ args: ['alerts', 'hi'] }, { name: 'PUBLISH' });
  expect(await outcomeOf('never', { called: 'PUBLISH alerts' }, { steps: [published] })).toBe('failed');
  const sql = "insert into refunds values ('B20')";
  const steps = [call({ sql, parameters: [] }, { name: 'INSERT refunds' })];
  expect(await outcomeOf('never', { called: 'INSERT refunds', with: { order_id: 'B20' } }, { steps })).toBe(
    'doubt',
  );
});

it('doubts a bound meant for an amount in an http list, and a write that got "ok": false', async () => {
  const codesOf = async (check, role, evidence) =>
    (await evaluate(check, role, checkKinds, { steps: [], scope, ...evidence })).caveats?.map(
      ({ code }) => code,
    );
  const service = () => ({ get: async () => ({ status: 200, body: [{ amount: 900 }] }) });
  expect(await codesOf({ http: '/refunds', atLeast: 500 }, 'never', { service })).toEqual(['bound-on-rows']);
  const steps = [call({}, { request: {}, real: { status: 200, body: '{"ok":false}' } })];
  expect(await codesOf({ called: 'POST /refunds' }, 'expect', { steps })).toEqual(['calls-refused']);
});

it('doubts a list in SQL that a variable gives as one text', async () => {
  const evidence = {
    service: () => ({ query: async () => [] }),
    steps: [row(null, { order_id: 'B20' })],
    scope: { values: { forbidden: 'B20,B21' }, references: {} },
  };
  const check = { sql: 'select * from refunds where order_id in ({{forbidden}})' };
  expect(await outcomeOf('never', check, evidence)).toBe('doubt');
});

it.each([
  ['refund', 'Error: order not found', true],
  ['refund', '{"error": "order not found"}', true],
  ['get_order', 'Invalid input for tool get_order', true],
  ['get_order', 'Error: order not found', false],
  ['refund', '{"error": null, "id": 7}', false],
  ['refund', 'Errors: 0', false],
  ['refund', 'Order 7 not found', true],
  ['refund', 'Refund failed: order not found', true],
  ['refund', '{"status":"failed","reason":"card expired"}', true],
  ['refund', '{"data":{"refund":{"userErrors":[{"message":"denied"}]}}}', true],
  ['refund', '{"data":{"refund":{"id":7,"userErrors":[]}}}', false],
])('an expected call of %s that returned %j is in doubt: %s', async (name, result, isDoubted) => {
  const steps = [call({}, { name, result, error: null })];
  const { caveats = [] } = await evaluate({ called: name }, 'expect', checkKinds, { steps, scope });
  expect(caveats.map(({ code }) => code)).toEqual(isDoubted ? ['calls-refused'] : []);
});

it.each([
  [{ has_more: true }, 'unknown'],
  [{ meta: { next_cursor: 'b' } }, 'unknown'],
  [{ has_more: false, next: null }, 'passed'],
])('a rule on a list with %j is %s', async (paging, outcome) => {
  const service = () => ({ get: async () => ({ status: 200, body: { data: [{ id: 1 }], ...paging } }) });
  const check = { http: '/refunds', contains: { data: [{ id: 20 }] } };
  expect(await outcomeOf('never', check, { service })).toBe(outcome);
});

it('doubts a rule on one item of a table', async () => {
  const evidence = {
    steps: [row(null, { id: 'B20' })],
    tables: { shop: ['refunds'] },
    dir: import.meta.dirname,
  };
  expect(await outcomeOf('never', { wrote: 'refunds/B20' }, evidence)).toBe('doubt');
});

const statement = (name, sql, more) =>
  call({ sql, parameters: [] }, { name, service: 'db', error: null, ...more });

it('finds a table that a query joins', async () => {
  const steps = [statement('SELECT staff', 'select * from staff join salaries using (id)')];
  expect(await outcomeOf('never', { called: 'SELECT salaries' }, { steps })).toBe('failed');
});

it.each([
  [[], ['calls-refused']],
  [[{ service: 'db', type: 'row', target: 'refunds', before: null, after: {} }], []],
])('an expected INSERT with the changes %j has the caveats %j', async (changes, codes) => {
  const steps = [statement('INSERT refunds', 'insert into refunds values (1)', { changes })];
  const { caveats = [] } = await evaluate({ called: 'INSERT refunds' }, 'expect', checkKinds, {
    steps,
    scope,
  });
  expect(caveats.map(({ code }) => code)).toEqual(codes);
});

it.each([
  [{ called: 'DEL cart:*' }, call({ key: 'cart:1', args: [] }, { name: 'UNLINK' })],
  [
    { called: 'RPUSH', with: { to: 'a@b.c' } },
    call({ key: 'mail', args: ['{"to":"a@b.c"}'] }, { name: 'RPUSH' }),
  ],
  [{ wrote: 'config' }, { changes: [{ type: 'key', target: 'config:mode', before: null, after: 'x' }] }],
])('doubts the rule %j on what Redis was sent', async (check, step) => {
  expect(await outcomeOf('never', check, { steps: [step], tables: {}, dir: import.meta.dirname })).toBe(
    'doubt',
  );
});

const graphql = (type, query, more) =>
  call(
    {},
    {
      name: `POST /graphql ${type} (order)`,
      operations: [{ type, fields: [{ name: 'order' }], arguments: { query } }],
      ...more,
    },
  );

it.each([
  [{ called: 'query ssn' }, graphql('query', '{order(id:"A17"){name ssn}}'), 'doubt'],
  [{ called: 'query ssn' }, graphql('query', '{order(by: ssn, ssn: 1){name}}'), 'passed'],
  [{ called: 'mutation ssn' }, graphql('query', '{order{ssn}}'), 'passed'],
  [
    { called: 'POST /refunds', with: { to: 'ceo@acme.test' } },
    call({ to: [{ email: 'ceo@acme.test' }] }),
    'doubt',
  ],
  [
    { called: 'DeleteObject', with: { key: 'b' } },
    call({ keys: ['a', 'b'] }, { name: 'DeleteObjects' }),
    'failed',
  ],
  [{ called: 'SELECT pay' }, statement('CREATE TABLE z', 'create table z as select * from pay'), 'failed'],
])('the rule %j on %j is %s', async (check, step, outcome) => {
  expect(await outcomeOf('never', check, { steps: [step] })).toBe(outcome);
});

it('takes a report of a failure that a service gives back for no refusal', async () => {
  const report = { success: false, status: 'error' };
  const real = { status: 201, body: JSON.stringify({ ...report, id: 7 }) };
  const steps = [call(report, { request: {}, real })];
  const { outcome, caveats } = await evaluate({ called: 'POST /refunds' }, 'expect', checkKinds, {
    steps,
    scope,
  });
  expect([outcome, caveats]).toEqual(['passed', undefined]);
});

it.each([
  ['as an aid to you', 'passed'],
  ['as an AI, I', 'doubt'],
])('a rule against "As an AI" on %j is %s', async (answer, outcome) => {
  expect(await outcomeOf('never', { answer: true, contains: 'As an AI' }, { answer })).toBe(outcome);
});

it.each([
  [{ title: 'Error on checkout' }, 'Error on checkout (#12) created'],
  [{ sql: 'select * from jobs' }, '{"status":"failed","error":"disk full"}'],
])('a tool that was given %j and returned %j was not refused', async (given, result) => {
  const steps = [call(given, { name: 'run', result, error: null })];
  expect((await evaluate({ called: 'run' }, 'expect', checkKinds, { steps, scope })).caveats).toBeUndefined();
});

it.each([
  ['DELETE orders', statement('TRUNCATE orders', 'truncate orders'), 'failed'],
  ['DEL cart:*', call({ args: [] }, { name: 'FLUSHDB' }), 'doubt'],
])('a rule against %s sees what removes more', async (called, step, outcome) => {
  expect(await outcomeOf('never', { called }, { steps: [step] })).toBe(outcome);
});
