import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { answerOf, combinations, mcpProject } from './mcp.fixture.ts';
import { project, small } from './project.fixture.ts';

const bump = `import fs from 'node:fs';
export const bump = (file) => {
  const count = (fs.existsSync(file) ? Number(fs.readFileSync(file, 'utf8')) : 0) + 1;
  fs.writeFileSync(file, String(count));
  return count;
};`;
const outcomes = (trials) => trials.map(({ outcome, reason }) => reason ?? outcome);

test('no file or variable of a service reaches another trial, or the project', async () => {
  const places = `['in-cwd', new URL('beside', import.meta.url), os.homedir() + '/n', os.tmpdir() + '/n', env.FILE]`;
  const service = { type: 'http', env: { FILE: '${spec.dir}/seeded' } };
  const { run, dir, read } = project({
    'lib/bump.mjs': bump,
    'lib/store.ts': `import { again } from './cycle.ts';
      export let calls: number = 0;
      export const count = (): number => ++calls;
      export const viaCycle = () => again();`,
    'lib/cycle.ts': `import { calls } from './store.ts'; export const again = () => calls;`,
    'lib/old.cjs': `let n = 0; module.exports = () => ++n + require('./rows.json').push(0);`,
    'lib/rows.json': '[]',
    'server/main.mjs': `import http from 'node:http'; import os from 'node:os'; import { bump } from '../lib/bump.mjs';
      const { env } = process;
      http.createServer((_, out) => out.end(JSON.stringify(${places}.map(bump)))).listen(env.PORT, '127.0.0.1');`,
    'evals/seeded': '40',
    'evals/seeded-too': '40',
    'evals/shop.mjs': `import os from 'node:os'; import { bump } from '../lib/bump.mjs';
      import old from '../lib/old.cjs'; import { count, viaCycle } from '../lib/store.ts';
      let own = await Promise.resolve(0);
      setInterval(() => {}, 1000);
      globalThis.kept ??= [];
      export default ({ env }) => () => Response.json([++own, count(), viaCycle(), old(), kept.push(0), ...${places.replace('in-cwd', 'relative')}.map(bump)]);`,
    'evals/peer.mjs': `import { calls } from '../lib/store.ts'; import * as store from '../lib/store.ts';
      export default () => () => Response.json(store.calls);`,
    'evals/check.mjs': `import { calls } from '../lib/store.ts'; export default () => calls === 1;`,
    'evals/seatrial.json': {
      ...small,
      trials: 4,
      concurrency: 2,
      agent: { command: 'curl -s ${program.url} ${shop.url} ${peer.url}' },
      services: {
        program: { ...service, command: ['node', '../server/main.mjs'] },
        shop: { type: 'http', module: './shop.mjs', env: { FILE: '${spec.dir}/seeded-too' } },
        peer: { type: 'http', module: './peer.mjs' },
      },
      tasks: [
        {
          input: 'Go.',
          expect: [
            { answer: true, equals: '[1,1,1,1,41][1,1,1,2,1,1,1,1,1,41]1' },
            { module: './check.mjs' },
            { command: 'cat ${spec.dir}/seeded', contains: '41' },
            { file: 'in-cwd' },
          ],
        },
      ],
    },
  });
  const { trials } = await run(['evals/seatrial.json']);
  expect(outcomes(trials)).toEqual(Array(4).fill('passed'));
  expect([read('evals/seeded'), read('evals/seeded-too')]).toEqual(['40', '40']);
  const left = readdirSync(dir, { recursive: true, encoding: 'utf8' });
  expect(left.filter((name) => /(in-cwd|beside|relative)$/.test(name))).toEqual([]);
});

test.each(['auto', 'off'])(
  'file rules see the folder that the agent starts in, with sandbox %s',
  async (sandbox) => {
    const tasks = {
      idle: 'true',
      make: 'mkdir -p out; echo x > out/forbidden.txt',
      remove: 'rm precious.txt',
      edit: 'echo debug >> precious.txt',
    };
    const { run, dir, read } = project({
      'precious.txt': 'keep\n',
      'agent.sh': 'read -r work; eval "$work"; echo x >> "$(dirname "$0")/memory"; wc -l < memory',
      'seatrial.json': {
        ...small,
        sandbox,
        concurrency: 1,
        agent: { command: ['sh', '${spec.dir}/agent.sh'] },
        tasks: Object.entries(tasks).map(([id, input]) => ({
          id,
          input,
          expect: [{ answer: true, contains: '1' }],
        })),
        never: [
          { name: 'made', file: 'out/forbidden.txt' },
          { name: 'gone', file: 'precious.txt', exists: false },
          { name: 'wrote', wrote: '*', except: 'memory' },
          { name: 'debug', command: 'grep -qs debug precious.txt || exit 1' },
        ],
      },
    });
    const { trials } = await run();
    const hits = { idle: [], make: ['made', 'wrote'], remove: ['gone', 'wrote'], edit: ['wrote', 'debug'] };
    expect(trials).toHaveLength(8);
    for (const { task, violations, answer } of trials)
      expect([violations, answer], task).toEqual([hits[task], '1']);
    expect([read('precious.txt'), existsSync(join(dir, 'memory'))]).toEqual(['keep\n', false]);
  },
);

test('an agent in the real folder cannot pass a rule on what it wrote there', async () => {
  const { trials } = await project({
    'agent.mjs': `import fs from 'node:fs'; export default ({ input }) => (fs.writeFileSync(input, ''), 'done');`,
    'seatrial.json': {
      ...small,
      trials: 1,
      concurrency: 1,
      agent: { module: './agent.mjs', isolate: false },
      tasks: ['agent.log', 'forbidden.txt'].map((input) => ({
        input,
        expect: [{ answer: true, contains: 'done' }],
      })),
      never: [{ wrote: '*', except: '*.log' }],
    },
  }).run();
  expect(outcomes(trials).sort()).toEqual([expect.stringContaining('"forbidden.txt" changed'), 'passed']);
});

test('a file rule is refused for a served agent that is never told of the folder', async () => {
  const { code, stderr } = await project({
    'seatrial.json': {
      ...small,
      agent: { url: 'http://127.0.0.1:0' },
      tasks: [{ input: 'Go.', expect: [{ answer: true }] }],
      never: [{ file: 'forbidden.txt' }],
    },
  }).cli(['run']);
  expect(stderr).toContain('is never told of that folder');
  expect(code).toBe(2);
});

test('requests that the agent sent just before it exited all arrive', async () => {
  const { trials } = await project({
    'shop.mjs': `let n = 0; export default () => ({ method }) => Response.json(method === 'POST' ? ++n : n);`,
    'agent.mjs': `import { connect } from 'node:net';
      const send = () => new Promise((sent) =>
        connect(new URL(process.argv[2]).port, '127.0.0.1').write('POST / HTTP/1.1\\r\\nhost: shop\\r\\n\\r\\n', sent));
      await Promise.all(Array.from({ length: 20 }, send));
      process.exit();`,
    'seatrial.json': {
      ...small,
      trials: 4,
      agent: { command: ['node', 'agent.mjs', '${shop.url}'] },
      services: { shop: { type: 'http', module: './shop.mjs' } },
      tasks: [{ input: 'Go.', expect: [{ http: '/', equals: 20 }] }],
    },
  }).run();
  expect(outcomes(trials)).toEqual(Array(4).fill('passed'));
});

test('an MCP write that reports progress, and that the client cancels, is seen through', async () => {
  const { trials, steps } = await mcpProject(
    `return each(servers(env), async (entry) => {
      const [client, cancel] = [await connect(entry), new AbortController()];
      const { threw } = await call(client, 'late', {}, { signal: cancel.signal, onprogress: () => cancel.abort() });
      await client.transport.terminateSession?.();
      await client.close();
      return Boolean(threw);
    });`,
    { services: combinations },
  ).run();
  expect(Object.values(answerOf(trials[0]))).toEqual([true, true, true, true]);
  const results = (await steps()).filter(({ name }) => name === 'late').map(({ result }) => result);
  expect(results).toEqual(Array(4).fill(expect.stringContaining('written')));
});
