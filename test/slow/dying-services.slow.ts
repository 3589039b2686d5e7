import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { killNow, procFile, treeOf } from '../../src/core/processes.ts';
import { findInstalled, programs } from '../../src/env/services/programs.ts';
import { initdb } from '../postgres.fixture.ts';
import { project, small, until } from '../project.fixture.ts';

const clients = {
  redis: `import { Redis } from 'ioredis';
    const open = () => { const db = new Redis(process.env.DB, { retryStrategy: null }).on('error', () => {}); return () => db.ping(); };`,
  postgres: `import pg from 'pg';
    const open = async () => { const db = new pg.Client(process.env.DB).on('error', () => {}); await db.connect(); return () => db.query('select 1'); };`,
};

/** In its first trial it asks until the server is gone, and in later ones once. */
const agent = `import { existsSync, writeFileSync } from 'node:fs';
  export default async () => {
    const first = !existsSync('asked');
    const ask = await open();
    await ask();
    writeFileSync('asked', '');
    while (first) await ask().then(() => new Promise((done) => setTimeout(done, 50)));
    return 'fine';
  };`;

it.for([
  ['redis', findInstalled(programs.redis.names), /^(redis|valkey)/],
  ['postgres', initdb, /^postgres/],
])(
  "a %s server that is killed in mid-trial is no failure of the agent's",
  async ([type, installed, name], { skip }) => {
    skip(!installed, `needs ${type}`);
    const { dir, start, json } = project(
      {
        'agent.mjs': clients[type] + agent,
        'seatrial.json': {
          ...small,
          concurrency: 1,
          agent: { module: './agent.mjs', isolate: false, env: { DB: '${db.url}' }, timeout: '5m' },
          services: { db: { type } },
          tasks: [{ input: 'go', expect: [{ answer: true, contains: 'fine' }] }],
        },
      },
      { packages: true },
    );
    const { child, ended } = start(['run', '--out', 'out']);
    await until(() => existsSync(join(dir, 'asked')) || child.exitCode !== null);
    const servers = treeOf(child.pid).filter((pid) => name.test(procFile(pid, 'comm')));
    expect(servers).not.toEqual([]);
    for (const pid of servers) killNow(pid);
    expect((await ended).stderr).not.toContain('had to stop');

    const [first, ...later] = (await json(['trials', 'out'])).data;
    expect(first).toMatchObject({ outcome: 'errored', reason: expect.stringContaining('"db"') });
    expect(later.filter(({ outcome }) => outcome === 'failed')).toEqual([]);
    const { data } = await json(['run', '--resume', 'out', '--rerun-errored']);
    expect(data.agents[0].trials).toMatchObject({ passed: 2 });
  },
);

it('an MCP server that never ends its line is stopped, and the run goes on', async () => {
  const { json } = project({
    'agent.mjs': `export default async ({ env }) => {
      const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' });
      await fetch(env.MCP, { method: 'POST', body }).then((reply) => reply.text(), String);
      return 'fine';
    };`,
    'seatrial.json': {
      ...small,
      agent: { module: './agent.mjs', isolate: false, env: { MCP: '${tools.url}' }, timeout: '5m' },
      services: { tools: { type: 'mcp', command: "read asked; tr '\\0' x < /dev/zero", ping: false } },
      tasks: [{ input: 'go', expect: [{ answer: true, contains: 'fine' }] }],
    },
  });
  await json(['run', '--out', 'out', '--trials', '1']);
  expect((await json(['trials', 'out'])).data).toMatchObject([
    { outcome: 'errored', reason: expect.stringContaining('was stopped for a line of over 128 MB') },
  ]);
});
