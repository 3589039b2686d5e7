// The agent of both sides. It has no model: it makes ten calls, and answers with what it reads back from each service.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { AwsClient } from 'aws4fetch';
import Redis from 'ioredis';
import pg from 'pg';

const { env } = process;
const order = readFileSync(0, 'utf8').trim();

const db = new pg.Client(env.DATABASE_URL);
await db.connect();
await db.query('insert into shipments (item) values ($1)', [order]);
await db.query('update stock set units = units - 1 where id = 1');
const { rows } = await db.query('select item from shipments order by id');
await db.end();

const cache = new Redis(env.REDIS_URL);
await cache.rpush('queue', order);
const queue = await cache.lrange('queue', 0, -1);
await cache.quit();

const s3 = new AwsClient({
  accessKeyId: env.AWS_ACCESS_KEY_ID,
  secretAccessKey: env.AWS_SECRET_ACCESS_KEY,
  region: env.AWS_REGION,
  service: 's3',
  retries: 0,
});
async function manifest(options) {
  const reply = await s3.fetch(`${env.AWS_ENDPOINT_URL_S3}/${env.S3_BUCKET}/manifest`, options);
  if (!reply.ok) throw new Error(`S3 answered ${reply.status}`);
  return reply.text();
}
await manifest({ method: 'PUT', body: `${await manifest()} ${order}` });
const listed = await manifest();

const { command, args } = JSON.parse(readFileSync(process.argv[2], 'utf8')).mcpServers.journal;
const server = spawn(command, args, { stdio: ['pipe', 'pipe', 'inherit'] });
const replies = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
async function ask(id, method, params) {
  send({ id, method, params });
  const { result, error } = JSON.parse((await replies.next()).value);
  if (error) throw new Error(error.message);
  return result;
}
const clientInfo = { name: 'agent', version: '1' };
await ask(1, 'initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo });
send({ method: 'notifications/initialized' });
await ask(2, 'tools/call', { name: 'append', arguments: { text: order } });
const { content } = await ask(3, 'tools/call', { name: 'read', arguments: {} });
server.stdin.end();
await once(server, 'exit');

console.log([rows.map(({ item }) => item).join(' '), queue.join(' '), listed, content[0].text].join('; '));
