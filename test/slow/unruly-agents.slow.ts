import { describe, expect, it } from 'vitest';
import { findInstalled, programs } from '../../src/env/services/programs.ts';
import { initdb } from '../postgres.fixture.ts';
import { countProcesses, uniqueSeconds } from '../processes.fixture.ts';
import { project, serve, small } from '../project.fixture.ts';

const MB = 2 ** 20;
const task = (id, input = id) => ({ id, input, expect: [{ answer: true, contains: 'fine' }] });

/** Runs a spec one trial at a time. Gives each trial in a line, and the most memory that the harness held. */
async function outcomesOf(spec, files = {}) {
  const user = project({
    'peak.cjs': `process.on('exit', () => require('fs').writeFileSync('peak', String(process.resourceUsage().maxRSS)));`,
    'seatrial.json': { ...small, trials: 1, concurrency: 1, tasks: [task('go')], ...spec },
    ...files,
  });
  const { trials, stderr } = await user.run([], { NODE_OPTIONS: '--require ./peak.cjs' });
  expect(stderr).not.toContain('had to stop');
  const named = trials.map((trial) => [spec.agents ? trial.agent : trial.task, trial]);
  return {
    by: Object.fromEntries(named),
    outcomes: Object.fromEntries(
      named.map(([name, { outcome, reason }]) => [name, reason ? `${outcome}: ${reason}` : outcome]),
    ),
    peakBytes: Number(user.read('peak')) * 1024,
  };
}

const failed = (reason) => expect.stringMatching(new RegExp(`^failed: the agent ${reason}`));

it('commands that flood, never read, will not stop or daemonise', async () => {
  const seconds = uniqueSeconds();
  const agent = (command, more = {}) => ({ command: ['sh', '-c', command], timeout: '10m', ...more });
  const { outcomes, peakBytes } = await outcomesOf({
    tasks: [task('go', 'word '.repeat(100_000))],
    agents: {
      stdout: agent('exec cat /dev/zero'),
      line: agent('exec cat /dev/zero', { conversation: 'lines' }),
      stderr: agent('head -c 1100000000 /dev/zero >&2; echo fine'),
      deaf: agent('echo fine'),
      stubborn: agent(`trap '' TERM INT HUP; sleep ${seconds}`, { timeout: '1s' }),
      daemon: agent(`(setsid sleep ${seconds} &); echo fine`),
      deep: agent(`head -c 99999 /dev/zero | tr '\\0' '['; head -c 99999 /dev/zero | tr '\\0' ']'`, {
        output: { answer: '/0' },
      }),
    },
  });
  expect(outcomes).toEqual({
    stdout: failed('went over limits.output'),
    line: failed('went over limits.output'),
    stderr: 'passed',
    deaf: 'passed',
    stubborn: failed('timed out'),
    daemon: 'passed',
    deep: failed('printed something that is not JSON'),
  });
  expect(peakBytes).toBeLessThan(500 * MB);
  expect(countProcesses(seconds)).toBe(0);
});

it('modules that flood, or return or throw too much', async () => {
  const { outcomes, by, peakBytes } = await outcomesOf(
    {
      agent: { module: './agent.mjs', timeout: '10m' },
      tasks: ['log', 'huge', 'deep', 'thrown', 'chatter'].map((id) => task(id)),
    },
    {
      'agent.mjs': `const acts = {
        async log() { for (let n = 0; n < 1100; n++) await new Promise((done) => process.stdout.write(Buffer.alloc(1e6), done)); },
        huge: () => 'fine'.repeat(25e6),
        deep: () => ({ answer: JSON.parse('['.repeat(2000) + ']'.repeat(2000)) }),
        thrown() { throw new Error('x'.repeat(5e7)); },
        chatter() { process.send(null); process.send('hello'); },
      };
      export default async ({ input }) => (await acts[input]()) ?? 'fine';`,
    },
  );
  expect(outcomes).toEqual({
    log: 'passed',
    huge: failed('went over limits.output'),
    deep: failed('threw: its answer is nested too deeply'),
    thrown: failed('threw: xxx'),
    chatter: 'passed',
  });
  expect(JSON.stringify(by).length).toBeLessThan(MB);
  expect(peakBytes).toBeLessThan(500 * MB);
});

it('a served agent whose reply never ends', async () => {
  const url = await serve((_, response) => {
    const more = () => response.write(Buffer.alloc(MB), (error) => error || more());
    more();
  });
  const { outcomes } = await outcomesOf({ agent: { url, timeout: '10m' } });
  expect(outcomes).toEqual({ go: failed('sent over 16 MB') });
});

it('long answers do not add up in memory', async () => {
  const agent = { command: ['sh', '-c', 'yes fine $1 | head -c 8000000', 'sh', '${trial.id}'] };
  const { outcomes, peakBytes } = await outcomesOf({ agent, trials: 60 });
  expect(outcomes).toEqual({ go: 'passed' });
  expect(peakBytes).toBeLessThan(60 * 8e6);
});

/** An agent that writes raw bytes to the one service, as its input says, and then answers. */
const raw = `import { connect } from 'node:net';
import { gzipSync } from 'node:zlib';
const { port } = new URL(process.env.TARGET);
const piece = Buffer.alloc(2 ** 20, 'a');
const deep = '['.repeat(1e5) + ']'.repeat(1e5);
/** Writes the start, then up to that many megabytes. Gives the first line of any reply. */
async function send(start, megabytes = 0) {
  const socket = connect(port, '127.0.0.1').on('error', () => {});
  const heard = new Promise((resolve) => socket.once('data', resolve).once('close', () => resolve('')));
  socket.write(start);
  for (let n = 0; n < megabytes && !socket.destroyed; n++) await new Promise((done) => socket.write(piece, done));
  const line = String(await heard).split('\\r')[0];
  socket.destroy();
  return line;
}
const head = (length, more = '') =>
  'POST ' + process.env.ROUTE + ' HTTP/1.1\\r\\nhost: a\\r\\ncontent-type: application/json\\r\\n' + more + 'content-length: ' + length + '\\r\\n\\r\\n';
const post = (body, more) => send(Buffer.concat([Buffer.from(head(body.length, more)), Buffer.from(body)]));
const acts = {
  garbage: () => send(Buffer.from([0x2a, 0xff, 0, 0, 0x0d, 0x0a, 0x0d, 0x0a])),
  endless: () => send('', 1000),
  nested: () => send('*1\\r\\n'.repeat(1e5)),
  bulk: () => send('*1\\r\\n$999999999\\r\\n', 1000),
  huge: () => send(head(1000 * 2 ** 20), 1000),
  crowd: () => Promise.race(Array.from({ length: 10 }, () => send(head(101 * 2 ** 20), 100))),
  deep: () => post('{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":' + deep + '},"model":"m","messages":' + deep + '}'),
  bomb: () => post(Buffer.concat(Array(2000).fill(gzipSync(piece))), 'content-encoding: gzip\\r\\n'),
  zeros: () => post(Buffer.alloc(100 * 2 ** 20)),
  async loop() { for (;;) await send(head(8 * 2 ** 20), 8); },
};
export default async ({ input }) => 'fine ' + (await acts[input]());`;

const against = (service, acts, files = {}, route = '/') =>
  outcomesOf(
    {
      agent: {
        module: './raw.mjs',
        isolate: true,
        timeout: '10m',
        env: { TARGET: '${it.url}', ROUTE: route },
      },
      services: { it: service },
      tasks: acts.map((id) => task(id)),
    },
    { 'raw.mjs': raw, ...files },
  );
const allPassed = (acts) => Object.fromEntries(acts.map((id) => [id, 'passed']));
const api = [
  { type: 'http', module: './api.mjs' },
  {
    'api.mjs': `export default () => async (request) => new Response(String((await request.arrayBuffer()).byteLength));`,
  },
];

describe('requests that are huge, endless or malformed are refused, and the trial is still graded', () => {
  it('HTTP', async () => {
    const acts = ['garbage', 'endless', 'huge', 'crowd', 'deep', 'bomb'];
    const { outcomes, by, peakBytes } = await against(api[0], acts, api[1]);
    expect(outcomes).toEqual(allPassed(acts));
    expect(by.huge.warnings).toEqual([expect.stringContaining('requests of up to 128 MB')]);
    expect(by.deep.answer).toBe('fine HTTP/1.1 200 OK');
    expect(peakBytes).toBeLessThan(900 * MB);
  });

  it('HTTP: the largest binary body is recorded, and a loop is stopped with no limit in the spec', async () => {
    const { outcomes } = await against(api[0], ['zeros', 'loop'], api[1]);
    expect(outcomes).toEqual({ zeros: 'passed', loop: failed('went over limits.traffic \\(256MB\\)') });
  });

  it('a model', async () => {
    const files = { 'model.mjs': `export default () => 'hello';` };
    const { outcomes } = await against(
      { type: 'model', script: './model.mjs' },
      ['garbage', 'deep'],
      files,
      '/v1/chat/completions',
    );
    expect(outcomes).toEqual(allPassed(['garbage', 'deep']));
  });

  it.skipIf(!findInstalled(programs.redis.names))('Redis (needs redis-server)', async () => {
    const acts = ['garbage', 'endless', 'nested', 'bulk'];
    const { outcomes, peakBytes } = await against({ type: 'redis' }, acts);
    expect(outcomes).toEqual(allPassed(acts));
    expect(peakBytes).toBeLessThan(900 * MB);
  });

  it.skipIf(!initdb)('PostgreSQL (needs initdb)', async () => {
    const acts = ['garbage', 'endless'];
    expect((await against({ type: 'postgres' }, acts)).outcomes).toEqual(allPassed(acts));
  });
});
