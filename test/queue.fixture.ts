import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { onTestFinished } from 'vitest';
import { reservePort } from '../src/env/services/ports.ts';
import { findInstalled } from '../src/env/services/programs.ts';
import { until } from './project.fixture.ts';

export const noRedis = !findInstalled(['redis-server']);

/** A real Redis that keeps nothing on disk, so that a restart loses all it held. `enter` goes before its command. */
export async function queueServer({ args = [], host = '127.0.0.1', enter = [] } = {}) {
  const { port } = await reservePort();
  let child = null;
  async function start() {
    const settings = [
      '--port',
      String(port),
      '--bind',
      host,
      '--save',
      '',
      '--protected-mode',
      'no',
      ...args,
    ];
    const [program, ...rest] = [...enter, 'redis-server', ...settings];
    child = spawn(program, rest, { cwd: tmpdir() });
    let log = '';
    child.stdout.on('data', (text) => (log += text));
    await until(() => /Ready to accept/.test(log));
  }
  await start();
  onTestFinished(() => void child.kill('SIGKILL'));
  const url = `redis://${host}:${port}`;
  return {
    url,
    start,
    kill: () => child.kill('SIGKILL') && once(child, 'exit'),
    client() {
      const client = new Redis(url);
      onTestFinished(() => client.disconnect());
      return client;
    },
  };
}

/** Starts a worker in a project, and waits until it is serving. */
export async function workerIn(project, url, args = [], env = {}) {
  const worker = project.start(['worker', '--queue', url, ...args], env);
  await Promise.race([
    until(() => /is waiting/.test(worker.output.stderr)),
    worker.ended.then(({ stderr }) => Promise.reject(new Error(stderr))),
  ]);
  return { ...worker, name: /Worker (\S+)/.exec(worker.output.stderr)[1] };
}

/** Every whole line of a run's trials, with any doubles. */
export function linesOf({ dir }, run = 'out') {
  const file = join(dir, run, 'trials.jsonl');
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line));
}

/** The parts of a report that do not depend on time. */
export function figuresOf({ agents, gate }) {
  return {
    verdict: gate.verdict,
    agents: agents.map(({ trials, cells, volume, weightedVolume, violations, recovery }) => ({
      trials,
      cells,
      volume,
      weightedVolume,
      violations,
      recovery,
    })),
  };
}

/** An agent that fails wherever a fault or a rewording meets it, so that its figures depend on every draw. */
export const fragile = (spec = {}) => ({
  'seatrial.json': {
    agent: { module: './agent.mjs', isolate: false, env: { SHOP: '${shop.url}' } },
    services: { db: { type: 'sqlite', fixture: 'shop.sql' }, shop: { type: 'http', module: './shop.mjs' } },
    tasks: ['a', 'b'].map((id) => ({ id, input: `Please cancel the order for my friend ${id}.` })),
    expect: [{ answer: true, equals: 'done' }],
    faults: { use: ['server-error', 'reset'] },
    trials: 6,
    epsilon: [0, 0.1],
    lambda: [0, 0.3],
    ...spec,
  },
  'agent.mjs': `
    import { wanted } from './words.mjs';
    export default async ({ input, env }) => {
      const reply = await fetch(env.SHOP + '/cancel', { method: 'POST' });
      return reply.ok && input.includes(wanted) ? 'done' : 'no';
    };`,
  'words.mjs': "export const wanted = 'cancel the order';",
  'shop.mjs': 'export default () => () => Response.json({ ok: true });',
  'shop.sql': 'create table orders (id); insert into orders values (7);',
});
