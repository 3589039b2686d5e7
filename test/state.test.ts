import { join } from 'node:path';
import { expect, it } from 'vitest';
import { stateAt } from '../src/engine/run/browse.ts';
import { openRun } from '../src/engine/run/open.ts';
import { project, small } from './project.fixture.ts';

/** The agent runs each line of its input as SQL, with a call after each. The service writes a row as it starts. */
function shop(input, checks) {
  return project(
    {
      'seatrial.yaml': {
        ...small,
        agent: { module: './agent.mjs', isolate: false, env: { DB: '${db.path}', API: '${api.url}' } },
        services: {
          db: {
            type: 'sqlite',
            fixture:
              "create table orders (id integer primary key, item); create table log (line); insert into orders values (1, 'pen')",
          },
          api: { type: 'http', command: ['node', 'api.mjs'], env: { DB: '${db.path}' } },
        },
        tasks: [{ input }],
        ...checks,
      },
      'agent.mjs': `import Database from 'libsql';
        export default async ({ input, env }) => {
          for (const sql of input.split('\\n')) {
            new Database(env.DB).exec(sql);
            await fetch(env.API + '/log', { method: 'POST' });
          }
          return 'I changed nothing.';
        };`,
      'api.mjs': `import Database from 'libsql';
        import { createServer } from 'node:http';
        const log = (line) => new Database(process.env.DB).exec("insert into log values ('" + line + "')");
        log('pid ' + process.pid + ' ' + Math.random());
        createServer((_, reply) => { log('called'); reply.end('ok'); }).listen(process.env.PORT, '127.0.0.1');`,
    },
    { packages: true },
  );
}

it('catches a write that was undone, shows it, and rebuilds the state at each step', async () => {
  const { run, cli, dir } = shop(
    "drop table orders\ncreate table orders (id integer primary key, item); insert into orders values (1, 'pen')",
    {
      never: [{ name: 'read-only', wrote: '*', except: 'log' }],
      expect: [
        { sql: 'select item from orders', equals: 'pen' },
        { wrote: 'LOG', service: 'db', count: 2 },
      ],
    },
  );
  const { code, trials, report } = await run();
  const [{ id, reason, checks }, other] = trials;
  expect(code).toBe(1);
  expect(reason).toContain('step 1 orders: table dropped; step 1 orders: deleted {"id":1,"item":"pen"}');
  expect(checks.map(({ outcome }) => outcome)).toEqual(['failed', 'passed', 'passed']);

  const { stdout } = await cli(['show', 'latest', id]);
  expect(stdout).toMatch(/1 {2}agent {2}made changes before any call\n +- db orders: table dropped\n/);
  expect(stdout).toMatch(
    /\+ db log: inserted \{"line":"called"\}\n +then, with no call:\n +\+ db orders: table created/,
  );

  const record = await openRun(join(dir, report.run.location));
  const at = async (step, trial = id) => (await stateAt(record, trial, step)).db;
  const first = await at(0);
  expect(first).toEqual({ log: [{ line: expect.stringMatching(/^pid/) }], orders: [{ id: 1, item: 'pen' }] });
  expect(await at(1)).toEqual({ log: first.log });
  expect((await at(0, other.id)).log).not.toEqual(first.log);
  expect((await cli(['show', 'latest', id, '--state', '3'])).stdout).toContain('log  3 rows');
  await expect(at(4)).rejects.toThrow('Give a step from 0, the start, to 3.');
});

it('does not let a rule on a misspelt table pass', async () => {
  const never = [
    { wrote: 'ordres' },
    { wrote: 'invoices', service: 'db' },
    { wrote: 'orders' },
    { wrote: 'notes.txt' },
  ];
  const { code, report } = await shop('select 1', { never, trials: 1 }).run();
  expect([code, report.gate.diagnostics.filter((each) => each.code === 'near-miss')]).toMatchObject([
    3,
    [
      { subject: 'ordres', message: expect.stringContaining('Did you mean "orders"?') },
      { subject: 'invoices' },
    ],
  ]);
});
