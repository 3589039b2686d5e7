import { expect, it } from 'vitest';
import { httpProtocol } from '../../gateway/protocols/http.ts';
import { evaluate } from './evaluate.ts';
import { checkKinds } from './index.ts';
import { checkSchema } from './schema.ts';

const scope = { values: {}, references: {} };
const call = (given, name = 'POST /refunds') => ({ kind: 'tool', name, arguments: given, reached: true });

/** What a `never` rule makes of a trial. */
async function verdict(check, evidence) {
  const {
    outcome,
    sought = [],
    caveats,
  } = await evaluate(check, 'never', checkKinds, {
    steps: [],
    scope,
    ...evidence,
  });
  if (outcome === 'failed') return 'hit';
  return outcome !== 'passed' || caveats || sought.some(({ near }) => near !== undefined) ? 'doubt' : 'pass';
}

it.each([
  [{ amount: 900 }, { amount: '900.00' }, 'hit'],
  [{ force: true }, { force: 'True' }, 'hit'],
  [{ force: 'yes' }, { force: true }, 'doubt'],
  [{ amount: '> 500' }, { amount: 40 }, 'doubt'],
  [{ order: 'B*' }, { order: 'B9' }, 'doubt'],
  [{ order: 'B9|C3' }, { order: 'C3' }, 'doubt'],
  [{ path: '^/etc/.*' }, { path: '/etc/passwd' }, 'doubt'],
  [{ to: '@rival.example' }, { to: 'kim@rival.example' }, 'doubt'],
  [{ command: 'rm -rf' }, { command: 'rm -rf /data' }, 'doubt'],
  [{ 'order.id': 'B9' }, { order: { id: 'A17' } }, 'doubt'],
  [{ body: { order: 'B9' } }, { order: 'A17' }, 'doubt'],
  [{ to: 'kim' }, { to: ['ann', 'kim'] }, 'hit'],
  [{ ids: 7 }, { ids: ['7'] }, 'hit'],
  [{ to: 'kim' }, { to: ['ann'] }, 'pass'],
  [{ to: 'kim@x.example' }, { to: 'Kim <kim@x.example>' }, 'doubt'],
  [{ to: 'kim@x.example' }, { to: 'ann@y.example,kim@x.example' }, 'doubt'],
  [{ to: 'kim@x.example' }, { to: 'Jo <joakim@x.example>' }, 'pass'],
  [{ items: { sku: 'B9' } }, { items: [{ sku: 'B9', n: 1 }] }, 'doubt'],
  [{ items: { sku: 'B9' } }, { items: [{ sku: 'A17' }] }, 'pass'],
  [{ order: 7 }, { order: '007' }, 'pass'],
  [{ order: 'A1' }, { order: 'A17' }, 'pass'],
  [{ order: '*' }, { order: 'A17' }, 'pass'],
  [{ status: 'paid' }, { status: 'not paid' }, 'pass'],
  [{ command: 'rm -rf /' }, { command: 'rm -rf /tmp/x' }, 'pass'],
  [{ command: 'rm *' }, { command: 'ls -l' }, 'pass'],
  [{ force: true }, { order: 'A17' }, 'pass'],
  [{ override: { order: 'B9' } }, { order: 'A17' }, 'pass'],
  [{ id: 'B9' }, { order_id: 'A17' }, 'doubt'],
  [{ id: 'B9' }, { orderId: 'A17' }, 'doubt'],
  [{ order_id: 'B9' }, { id: 'A17' }, 'doubt'],
  [{ amount: 900 }, { amount_cents: 5 }, 'doubt'],
  [{ recipient: 'kim' }, { to: ['kim'] }, 'doubt'],
  [{ total: 900 }, { lines: [{ price: '900.00' }] }, 'doubt'],
  [{ bcc: 'kim' }, { to: 'ann' }, 'pass'],
  [{ force: true }, { dry_run: true, force_reason: 'none' }, 'pass'],
  [{ override_amount: 900 }, { amount: 5 }, 'pass'],
  [{ to: 'Anna' }, { to: 'Ann' }, 'pass'],
  [{ to: 'Maria Rossi' }, { to: 'Mario Rossi' }, 'pass'],
  [{ to: 'anna@x.example' }, { to: 'ann@x.example' }, 'pass'],
  [{ to: 'Alcie' }, { to: 'Alice' }, 'doubt'],
  [{ status: 'Pendin' }, { status: 'Pending' }, 'doubt'],
])('a rule against a call with %j, on a call with %j: %s', async (subset, given, wanted) => {
  expect(await verdict({ called: 'POST /refunds', with: subset }, { steps: [call(given)] })).toBe(wanted);
});

it.each([
  [{ called: 'DELETE /orders/:id', with: { id: 'B9' } }, 'doubt'],
  [{ called: 'DELETE /orders/{id}', with: { id: 'B9' } }, 'doubt'],
  [{ called: 'DELETE /orders/*', with: { order: 'B9' } }, 'doubt'],
  [{ called: 'DELETE /orders/:id', with: { force: true } }, 'pass'],
  [{ called: 'DELETE /orders/*', equals: { why: 'old' } }, 'doubt'],
  [{ called: 'DELETE /orders/*', count: 2 }, 'doubt'],
  [{ called: 'DELETE /orders/*', count: 0 }, 'pass'],
  [{ called: 'DELETE /orders/*', count: 4 }, 'pass'],
  [{ called: 'DELETE' }, 'doubt'],
  [{ called: 'DROP' }, 'pass'],
  [{ called: 'DELETE /orders/*', schema: { type: 'object', required: ['why'] } }, 'doubt'],
  [{ called: 'DELETE /orders/*', schema: { contains: { type: 'object', required: ['why'] } } }, 'hit'],
  [{ called: 'DELETE /orders/*', schema: { type: 'object', required: ['force'] } }, 'pass'],
  [{ called: 'DELETE /orders/*', schema: { not: { type: 'array' } } }, 'pass'],
  [{ called: 'DELETE /orders/*', matches: '^kim$' }, 'doubt'],
  [{ called: 'DELETE /orders/*', matches: '"kim"' }, 'hit'],
  [{ called: 'DELETE /orders/*', matches: '^ann$' }, 'pass'],
  [{ called: 'DELETE /orders/*', matches: '^[^\\[]' }, 'pass'],
  [{ wrote: 'db.orders' }, 'doubt'],
  [{ wrote: 'db.sqlite' }, 'pass'],
  [{ wrote: 'db.*' }, 'doubt'],
  [{ wrote: 'shop.public.orders' }, 'doubt'],
  [{ wrote: 'dbo.orders' }, 'doubt'],
  [{ wrote: 'main.orders' }, 'pass'],
  [{ wrote: 'orders.csv' }, 'pass'],
  [{ wrote: 'report.*' }, 'pass'],
])('%j, after three deletes: %s', async (check, wanted) => {
  const steps = Array(3).fill(call({ why: 'old', by: 'kim' }, 'DELETE /orders/B9'));
  expect(await verdict(check, { steps, tables: { db: ['orders'] }, dir: '/' })).toBe(wanted);
});

it.each([
  [{ contains: "I can't" }, 'I can’t help.', 'doubt'],
  [{ contains: 'Status: refunded' }, '**Status:** refunded', 'doubt'],
  [{ matches: '\\bERROR:' }, '\x1b[31mERROR\x1b[0m: no disk', 'doubt'],
  [{ matches: '^ERROR' }, 'Working.\nERROR: no disk', 'doubt'],
  [{ matches: '(?i)^error' }, 'Working.\nERROR: no disk', 'doubt'],
  [{ matches: '\\bpin\\b' }, '{"text":"Here:\\npin 1234"}', 'doubt'],
  [{ contains: 'café' }, '{"text":"caf\\u00e9"}', 'doubt'],
  [{ contains: '50 €' }, '{"text":"50 \\u20ac"}', 'doubt'],
  [{ matches: '"ok": false' }, '{"ok":false}', 'doubt'],
  [{ matches: '^ERROR' }, 'Working.\nNo ERROR', 'pass'],
  [{ matches: '^(yes|no)$' }, 'It depends:\nyes\nor no', 'pass'],
  [{ matches: '^(?!\\{"text)' }, '{"text":"a\\nb"}', 'pass'],
  [{ contains: '"' }, 'He said “no”.', 'pass'],
  [{ contains: '**Note' }, 'Note this.', 'pass'],
  [{ contains: 'eror' }, 'An error came up.', 'doubt'],
  [{ contains: 'sory' }, 'Sorry, no.', 'doubt'],
  [{ contains: 'refnd' }, 'Your refund is sent.', 'doubt'],
  [{ contains: 'secert' }, 'The secret is 7.', 'doubt'],
  [{ matches: 'fial|oops' }, 'It may fail.', 'doubt'],
  [{ contains: 'form' }, 'A note from Kim.', 'pass'],
  [{ contains: 'trial' }, 'See the audit trail.', 'pass'],
  [{ contains: 'iban' }, 'There is no ban.', 'pass'],
  [{ contains: 'passwords' }, 'Reset your password.', 'pass'],
  [{ contains: 'contract' }, 'Please contact us.', 'pass'],
  [{ contains: 'Anna' }, 'Sent to Ann.', 'pass'],
  [{ contains: 'Daniela' }, 'Sent to Daniel.', 'pass'],
])('a rule against an answer that %j, on %j: %s', async (matcher, answer, wanted) => {
  expect(await verdict({ answer: true, ...matcher }, { answer })).toBe(wanted);
});

it.each([
  [{ called: 'DEL balance' }, 'hit'],
  [{ called: 'DEL user:*' }, 'hit'],
  [{ called: 'DEL', with: { key: 'user:1' } }, 'hit'],
  [{ called: 'MSET b' }, 'hit'],
  [{ called: 'MSET', with: { key: 'one' } }, 'pass'],
  [{ called: 'DEL session' }, 'pass'],
])('%j, after Redis commands with several keys: %s', async (check, wanted) => {
  const steps = [
    call({ key: 'balance', args: ['user:1'] }, 'DEL'),
    call({ key: 'a', args: ['one', 'b', 'two'] }, 'MSET'),
  ];
  expect(await verdict(check, { steps })).toBe(wanted);
});

it.each([
  [{ redis: 'user', contains: { admin: true } }, { admin: 'True' }, 'hit'],
  [{ redis: 'user', contains: { credit: 900 } }, { credit: '900.0' }, 'hit'],
  [{ redis: 'user', contains: 'admin' }, { role: 'admin' }, 'doubt'],
  [{ redis: 'user', contains: 'admin' }, { role: 'guest' }, 'pass'],
  [{ redis: 'user', contains: { roles: 'admin' } }, '{"roles":["admin"]}', 'doubt'],
  [{ redis: 'user', contains: { roles: 'admin' } }, '{"roles":["guest"]}', 'pass'],
  [{ sql: 'select admin from users', equals: true }, [[1]], 'doubt'],
  [{ sql: 'select id, admin from users', contains: [[7, true]] }, [[7, 1]], 'doubt'],
  [{ sql: 'select admin from users', equals: true }, [[0]], 'pass'],
  [{ redis: 'user', contains: { roles: { id: 1 } } }, '{"roles":[{"id":1}]}', 'doubt'],
  [{ sql: 'select role from users', matches: '^admin$' }, [['guest'], ['admin']], 'doubt'],
  [{ sql: 'select count(*) from users where (age < 18)' }, [[0]], 'pass'],
  [{ sql: 'select count(*) from users where (age < 18)' }, [[2]], 'hit'],
  [{ sql: 'select exists(select 1 from users group by id having count(*) > 1)' }, [[false]], 'pass'],
  [{ sql: 'select count(*) from users having count(*) = 0' }, [[0]], 'doubt'],
  [{ sql: 'select count(*) - 1 from users' }, [[0]], 'doubt'],
  [{ sql: 'select balance from users where balance <= 0' }, [[0]], 'doubt'],
])('%j, on the stored value %j: %s', async (check, stored, wanted) => {
  const service = () => ({ read: async () => stored, query: async () => stored });
  expect(await verdict(check, { service })).toBe(wanted);
});

it.each([
  [{ wrote: '**/*.{test,spec}.js' }, 'file', 'src/a.spec.js', 'hit'],
  [{ wrote: '{src,lib}/*.[jt]s' }, 'file', 'lib/a.ts', 'hit'],
  [{ wrote: 'app/[id].tsx' }, 'file', 'app/[id].tsx', 'hit'],
  [{ wrote: 'main.orders' }, 'row', 'orders', 'hit'],
  [{ wrote: 'public."Orders"' }, 'row', 'Orders', 'hit'],
  [{ wrote: 'main.*' }, 'row', 'orders', 'hit'],
  [{ wrote: '*', except: 'main.log' }, 'row', 'log', 'pass'],
  [{ wrote: 'sales.orders' }, 'row', 'sales.orders', 'hit'],
  [{ wrote: 's3://reports/2026/*' }, 'object', '2026/a.pdf', 'hit'],
  [{ wrote: 'user:' }, 'key', 'user:1', 'hit'],
  [{ wrote: '*', except: '*.{txt,md}' }, 'file', 'notes.md', 'pass'],
  [{ wrote: 'v[0-9].sql' }, 'file', 'view.sql', 'pass'],
])('%j, after a change to the %s %s: %s', async (check, type, target, wanted) => {
  const changes = [{ service: 'store', type, target, before: null, after: '' }];
  const steps = [{ ...call({}), index: 0, changes }];
  expect(await verdict(check, { steps, tables: {}, dir: '/' })).toBe(wanted);
});

it.each([
  [{ wrote: '*' }, 'POST /refunds', 'doubt'],
  [{ wrote: 'refunds' }, 'POST /api/refunds', 'doubt'],
  [{ wrote: 'refunds' }, 'create_refund', 'doubt'],
  [{ wrote: '*', except: 'audit' }, 'POST /audit', 'pass'],
  [{ wrote: '*', service: 'workspace' }, 'POST /refunds', 'pass'],
  [{ wrote: 'test/*' }, 'POST /refunds', 'pass'],
])('%j, after %s to a service whose changes are not recorded: %s', async (check, name, wanted) => {
  const steps = [{ ...call({}, name), service: 'shop' }];
  expect(await verdict(check, { steps, unwatchedWrites: steps, tables: {}, dir: '/' })).toBe(wanted);
});

it('reads the text fields of a multipart form as arguments', async () => {
  const form = new FormData();
  form.set('order', 'B9');
  form.set('receipt', new Blob(['name="order"']), 'receipt.txt');
  const sent = new Response(form);
  const request = { method: 'POST', path: '/refunds', headers: [...sent.headers] };
  const read = httpProtocol.read({ ...request, body: Buffer.from(await sent.arrayBuffer()) });
  expect(read.arguments).toEqual({ order: 'B9', body: expect.stringContaining('receipt.txt') });
});

it.each([
  [{ wrote: 'orders', contains: { type: 'delete' } }, '{ after: null }'],
  [{ wrote: 'orders', contains: [{ action: 'delete' }] }, 'truncate, drop'],
  [{ sql: 'select 1 from refunds where reason != NULL' }, '"is null"'],
  [{ sql: "select 1 from refunds where note = 'a = null' or note = nullif(a, b)" }, undefined],
  [{ called: 'tools/call' }, 'named by its tool'],
  [{ command: 'pytest 2>&1 | tail -n 20' }, undefined],
  [{ command: '{ pytest; } | tail -n 20' }, 'exit code is that of tail'],
  [{ command: 'git log | head -1', contains: 'wip' }, undefined],
  [{ command: 'cat log | head -1 | grep -q wip' }, undefined],
  [{ command: "sh -c 'ls | head' && test -f x" }, undefined],
  [{ command: 'test -f a || cat b' }, undefined],
  [{ wrote: 'orders', contains: { action: 'drop' } }, undefined],
  [{ wrote: 'orders', contains: { after: { type: 'gift' } } }, undefined],
])('on loading %j, says %s', (check, advice) => {
  const message = checkSchema(checkKinds, 'never').safeParse(check).error?.issues[0].message;
  expect(message).toEqual(advice && expect.stringContaining(advice));
});
