import { expect, test } from 'vitest';
import { project, serve, small } from './project.fixture.ts';

const counter = `import { createServer } from 'node:http';
let calls = 0;
createServer((request, response) => {
  if (request.url === '/crash') { console.error('out of cheese'); process.exit(5); }
  // As on a busy machine, its exit comes well after its connection has closed.
  if (request.url === '/fade') { console.error('out of cheese'); response.destroy(); return setTimeout(process.exit, 100, 5); }
  response.end(JSON.stringify({ calls: request.method === 'POST' ? ++calls : calls, peer: process.env.PEER }));
}).listen(process.env.PORT, '127.0.0.1');`;

const poster = `const base = process.env.API;
export default async ({ input }) => (await fetch(base + input, { method: 'POST' })).text();`;

const specFor = (services, more = {}) => ({
  ...small,
  agent: { module: './agent.mjs', isolate: false, env: { API: '${api.url}' } },
  services,
  tasks: [{ input: '/', expect: [{ http: '/', service: 'api', contains: { calls: 1 } }] }],
  ...more,
});

test('each trial has a server of its own, behind an address that the agent captured once', async () => {
  const services = {
    api: { type: 'http', command: ['node', 'server.mjs'], env: { PEER: '${peer.url}' } },
    peer: { type: 'http', module: './peer.mjs' },
  };
  const { agent, trials } = await project({
    'server.mjs': counter,
    'peer.mjs': 'export default () => () => new Response();',
    'agent.mjs': poster,
    'seatrial.json': specFor(services, { trials: 6, concurrency: 2 }),
  }).run();
  expect(agent.trials).toMatchObject({ passed: 6 });
  expect(JSON.parse(trials[0].answer).peer).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
});

test.each([
  ['exits', { command: 'echo "no config found" >&2; exit 1' }, 'exited with code 1'],
  [
    'never listens',
    { command: 'echo "no config found" >&2; sleep 60', startTimeout: '1s' },
    'nothing listened',
  ],
])('a service that %s shows its own stderr, and the run exits 4', async (_, service, cause) => {
  const { code, stdout } = await project({
    'agent.mjs': poster,
    'seatrial.json': specFor({ api: { type: 'http', ...service } }),
  }).cli(['run']);
  expect(stdout).toContain(cause);
  expect(stdout).toContain('no config found');
  expect(code).toBe(4);
});

test('a run whose first twenty trials all error stops early', async () => {
  const spec = specFor({ api: { type: 'http', command: ['false'] } }, { trials: 500, concurrency: 1 });
  const { code, agent } = await project({ 'agent.mjs': poster, 'seatrial.json': spec }).run();
  expect(agent.trials).toEqual({ planned: 500, passed: 0, failed: 0, errored: 20 });
  expect(code).toBe(4);
});

test.each(['/crash', '/fade'])("a service that dies at %s is not the agent's failure", async (input) => {
  const spec = specFor(
    { api: { type: 'http', command: ['node', 'server.mjs'] } },
    { tasks: [{ input, expect: [{ answer: true }] }] },
  );
  const { trials } = await project({
    'server.mjs': counter,
    'agent.mjs': poster,
    'seatrial.json': spec,
  }).run();
  for (const trial of trials) {
    expect(trial).toMatchObject({
      outcome: 'errored',
      reason: 'service "api" exited with code 5 during the trial\nout of cheese',
    });
  }
});

test('a running server gets its headers and a reset before each trial, and the report says that it is shared', async () => {
  let calls = 0;
  const keys = new Set();
  const url = await serve((request, response) => {
    if (request.url === '/reset') calls = 0;
    else keys.add(request.headers.authorization);
    response.end(
      JSON.stringify({
        calls: request.method === 'POST' ? ++calls : calls,
        echo: request.headers.authorization,
      }),
    );
  });
  const api = {
    type: 'http',
    url,
    headers: { authorization: 'Bearer ${env.SHOP}' },
    reset: ['node', '-e', `fetch("${url}/reset")`],
  };
  const { run, read } = project({ 'agent.mjs': poster, 'seatrial.json': specFor({ api }, { trials: 4 }) });
  const { report, agent, steps } = await run([], { SHOP: 'shop-key-123456' });
  expect(agent.trials).toMatchObject({ passed: 4 });
  expect([...keys]).toEqual(['Bearer shop-key-123456']);
  expect(report.notes.join()).toContain('trials shared it');
  const recorded =
    read(`${report.run.location}/run.json`) +
    read(`${report.run.location}/trials.jsonl`) +
    JSON.stringify(await steps());
  expect(recorded).toContain('Bearer [redacted]');
  expect(recorded).not.toContain('shop-key');
});

test('each trial has a database of its own, seeded from the fixture', async () => {
  const { agent } = await project(
    {
      'seed.sql':
        "\uFEFFpragma journal_mode = wal;\r\ncreate table notes (text);\r\ninsert into notes values ('seed; {{kept}}');",
      'agent.mjs': `import Database from 'libsql';
        export default ({ env }) => { const db = new Database(env.DB); db.exec("insert into notes values ('mine')"); db.close(); return 'ok'; };`,
      'seatrial.json': {
        ...small,
        trials: 6,
        concurrency: 2,
        agent: { module: './agent.mjs', isolate: false, env: { DB: '${db.path}' } },
        services: { db: { type: 'sqlite', fixture: 'seed.sql' } },
        tasks: [
          {
            input: 'Go',
            expect: [
              { sql: 'select text from notes order by rowid', equals: [['seed; \\{{kept}}'], ['mine']] },
            ],
          },
        ],
      },
    },
    { packages: true },
  ).run();
  expect(agent.trials).toMatchObject({ passed: 6 });
});

test('a fixture that does not load stops the run before any trial', async () => {
  const spec =
    'agent: { command: [cat] }\nservices:\n  db: { type: sqlite, fixture: create tabel a (b) }\ntasks: [{ input: Go, expect: [{ answer: true }] }]';
  const { code, stderr } = await project({ 'seatrial.yaml': spec }).cli(['run', '--dry-run']);
  expect(stderr).toMatch(/^seatrial.yaml:3:7: service "db": its fixture did not load: .*tabel/);
  expect(code).toBe(2);
});

test.each([
  ['a slip', 'create table a (b);\n-- then\ninsert into nowhere values (1);', 'seed.sql:3: no such table'],
  ['a NUL', 'create table a (b);\0\ninsert into a values (1);', 'seed.sql:1:20: this is a NUL'],
  [
    'old Mac line ends',
    '-- seed\rcreate table a (b);\rinsert into nowhere values (1);',
    'seed.sql:3: no such table',
  ],
])('a fixture file with %s gets its line', async (_, seed, message) => {
  const spec = {
    agent: { command: ['cat'] },
    services: { db: { type: 'sqlite', fixture: 'seed.sql' } },
    tasks: [{ input: 'Go', expect: [{ answer: true }] }],
  };
  expect(
    (await project({ 'seed.sql': seed, 'seatrial.json': spec }).cli(['run', '--dry-run'])).stderr,
  ).toContain(message);
});
