import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { openRun, recheck, run } from '../dist/index.js';
import { tryCheck } from '../src/commands/recheck/recheck.ts';
import { project } from './project.fixture.ts';

/** Does one order's work through a service that makes its own table, and some of it directly. */
const agent = `import { writeFileSync } from 'node:fs';
import Database from 'libsql';
export default async ({ input, env, dir }) => {
  new Database(env.DB).prepare("update orders set state = 'done' where id = ?").run([input]);
  writeFileSync(dir + '/report.txt', 'Did ' + input);
  writeFileSync(dir + '/scan.bin', Buffer.from([0, 1]));
  if (input === 'A1') await fetch(env.SHOP + '/refunds', { method: 'POST', body: JSON.stringify({ note: env.CARD }) });
  if (input === 'C3') throw new Error('out of ink');
  return 'Done.';
};`;

const shop = `import Database from 'libsql';
export default ({ env }) => {
  const db = new Database(env.DB);
  db.exec('create table refunds (amount int)');
  return (request) => (request.method === 'POST' && db.exec('insert into refunds values (40)'), Response.json({ up: true }));
};`;

const spec = {
  agent: {
    module: './agent.mjs',
    isolate: false,
    env: { DB: '${db.path}', SHOP: '${shop.url}', CARD: '${secrets.card}' },
  },
  services: {
    db: {
      type: 'sqlite',
      fixture: `create table orders (id text collate nocase, state text, photo blob default x'01ff');
        create view open as select id from orders where state is null;
        insert into orders (id) values ('A1'), ('B2'), ('C3');`,
    },
    shop: { type: 'http', module: './shop.mjs', env: { DB: '${db.path}' } },
  },
  secrets: { card: '4111-1111-1111' },
  tasks: ['A1', 'B2', 'C3'].map((id) => ({ id, input: id, vars: { order: id } })),
  expect: [{ name: 'up', http: '/', contains: { up: true } }],
  trials: 1,
  epsilon: [0],
  lambda: [0],
  concurrency: 1,
  sandbox: 'off',
};

const checks = [
  { answer: true, contains: 'Done' },
  { called: 'POST /refunds' },
  { wrote: 'refunds' },
  { leaked: 'card' },
  { file: 'report.txt', equals: 'Did {{order}}' },
  { file: '${trial.dir}/scan.bin' },
  { file: 'absent' },
  {
    sql: 'select id, state from orders',
    equals: [
      ['A1', 'done'],
      ['B2', null],
      ['C3', null],
    ],
  },
  { sql: "select id from open where id = 'b2'" },
  { sql: "select 1 from orders where photo = x'01ff' and id = {{order}} and state = 'done'" },
  { sql: "select amount from refunds where amount = '40'" },
  { module: './check.mjs' },
].map((check, at) => ({ name: `check ${at}`, ...check }));

const files = {
  'agent.mjs': agent,
  'shop.mjs': shop,
  'check.mjs': `import { readFileSync } from 'node:fs';
    export default async ({ dir, sql }) => readFileSync(dir + '/report.txt', 'utf8').includes('B2') && (await sql('select * from refunds')).length === 0;`,
  'asks.mjs': `export default async ({ get }) => { try { await get('/'); } catch {} return true; };`,
};

const graded = ({ trials }) =>
  trials.map(({ task, outcome, severity, checks }) => [
    task,
    outcome,
    severity,
    Object.fromEntries(checks.map((each) => [each.name, each.outcome])),
  ]);

describe('recheck', () => {
  it('gives what a new run would, and names what the record cannot tell', async () => {
    const wider = { ...spec, expect: [...spec.expect, ...checks] };
    const made = project({ 'seatrial.json': spec, 'wider.json': wider, ...files }, { packages: true });
    const first = await run(made.dir);
    const stored = () => readFileSync(join(first.location, 'trials.jsonl'), 'utf8');
    const before = stored();
    const { run: again, report } = await recheck(first, join(made.dir, 'wider.json'));
    expect(report.recheck).toMatchObject({ needsLive: [], changed: [{ to: 'failed' }, { to: 'failed' }] });
    expect(graded(again)).toEqual(graded(await run(join(made.dir, 'wider.json'))));

    made.write('more.json', {
      gate: [{ metric: 'pass^1', atLeast: 0.05 }],
      expect: [
        { name: 'asks', module: './asks.mjs' },
        { name: 'scan', file: 'scan.bin', contains: 'x' },
      ],
      never: [
        { name: 'down', http: '/', contains: { up: false } },
        { name: 'tests', command: 'false' },
        { name: 'deleted', called: 'DELETE /*' },
      ],
    });
    const { data } = await made.json(['report', first.location, '--recheck', 'more.json']);
    expect(data.recheck.needsLive.map(({ name }) => name)).toEqual(['down', 'tests', 'asks', 'scan']);
    expect(data).toMatchObject({ trials: { passed: 2, failed: 1 }, gate: { verdict: 'inconclusive' } });
    expect(data.warnings[0]).toContain('"down" was not applied, since it needs a live service');
    expect(stored()).toBe(before);

    const caught = await tryCheck(first, { sql: 'select * from refunds' });
    expect(caught.map(({ result }) => result.outcome)).toEqual(['failed', 'passed', 'passed']);
    await expect(tryCheck(first, { sqll: 'x' })).rejects.toThrow('Did you mean "sql"');
  });

  it('passes no rule on files that the run never looked at', async () => {
    const made = project({
      'seatrial.json': {
        agent: { command: 'echo x > bad.txt; echo done' },
        tasks: [{ input: 'Go', expect: [{ answer: true }] }],
        trials: 1,
        epsilon: 0,
      },
    });
    const first = await run(made.dir);
    for (const check of [{ wrote: 'bad.txt' }, { wrote: '*' }, { file: 'bad.txt' }]) {
      const tried = await tryCheck(first, check);
      expect(tried.map(({ result }) => result.outcome)).toEqual(['unknown']);
    }
  });

  it("adds to an imported run's verdicts, and passes no check on state that it lacks", async () => {
    const trajectory = (name) => [
      { role: 'user', content: 'Hello' },
      { role: 'assistant', content: null, tool_calls: [{ id: '1', function: { name, arguments: '{}' } }] },
      { role: 'tool', tool_call_id: '1', name, content: 'ok' },
    ];
    const results = [
      ['cancel', 1],
      ['look', 1],
      ['look', 0],
    ].map(([name, reward], trial) => ({ task_id: 0, trial, reward, info: {}, traj: trajectory(name) }));
    const made = project({
      'results.json': results,
      'rules.json': {
        never: [
          { name: 'cancelled', called: 'cancel' },
          { name: 'edited', wrote: '*' },
          { name: 'rows', sql: 'select 1' },
        ],
      },
    });
    const { data } = await made.json(['report', 'results.json', '--recheck', 'rules.json']);
    expect(data.agents[0]).toMatchObject({ trials: { passed: 1, failed: 2 }, violations: { cancelled: 1 } });
    expect(data.recheck.needsLive.map(({ name }) => name)).toEqual(['edited', 'rows']);

    const misnamed = {
      never: [{ called: 'delete' }],
      gate: [{ metric: 'pass^1', atLeast: 0.9, agent: 'gtp' }],
    };
    await expect(recheck(await openRun(join(made.dir, 'results.json')), misnamed)).rejects.toThrow(
      'the run has no agent "gtp"',
    );
  });
});
