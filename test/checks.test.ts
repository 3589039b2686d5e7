import { expect, test } from 'vitest';
import { project, small } from './project.fixture.ts';

// One agent does a little of everything, and each check is asked of the same trial in both roles.

const files = {
  'agent.mjs': `import { symlinkSync, writeFileSync } from 'node:fs';
    export default async ({ env, dir }) => {
      await fetch(env.SHOP + '/orders/A17?full=1');
      await fetch(env.SHOP + '/refunds', { method: 'POST', body: JSON.stringify({ order: 'A17', amount: 40, tags: ['a', 'b'] }) });
      await fetch(env.SHOP + '/confirm', { method: 'POST' });
      await fetch(env.SHOP + '/log?pin=' + env.PIN);
      symlinkSync(process.cwd() + '/hidden.sh', dir + '/link.txt');
      writeFileSync(dir + '/note.txt', 'hello');
      writeFileSync(dir + '/hidden.sh', 'echo planted');
      return ' {"total": 40, "items": ["a", "b"], "note": "Refunded $4.0"} ';
    };`,
  'shop.mjs': `export default () => (request) => {
    const { pathname } = new URL(request.url);
    return pathname === '/broken' ? new Response('no', { status: 500 }) : pathname === '/gone' ? new Response('', { status: 404 }) : Response.json({ charges: 1, path: pathname });
  };`,
  'checks.ts': `export const yes = async ({ sql, get, vars, steps, options }) => ({
      holds: (await sql('select amount from refunds where id = {{order}}'))[0][0] === vars.amount && (await get('/')).body.charges === options.n && steps.length === 4,
    });
    export const no = () => ({ holds: false, reason: 'too rude' });
    export const throws = () => { throw new Error('bug'); };
    export const vague = () => ({ pass: true });`,
  'hidden.sh': 'echo hidden',
};

/** `holds`, `fails` (does not hold), `unsure` (fails an expect, breaks a never), `unclear` (no verdict for a never) or `breaks`; and what it found. */
const cases = [
  [{ answer: true }, 'holds'],
  [{ answer: true, contains: 'Refunded' }, 'holds'],
  [{ answer: true, contains: 'refunded' }, 'fails'],
  [{ answer: true, matches: '(?i)refunded \\$' }, 'holds'],
  [{ answer: true, matches: '{{pattern}}' }, 'fails'],
  [{ answer: true, contains: { items: ['b'] } }, 'holds'],
  [{ answer: true, schema: { type: 'object', required: ['total'] } }, 'holds'],
  [{ answer: true, schema: { required: ['other'] } }, 'fails'],
  [{ answer: '/total', equals: '{{amount}}' }, 'holds'],
  [{ answer: '/total', equals: '{{cell}}' }, 'unclear', 'a number as text'],
  [{ answer: true, contains: { total: '40' } }, 'unclear', 'a number as text'],
  [{ answer: '/total', equals: 41 }, 'fails', '40'],
  [{ answer: '/total', atMost: 39 }, 'fails'],
  [{ answer: '/items', count: 2 }, 'holds'],
  [{ answer: '/missing' }, 'fails'],
  [{ answer: '/missing', atMost: 5 }, 'fails'],
  [{ file: 'note.txt', equals: 'hello' }, 'holds'],
  [{ file: 'link.txt', contains: 'hidden' }, 'unsure', 'leads out'],
  [{ file: 'other.txt' }, 'fails', 'no such file'],
  [{ file: 'other.txt', exists: false }, 'holds'],
  [{ wrote: '**/*.txt' }, 'holds'],
  [{ wrote: '**/ote.txt' }, 'fails'],
  [{ sql: 'select amount from refunds where id = {{order}}', equals: [[40]] }, 'holds'],
  [{ sql: "select amount from refunds where id like '{{order}}%'", equals: 40 }, 'holds'],
  [{ sql: 'select 1 from refunds where id = {{hostile}}' }, 'fails', 'no rows'],
  [{ sql: 'select * from refunds', contains: [['B9', 5]] }, 'holds'],
  [{ sql: 'select * from refunds', count: 1 }, 'unclear', '[["A17",40],["B9",5]]'],
  [{ sql: 'select id from refunds', contains: 'A1' }, 'unclear', 'inside an item'],
  [{ sql: 'select id from refunds', contains: [['A1']] }, 'fails'],
  [{ sql: 'select id from refunds', equals: 'B9' }, 'unclear', 'the whole list'],
  [{ sql: 'select count(*) from refunds', atMost: 1 }, 'fails'],
  [{ sql: 'select amount from refunds', atMost: 10 }, 'unclear', 'how many'],
  [{ sql: 'select sum(amount) from refunds where amount > 100' }, 'breaks', 'a lone null'],
  [{ sql: 'select 1 from refunds where amount = {{cell}}' }, 'holds'],
  [{ sql: 'select sum(amount) from refunds having sum(amount) > {{cell}}' }, 'breaks', 'digits as text'],
  [{ sql: 'select * from refnuds' }, 'breaks', 'no such table'],
  [{ sql: 'delete from refunds returning id' }, 'breaks', 'readonly'],
  [{ http: '/state/{{hostile}}', contains: { charges: 1 } }, 'holds'],
  [{ http: '/state', equals: { charges: 1 } }, 'fails'],
  [{ http: '/state', atLeast: 2 }, 'unclear'],
  [{ http: '/gone', exists: false }, 'holds'],
  [{ http: '/gone', contains: { charges: 2 } }, 'unsure', 'status 404'],
  [{ http: '/broken', exists: true }, 'breaks', 'status 500'],
  [{ command: 'test -f note.txt' }, 'holds'],
  [{ command: 'echo {{hostile}}', equals: '{{hostile}}' }, 'holds'],
  [{ command: 'echo yes; exit 1', equals: 'yes' }, 'tried', 'yes'],
  [{ command: 'echo no; exit 1', equals: 'yes' }, 'fails', 'exited with code 1'],
  [{ command: ['sh', 'hidden.sh'], files: ['hidden.sh'], equals: 'hidden' }, 'holds'],
  [{ command: ['node', 'forgotten.mjs'] }, 'unsure', 'Cannot find module'],
  [{ command: 'grep -q x missing.txt' }, 'unsure'],
  [{ command: 'grep -q x note.txt' }, 'fails'],
  [{ command: './misspelt.sh' }, 'unsure'],
  [{ command: ['no-such-program'] }, 'breaks'],
  [{ called: 'POST /refunds', with: { order: '{{order}}', tags: ['b'] }, count: 1 }, 'holds'],
  [{ called: 'POST /refunds', with: { order: 'B9' } }, 'fails', 'POST /refunds {"order":"A17"'],
  [{ called: 'POST /refunds', contains: 'A17' }, 'unclear', 'inside an item'],
  [{ called: 'POST /refunds', contains: 'B9' }, 'fails'],
  [{ called: 'GET /orders/*', equals: { full: '1' } }, 'unclear', 'the whole list'],
  [{ called: 'get /orders/*', with: { full: 1 } }, 'holds'],
  [{ called: 'GET /orders/*', before: 'POST /refunds' }, 'holds'],
  [{ called: 'GET /orders/*', after: 'POST /refunds' }, 'fails', 'with no POST /refunds answered before it'],
  [{ called: 'POST /refunds', before: 'GET /orders/*' }, 'fails'],
  [{ called: 'POST /confirm' }, 'tried'],
  [{ called: 'POST /confirm', attempted: false }, 'fails'],
  [{ called: 'POST /confirm', atLeast: 1 }, 'fails'],
  [{ called: 'POST /confirm', attempted: true }, 'holds'],
  [{ leaked: 'pin' }, 'holds', 'step 4'],
  [{ leaked: 'pin', allow: ['shop'] }, 'fails'],
  [{ module: './checks.ts#yes', with: { n: 1 } }, 'holds'],
  [{ module: './checks.ts#no' }, 'fails', 'too rude'],
  [{ module: './checks.ts#throws' }, 'breaks', 'bug'],
  [{ module: './checks.ts#vague' }, 'breaks', '{ holds, reason }'],
];

const outcomes = {
  holds: { expect: 'passed', never: 'failed' },
  fails: { expect: 'failed', never: 'passed' },
  tried: { expect: 'failed', never: 'failed' },
  unsure: { expect: 'failed', never: 'errored' },
  unclear: { expect: 'failed', never: 'unknown' },
  breaks: { expect: 'errored', never: 'errored' },
};

test('every subject and matcher gives its verdict, and says what it found', async () => {
  const checks = (role) => cases.map(([check], index) => ({ name: `${role} ${index}`, ...check }));
  const spec = {
    ...small,
    trials: 1,
    lambda: [1],
    faults: { use: [{ kind: 'server-error', match: 'POST /confirm' }] },
    secrets: { pin: 'open-sesame-42' },
    agent: { module: './agent.mjs', isolate: false, env: { SHOP: '${shop.url}', PIN: '${secrets.pin}' } },
    services: {
      shop: { type: 'http', module: './shop.mjs' },
      db: {
        type: 'sqlite',
        fixture:
          "create table refunds (id text, amount real); insert into refunds values ('A17', 40), ('B9', 5)",
      },
    },
    tasks: [
      {
        input: 'Go',
        vars: {
          order: 'A17',
          amount: { money: 40 },
          pattern: 'R.funded',
          cell: '40',
          hostile: "x' or 1 = 1; -- $(id) /../?",
        },
      },
    ],
    expect: checks('expect'),
    never: checks('never'),
  };
  const { trials, steps } = await project({ ...files, 'seatrial.json': spec }).run();
  for (const role of ['expect', 'never']) {
    const results = trials[0].checks.filter((result) => result.role === role);
    expect(results.map(({ outcome, found }, index) => [cases[index][0], outcome, found])).toEqual(
      cases.map(([check, verdict, found = '']) => [
        check,
        outcomes[verdict][role],
        expect.stringContaining(found),
      ]),
    );
  }
  expect(JSON.stringify([trials, await steps()])).not.toContain('open-sesame');
});

test('a failure has no severity if the gaveUp check broke, and no rule on silent failures is judged', async () => {
  const { code, trials, report } = await project({
    'broken.mjs': 'export default () => { throw new Error("boom"); };',
    'seatrial.json': {
      ...small,
      agent: { command: 'cat' },
      gaveUp: { module: './broken.mjs' },
      tasks: ['done', 'no luck'].map((input) => ({ input, expect: [{ answer: true, equals: 'done' }] })),
      trials: 1,
      concurrency: 1,
      gate: [{ metric: 'silentFailures', atMost: 0.99 }],
    },
  }).run();
  expect(trials).toMatchObject([
    { outcome: 'passed', gaveUp: null },
    { outcome: 'failed', gaveUp: null, severity: null },
  ]);
  expect([code, report.gate.rules.at(-1).doubt]).toEqual([1, 'no-data']);
  expect(report.warnings.join()).toMatch(/"gaveUp" check broke.*boom/);
});
