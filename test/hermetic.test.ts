import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { findInstalled, programs } from '../src/env/services/programs.ts';
import { project, small } from './project.fixture.ts';
import { noBubblewrap } from './sandbox.fixture.ts';

const servers = [programs.postgres, programs.redis, programs.s3];
const missing =
  noBubblewrap ||
  servers.some(({ names, dirs }) => !findInstalled(names, dirs)) ||
  ['psql', 'redis-cli'].some((name) => !findInstalled([name]));

// Every client is set up from what the trial offers it, and nothing else.
const agent = `import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { S3 } from '@aws-sdk/client-s3';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
const order = readFileSync(0, 'utf8').trim();
execFileSync('psql', ['-c', \`insert into orders values ('\${order}')\`]);
execFileSync('redis-cli', ['-u', process.env.REDIS_URL, 'rpush', 'queue', order]);
const s3 = new S3({});
const object = { Bucket: process.env.S3_BUCKET, Key: 'manifest' };
const before = await (await s3.getObject(object)).Body.transformToString();
await s3.putObject({ ...object, Body: \`\${before} \${order}\` });
const mcp = new Client({ name: 'agent', version: '1' });
await mcp.connect(new StdioClientTransport(JSON.parse(readFileSync(process.argv[2], 'utf8')).mcpServers.journal));
await mcp.callTool({ name: 'append', arguments: { text: order } });
await mcp.close();
console.log(existsSync('seatrial.yaml') ? 'free' : 'confined');`;

const spec = {
  ...small,
  trials: 1,
  concurrency: 2,
  sandbox: 'required',
  agent: { command: ['node', 'agent.mjs', '${mcp.config}'] },
  services: {
    db: { type: 'postgres', fixture: 'create table orders (id text)' },
    cache: { type: 'redis', fixture: 'RPUSH queue opening' },
    files: { type: 's3', fixture: 'objects' },
    journal: {
      type: 'mcp',
      command: ['node', join(import.meta.dirname, '../bench/replicas/journal.mjs'), '${trial.dir}/journal'],
    },
  },
  // One more than run at once, so that a slot is used again.
  tasks: ['A1', 'B2', 'C3'].map((order) => ({ id: order, input: order, vars: { order } })),
  expect: [
    { sql: 'select id from orders', equals: [['{{order}}']] },
    { redis: 'queue', equals: ['opening', '{{order}}'] },
    { s3: 'manifest', equals: 'opening {{order}}' },
    { file: 'journal', equals: 'opening {{order}}' },
    { answer: true, equals: 'confined' },
  ],
};

describe.skipIf(missing)('hermetic trials (need bubblewrap, PostgreSQL, Redis, and Garage or MinIO)', () => {
  it('serves psql, redis-cli and the AWS and MCP SDKs in the sandbox, and leaves nothing behind', async () => {
    const files = { 'seatrial.yaml': spec, 'agent.mjs': agent, 'objects/manifest': 'opening' };
    const tmp = project({}).dir;
    chmodSync(tmp, 0o711);
    const { trials, steps } = await project(files, { packages: true }).run([], { TMPDIR: tmp });

    expect(trials.map(({ outcome, reason }) => [outcome, reason])).toEqual(Array(3).fill(['passed', null]));
    const tools = (await steps(trials[2])).filter(({ kind }) => kind === 'tool');
    expect(tools.map(({ name, changes = [] }) => [name, ...changes.map(({ target }) => target)])).toEqual([
      ['INSERT orders', 'orders'],
      ['RPUSH', 'queue'],
      ['GetObject'],
      ['PutObject', 'manifest'],
      ['append', 'journal'],
    ]);
    expect(readdirSync(tmp)).toEqual([]);
  });
});
