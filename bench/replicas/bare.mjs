// The same cloning, spawning and calls with no harness: no gateway, roles, snapshots, checks or record.
// It verifies only the agent's answer. Seatrial also checks each end state, and starts one more Node process, the stdio shim.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { reservePort } from '../../build/env/services/ports.js';
import { programs, requireProgram } from '../../build/env/services/programs.js';
import { serve, startGarage, startPostgres } from './bare-servers.mjs';
import { answerTo, opening, packages } from './workload.mjs';

/** Starts the servers. `run` gives what went wrong with some orders. What is deferred must be called last to first. */
export async function openBare({ project, scratch, lanes }, defer) {
  const redis = requireProgram(programs.redis);
  const [postgres, garage] = await all([
    startPostgres(join(scratch, 'cluster'), lanes, defer),
    startGarage(join(scratch, 'garage'), defer),
  ]);
  // Seatrial too keeps a bucket from trial to trial, and puts back the keys that were written.
  const buckets = Array.from({ length: lanes }, (_, lane) => `lane-${lane}`);
  await all(buckets.map((bucket) => garage.put(bucket)));

  async function replica(order, bucket) {
    const dir = join(scratch, order);
    const database = order.replaceAll('-', '_');
    mkdirSync(dir);
    const starting = startRedis(redis, dir);
    try {
      const [cache] = await all([
        starting,
        postgres.admin.query(`create database ${database} template seed strategy file_copy`),
        garage.put(`${bucket}/manifest`, opening),
      ]);
      const env = { DATABASE_URL: postgres.url(database), REDIS_URL: cache.url, S3_BUCKET: bucket };
      return await runAgent(order, project, dir, { ...garage.env, ...env });
    } finally {
      await all([starting.then(({ stop }) => stop()), postgres.admin.query(`drop database ${database}`)]);
      rmSync(dir, { recursive: true });
    }
  }

  return async (orders) => {
    const queue = orders.values();
    const problems = [];
    await all(
      buckets.map(async (bucket) => {
        for (const order of queue) {
          const answer = await replica(order, bucket).catch(String);
          if (answer !== answerTo(order)) problems.push(`${order}: ${answer}`);
        }
      }),
    );
    return problems;
  };
}

/** `Promise.all`, but nothing is still starting when it rejects. */
async function all(promises) {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}

async function startRedis(program, dir) {
  const { port, release } = await reservePort();
  async function seed() {
    const socket = connect(port, '127.0.0.1');
    socket.write(`RPUSH queue ${opening}\r\n`);
    return once(socket, 'data').finally(() => socket.destroy());
  }
  const settings = ['--bind', '127.0.0.1', '--port', port, '--save', '', '--databases', 1];
  const { stop } = await serve([program, ...settings], { cwd: dir, env: { LC_ALL: 'C' } }, seed);
  return { url: `redis://127.0.0.1:${port}`, stop: async () => Promise.resolve(stop()).then(release) };
}

/** The agent starts the MCP server itself, and shares the host's network so as to reach the others. */
async function runAgent(order, project, dir, env) {
  const node = process.execPath;
  const config = join(dir, 'mcp.json');
  const journal = { command: node, args: ['journal.mjs', join(dir, 'journal')] };
  writeFileSync(config, JSON.stringify({ mcpServers: { journal } }));
  const options = [
    ...['--unshare-pid', '--unshare-ipc', '--unshare-uts', '--as-pid-1', '--cap-drop', 'ALL'],
    ...['--new-session', '--die-with-parent', '--proc', '/proc', '--dev', '/dev'],
    ...['/usr', '/lib', '/lib64', node, packages, project].flatMap((path) => ['--ro-bind-try', path, path]),
    ...['--bind', dir, dir, '--chdir', project],
  ];
  const running = promisify(execFile)('bwrap', [...options, node, 'agent.mjs', config], {
    env: { PATH: process.env.PATH, ...env },
    timeout: 60_000,
  });
  running.child.stdin.on('error', () => {}).end(order);
  return (await running).stdout.trim();
}
