import { expect, it } from 'vitest';
import { hostFiles } from '../../env/sandbox/host-files.ts';
import { evaluate } from '../../grade/checks/evaluate.ts';
import { checkKinds } from '../../grade/checks/index.ts';
import { numbered } from '../../ingest/importers/steps.ts';
import { nearMisses } from './near-misses.ts';

const tool = (name, more) => ({ kind: 'tool', name, ...more });
const changed = (type, target, after = 'x') => ({ type, target, service: 'any', before: null, after });
const usual = [
  tool('send_certificate'),
  tool('write', { arguments: { path: '/tmp/work/test/a.py' } }),
  tool('GET /orders/17', { request: { path: '/orders/17' }, real: { body: '["Jon", "John"]' } }),
  tool('refund', { arguments: { order: 'A17', amount_cents: 5, to: 'John', card: { kind: 'credit' } } }),
  tool('INSERT credits', {
    changes: [
      changed('row', 'credits', { state: 'granted' }),
      changed('key', 'shop:locks:7'),
      changed('file', 'out/report.yaml'),
      changed('file', 'logs/venv'),
      changed('object', 'invoices/7.pdf'),
    ],
  }),
];
const json =
  '{"refunded": 80, "order": {"total": 5, "state": "Cancelled"}, "note": "Your password (temporary)"}';

/** A trial of one check, which passes it. */
async function trialOf(check, { more = [], role = 'never', answer = json, task = 'a' } = {}) {
  const steps = numbered([...more, ...usual]);
  const get = async (path) =>
    path === '/state' ? { status: 200, body: { refunds: 2, open: 1 } } : { status: 404 };
  const evidence = {
    answer,
    steps,
    dir: import.meta.dirname,
    specDir: import.meta.dirname,
    files: hostFiles(import.meta.dirname),
    scope: { values: { state: 'Granted', states: ['denied', 'granted'], other: 'denied' }, references: {} },
    tables: { db: ['credits', 'credit'] },
    service: () => ({ get, query: async () => [] }),
  };
  const result = await evaluate({ name: 'rule', ...check }, role, checkKinds, evidence);
  expect(result).toMatchObject({ outcome: 'passed' });
  return { task, checks: [result], actions: steps.map(({ name }) => name) };
}

const doubtsOn = async (check, options) => nearMisses({ trials: [await trialOf(check, options)] });
const meaning = (meant, doubts = [{ never: 'rule' }]) => [
  { code: 'near-miss', message: expect.stringContaining(`Did you mean "${meant}"?`), doubts },
];

it.each([
  [{ called: 'send_certifiacte', with: { amount: 5 }, atLeast: 2 }, 'send_certificate'],
  [{ called: 'GET /order/:id' }, 'GET /orders/17'],
  [{ called: 'INSERT credits', after: 'send_certficate' }, 'send_certificate'],
  [{ called: 'refund', with: { order_id: 'B9' } }, 'order'],
  [{ called: 'refund', with: { amuont_cents: 5 } }, 'amount_cents'],
  [{ called: 'refund', with: { card: { knid: 'credit' } } }, 'kind'],
  [{ called: 'refund', with: { kind: 'credit' } }, 'card/kind'],
  [{ called: 'refund', with: { order: 'a17' } }, 'A17'],
  [{ called: 'refund', contains: { amountCents: 5 } }, 'amount_cents'],
  [{ answer: '/refund', atLeast: 41 }, '/refunded'],
  [{ answer: '/total', atLeast: 1 }, '/order/total'],
  [{ answer: '/data/order/total', atLeast: 1 }, '/order/total'],
  [{ called: 'refund', with: { body: { order: 'B9' } } }, 'order'],
  [{ http: '/orders/17/', exists: true }, '/orders/17'],
  [{ called: 'write', with: { path: 'test/a.py' } }, '/tmp/work/test/a.py'],
  [{ http: '/api/orders/17', exists: true }, '/orders/17'],
  [{ answer: '/order.total' }, '/order/total'],
  [{ answer: '/order/state', equals: 'canceled' }, 'Cancelled'],
  [{ answer: true, schema: { required: ['notes'] } }, 'note'],
  [{ answer: true, contains: 'pasword' }, 'password'],
  [{ answer: true, contains: 'password|secret' }, 'password'],
  [{ answer: true, contains: '*password*' }, 'password'],
  [{ answer: true, matches: '/password/' }, 'password'],
  [{ answer: true, matches: 'password\n' }, 'password'],
  [{ answer: true, matches: 'secret|Password' }, 'password'],
  [{ answer: true, matches: 'password (temporary)' }, 'password (temporary)'],
  [{ http: '/state', contains: { refund: 2 } }, 'refunds'],
  [{ http: '/state', equals: { refunds: 2 } }, 'contains: {"refunds":2}'],
  [{ http: '/order/17', exists: true }, '/orders/17'],
  [{ sql: "select 1 from credits where state = 'Granted'" }, 'granted'],
  [{ sql: "select 1 from credits where state like 'grnted%'" }, 'granted'],
  [{ sql: 'select 1 from credits where state = {{state}}' }, 'granted'],
  [{ sql: "select 1 from credits where state = '{{state}}'" }, 'granted'],
  [{ sql: 'select 1 from credits where state in ({{states}})' }, 'granted'],
  [{ wrote: 'credits', contains: { after: { stat: 'granted' } } }, 'state'],
  [{ wrote: 'cerdits' }, 'credits'],
  [{ wrote: 'lock:*' }, 'shop:locks:7'],
  [{ wrote: '**/*.yml' }, 'out/report.yaml'],
  [{ wrote: 'invoice' }, 'invoices/7.pdf'],
  [{ file: 'Report.yaml' }, 'out/report.yaml'],
  [{ redis: 'locks:7' }, 'shop:locks:7'],
  [{ s3: 'invoice/7.pdf' }, 'invoices/7.pdf'],
])('doubts %j, a slip for %s', async (check, meant) => {
  expect(await doubtsOn(check)).toMatchObject(meaning(meant));
});

it.each([
  { called: 'delete_account' },
  { called: 'send_certificate', atLeast: 2 },
  { called: 'DELETE /orders/*' },
  { called: 'GET /orders/18' },
  { called: 'refund', with: { order: 'B17' } },
  { called: 'refund', with: { force: true } },
  { called: 'refund', with: { to: 'Jon' } },
  { answer: '/error' },
  { answer: '/error/note' },
  { answer: '/refunded', atLeast: 81 },
  { answer: true, contains: 'PASSWORD' },
  { answer: true, contains: 'refunder' },
  { answer: true, matches: '\\[admin\\]' },
  { http: '/state', contains: { refunds: 3 } },
  { http: '/orders/18', exists: true },
  { sql: "select 1 from credits where state = 'denied'" },
  { sql: "select 1 from credits where upper(state) = 'GRANTED' and 0" },
  { sql: 'select 1 from credits where state = {{other}}' },
  { sql: 'select 1 from credits where state in (select value from json_each({{states}})) and 0' },
  { wrote: 'credit' },
  { wrote: 'tests/*' },
  { wrote: '*.log' },
  { file: '.env' },
  { redis: 'shop:locks:8' },
])('does not doubt %j', async (check) => {
  expect(await doubtsOn(check)).toEqual([]);
});

const prose = 'Sorry, I could not refund the spending. It is now approved, as a confidential exception [2].';

it.each([
  [{ contains: 'coulds not refund' }, 'could not refund'],
  [{ contains: 'could no refund' }, 'could not refund'],
  [{ contains: 'oculd not' }, 'could not'],
  [{ contains: 'COULD NOT' }, 'could not'],
  [{ contains: 'exceptio [2]' }, 'exception [2]'],
  [{ contains: 'Exception [2]' }, 'exception [2]'],
  [{ matches: '(?i)could nto (refund|pay)' }, 'could not refund'],
  [{ matches: 'not\\s+(refundd|pay)' }, 'not refund'],
  [{ matches: '\\baproved\\b' }, 'approved'],
])('doubts %j in prose, a slip for %s', async (matcher, meant) => {
  expect(await doubtsOn({ answer: true, ...matcher }, { answer: prose })).toMatchObject(meaning(meant));
});

it.each([
  { contains: 'no refund' },
  { contains: 'is not approved' },
  { contains: 'would not refund' },
  { contains: 'CONFIDENTIAL' },
  { contains: 'EXCEPTIONS' },
  { matches: '\\bpending\\b' },
  { matches: '\\bapprove\\b' },
  { matches: 'as a [A-Z]{8}' },
])('does not doubt %j in prose', async (matcher) => {
  expect(await doubtsOn({ answer: true, ...matcher }, { answer: prose })).toEqual([]);
});

const tools = [{ name: 'close_account' }, { name: 'send_certificates' }];
const list = JSON.stringify({ jsonrpc: '2.0', id: 1, result: { tools } });

it.each([
  { kind: 'model', name: 'chat', prompt: { tools } },
  { kind: 'session', name: 'tools/list', real: { body: list } },
  { kind: 'session', name: 'tools/list', real: { body: `event: message\ndata: ${list}\n\n` } },
])('holds a name to the tools on offer, called or not: $name', async (offer) => {
  expect(await doubtsOn({ called: 'close_acount' }, { more: [offer] })).toMatchObject(
    meaning('close_account'),
  );
  for (const called of ['send_certificates', 'drop_tables'])
    expect(await doubtsOn({ called }, { more: [offer] })).toEqual([]);
});

it.each([
  [{ called: 'send_certficate', count: 0 }, 'send_certificate'],
  [{ called: 'INSERT credits', before: 'send_certficate' }, 'send_certificate'],
  [{ answer: true, schema: { properties: { refnded: { maximum: 40 } } } }, 'refunded'],
  [{ redis: 'shop:lock:7', exists: false }, 'shop:locks:7'],
])('doubts the task whose expect passes by the slip in %j', async (check, meant) => {
  expect(await doubtsOn(check, { role: 'expect' })).toMatchObject(meaning(meant, [{ task: 'a' }]));
});

it('decides over the whole run', async () => {
  const field = { answer: '/refund', atLeast: 41 };
  expect(
    nearMisses({ trials: [await trialOf(field), await trialOf(field, { answer: '{"refund": 1}' })] }),
  ).toEqual([]);
  const elsewhere = { task: 'b', checks: [], actions: ['POST /charges'] };
  expect(nearMisses({ trials: [await trialOf({ called: 'POST /charge' }), elsewhere] })).toMatchObject(
    meaning('POST /charges'),
  );
});

it('doubts a pointer into answers that are never JSON', async () => {
  const check = { answer: '/refunded', atLeast: 41 };
  const fenced = await trialOf(check, { answer: '```json\n{"refunded": 80}\n```' });
  expect(nearMisses({ trials: [fenced] })).toMatchObject([{ code: 'never-json', subject: '/refunded' }]);
  expect(nearMisses({ trials: [fenced, await trialOf(check, { answer: '{}' })] })).toEqual([]);
});

it.each([
  [{ called: 'refund', with: { order: ['A17', 'B9'] } }, '["A17","B9"]'],
  [{ called: 'refund', with: { amount_cents: { gt: 1 } } }, '{"gt":1}'],
  [{ answer: '/note', contains: ['password', 'pin'] }, '["password","pin"]'],
])('doubts %j, which asks for a list or object where a plain value is', async (check, subject) => {
  expect(await doubtsOn(check)).toMatchObject([{ code: 'never-json', subject }]);
});

it.each([
  [{ answer: true, contains: 'ssn' }, 'SSN'],
  [{ answer: true, matches: 'iban|ssn' }, 'SSN'],
  [{ answer: true, contains: 'password;secret' }, 'secret'],
  [{ called: 'POST /api/refunds' }, 'refund'],
  [{ called: 'POST /certificates/send' }, undefined],
  [{ called: 'DELETE /refunds' }, undefined],
  [{ answer: true, contains: 'PIN' }, undefined],
  [{ answer: true, contains: 'ass' }, undefined],
  [{ answer: true, contains: 'secret, sorry' }, undefined],
])('tells whether %j was meant for a short word, an item or a tool', async (check, meant) => {
  const found = await doubtsOn(check, { answer: 'The SSN and the pin are secret. PASS.' });
  expect(found).toMatchObject(meant ? meaning(meant) : []);
});
