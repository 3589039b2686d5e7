import { describe, expect, it } from 'vitest';
import { openRun, recheck, replay, run } from '../../dist/index.js';
import { findInstalled, programs } from '../../src/env/services/programs.ts';
import { initdb } from '../postgres.fixture.ts';
import { project } from '../project.fixture.ts';

const once = { trials: 1, epsilon: [0], lambda: [0], sandbox: 'off' };
const stormy = (use) => ({ trials: 2, lambda: [0.3], faults: { burstiness: 0, use } });
const retry = `const retry = async (work) => { for (let n = 1; ; n++) try { return await work(); } catch (error) { if (n === 4) throw error; } };`;

async function record(spec, files) {
  const { dir } = project({ 'seatrial.json': { ...once, ...spec }, ...files }, { packages: true });
  return run(dir);
}

/** Every trial comes back, in full and when it goes live halfway. */
async function expectAllToReplay(made) {
  expect(made.trials.filter(({ outcome }) => outcome === 'errored')).toEqual([]);
  for (const trial of made.trials) {
    const full = await replay(made, trial.id);
    expect(full).toMatchObject({ reproduced: true, divergence: null, notes: [], steps: { live: 0 } });
    expect(full.trial.faults).toMatchObject(trial.faults.map(({ step, ...place }) => place));

    // Handshakes are steps too, and can be half of them.
    const calls = (await made.steps(trial)).filter(({ request, kind }) => request && kind !== 'session');
    const fork = await replay(made, trial.id, { from: calls[Math.ceil(calls.length / 2)].index });
    expect(fork).toMatchObject({ reproduced: true, divergence: null, notes: [] });
    expect(fork.steps.replayed).toBe(Math.ceil(calls.length / 2));
  }
}

describe('replay and recheck on real services', () => {
  it.skipIf(!initdb)('postgres', async () => {
    const fixture = `create table orders (id text primary key, placed timestamptz default now(), blob bytea default '\\x01ff');
      create table refunds (id uuid primary key default gen_random_uuid(), n int generated always as identity,
        order_id text references orders, note text, amount numeric(8, 2), cents int generated always as (amount * 100) stored);
      create view totals as select order_id, sum(amount) as total from refunds group by 1;
      insert into orders (id) values ('A17');`;
    const agent = `import pg from 'pg'; ${retry}
      export default async ({ env }) => {
        const ask = (sql, values) => retry(async () => {
          const client = new pg.Client(env.DB).on('error', () => {});
          await client.connect();
          return (await client.query(sql, values).finally(() => client.end())).rows;
        });
        await ask('select * from orders');
        const [{ id }] = await ask("insert into refunds (order_id, note) values ('A17', $1) returning id", [crypto.randomUUID()]);
        await ask('update refunds set amount = 40 where id = $1', [id]);
        await ask('create table if not exists log as select 1 as n');
        return id;
      };`;
    const made = await record(
      {
        ...stormy([{ kind: 'lost-response' }, { kind: 'server-error' }]),
        agent: { module: './agent.mjs', isolate: false, env: { DB: '${db.url}' } },
        services: { db: { type: 'postgres', fixture } },
        tasks: [{ id: 'a', input: 'Go.', expect: [{ sql: 'select amount from refunds', equals: [[40]] }] }],
      },
      { 'agent.mjs': agent },
    );
    expect(made.trials.some(({ faults }) => faults.length > 0)).toBe(true);
    await expectAllToReplay(made);

    const twin = { name: 'twin', sql: 'select cents / 100 from refunds', equals: [[40]] };
    const kept = { name: 'kept', sql: "select 1 from orders where blob = '\\x01ff' and placed < now()" };
    const view = { name: 'view', sql: 'select total from totals, log', equals: [[40]] };
    const { run: again, report } = await recheck(made, { expect: [twin, kept, view] });
    expect(report.recheck.needsLive).toEqual([]);
    expect(made.trials.some(({ outcome }) => outcome === 'passed')).toBe(true);
    for (const [at, { checks }] of again.trials.entries()) {
      expect(checks.slice(1, 3).map(({ outcome }) => outcome)).toEqual([checks[0].outcome, 'passed']);
      if (made.trials[at].outcome === 'passed')
        expect(checks[3]).toMatchObject({ outcome: 'passed', found: '[[40]]' });
    }
  });

  it.skipIf(!findInstalled(programs.redis.names))('redis', async () => {
    const agent = `import Redis from 'ioredis';
      export default async ({ env }) => {
        const redis = new Redis(env.DB, { retryStrategy: () => 5 }).on('error', () => {});
        const owner = crypto.randomUUID();
        await redis.set('lock', owner);
        const entry = await redis.xadd('log', '*', 'by', await redis.get('lock'));
        await redis.hset('last', 'entry', entry);
        await redis.incr('refunds');
        redis.disconnect();
        return entry;
      };`;
    const made = await record(
      {
        ...stormy([{ kind: 'lost-response' }]),
        agent: { module: './agent.mjs', isolate: false, env: { DB: '${db.url}' } },
        services: { db: { type: 'redis' } },
        tasks: [{ id: 'a', input: 'Go.', expect: [{ redis: 'refunds', equals: 1 }] }],
      },
      { 'agent.mjs': agent },
    );
    await expectAllToReplay(made);
    const { run: again } = await recheck(made, { expect: [{ redis: 'refunds', matches: '^1$' }] });
    for (const { checks } of again.trials) expect(checks[1].outcome).toBe(checks[0].outcome);
  });

  it.skipIf(!findInstalled(['garage', 'minio']))('s3', async () => {
    const agent = `import { S3 } from '@aws-sdk/client-s3';
      export default async () => {
        const s3 = new S3({});
        const upload = { Bucket: 'reports', Key: 'out/' + crypto.randomUUID() };
        const { UploadId } = await s3.createMultipartUpload(upload);
        const { ETag } = await s3.uploadPart({ ...upload, UploadId, PartNumber: 1, Body: 'at ' + new Date().toISOString() });
        await s3.completeMultipartUpload({ ...upload, UploadId, MultipartUpload: { Parts: [{ PartNumber: 1, ETag }] } });
        const { Contents } = await s3.listObjectsV2({ Bucket: 'reports' });
        await s3.putObject({ Bucket: 'reports', Key: 'count', Body: String(Contents.length) });
        return 'Done.';
      };`;
    const made = await record(
      {
        ...stormy([{ kind: 'server-error' }]),
        trials: 1,
        agent: { module: './agent.mjs', isolate: false },
        services: { files: { type: 's3', bucket: 'reports' } },
        tasks: [{ id: 'a', input: 'Go.', expect: [{ s3: 'count', equals: '1' }] }],
      },
      { 'agent.mjs': agent },
    );
    await expectAllToReplay(made);
    const { run: again } = await recheck(made, { never: [{ name: 'counted', s3: 'count' }] });
    expect(again.trials[0].violations).toEqual(made.trials[0].outcome === 'passed' ? ['counted'] : []);
  });

  it('mcp, with a client that outlives its trial and a server that writes to sqlite', async () => {
    const server = `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
      import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
      import Database from 'libsql';
      import { z } from 'zod';
      const db = new Database(process.env.DB);
      const server = new McpServer({ name: 'desk', version: '1' });
      const text = (value) => ({ content: [{ type: 'text', text: value }] });
      server.registerTool('open', { inputSchema: {} }, () => {
        const id = 'T-' + crypto.randomUUID().slice(0, 8);
        db.prepare('insert into tickets values (?, 0)').run([id]);
        return text('Opened ' + id + ' at ' + new Date().toISOString());
      });
      server.registerTool('close', { inputSchema: { id: z.string() } }, ({ id }) =>
        text('Closed ' + db.prepare('update tickets set closed = 1 where id = ?').run([id]).changes));
      await server.connect(new StdioServerTransport());`;
    const agent = `import { Client } from '@modelcontextprotocol/sdk/client/index.js';
      import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'; ${retry}
      const client = new Client({ name: 'agent', version: '1' });
      let connected;
      export default async ({ env }) => {
        await (connected ??= client.connect(new StreamableHTTPClientTransport(new URL(env.DESK))));
        const call = (name, given) => retry(async () => {
          const { content, isError } = await client.callTool({ name, arguments: given });
          if (isError) throw new Error(content[0].text);
          return content[0].text;
        });
        return call('close', { id: (await call('open', {})).split(' ')[1] });
      };`;
    const made = await record(
      {
        ...stormy([{ kind: 'lost-response' }, { kind: 'server-error' }, { kind: 'malformed' }]),
        trials: 2,
        concurrency: 1,
        agent: { module: './agent.mjs', isolate: false, env: { DESK: '${desk.url}' } },
        services: {
          db: { type: 'sqlite', fixture: 'create table tickets (id text, closed int);' },
          desk: { type: 'mcp', command: ['node', 'server.mjs'], env: { DB: '${db.path}' } },
        },
        tasks: [{ id: 'a', input: 'Go.', expect: [{ sql: 'select closed from tickets', equals: [[1]] }] }],
      },
      { 'agent.mjs': agent, 'server.mjs': server },
    );
    await expectAllToReplay(await openRun(made.location));
  });
});
