import { describe, expect, it } from 'vitest';
import { runInProcess } from './in-process.fixture.ts';
import { project, small } from './project.fixture.ts';

const shop = `export default () => {
  const calls = [];
  return async (request) => {
    if (request.method === 'POST') calls.push(await request.text());
    return Response.json(calls);
  };
};`;
const base = { ...small, concurrency: 1, services: { shop: { type: 'http', module: './shop.mjs' } } };
const env = { SHOP: '${shop.url}' };
const byAgent = (trials, read) =>
  Object.fromEntries(
    trials.map(({ agent }) => [agent, trials.filter((trial) => trial.agent === agent).map(read)]),
  );

describe('a module agent', () => {
  it('has fresh globals in each trial, and code from outside the folder, but not the answers', async () => {
    const { run } = project({
      'package.json': {},
      'src/count.ts': 'let calls: number = 0; export const count = () => ++calls;',
      'evals/parts.ts': `
        import { existsSync } from 'node:fs';
        import { count } from '../src/count';
        const answers = ['seatrial.json', 'seatrial.ci.yaml', 'grade.sh', 'work.sh'];
        export const agent = () => [count(), ...answers.filter(existsSync)].join(' ');
        export const check = () => true;`,
      'evals/work.sh': 'exit 0',
      'evals/grade.sh': 'exit 0',
      'evals/seatrial.ci.yaml': 'tasks: []',
      'evals/seatrial.json': {
        ...small,
        concurrency: 1,
        agents: {
          fresh: { module: './parts.ts#agent' },
          kept: { module: './parts.ts#agent', isolate: false },
        },
        tasks: [
          {
            input: 'go',
            expect: [
              { answer: true, matches: '^\\d' },
              { module: './parts.ts#check' },
              { command: 'sh ${spec.dir}/grade.sh work.sh' },
            ],
          },
        ],
      },
    });
    const { trials, report } = await run(['evals']);
    const all = 'seatrial.json seatrial.ci.yaml grade.sh work.sh';
    const confined = !report.notes.some((note) => note.includes('plain processes'));
    expect(byAgent(trials, ({ answer }) => answer)).toEqual({
      fresh: confined ? ['1 work.sh', '1 work.sh'] : [`1 ${all}`, `1 ${all}`],
      kept: [`1 ${all}`, `2 ${all}`],
    });
    expect(trials.map(({ outcome }) => outcome)).toEqual(Array(4).fill('passed'));
  });

  it('that is not isolated loses its process only when it leaves work behind', async () => {
    const { trials } = await runInProcess({
      'shop.mjs': shop,
      'agent.mjs': `
        import { execSync, spawn } from 'node:child_process';
        const helper = spawn('cat');
        let trials = 0;
        const leaving = (leave) => async ({ env }) => {
          await fetch(env.SHOP, { signal: AbortSignal.timeout(60_000) });
          await leave();
          return String(++trials);
        };
        export const tidy = leaving(() => new Promise((done) => setTimeout(done, execSync('echo 1').length)));
        export const timer = leaving(() => setTimeout(() => {}, 60_000));
        export const unreferenced = leaving(() => setInterval(() => {}, 1).unref());
        export const orphan = leaving(() => execSync('(while kill -0 $PPID; do sleep 0.02; done) >/dev/null 2>&1 &'));`,
      'seatrial.json': {
        ...base,
        agents: Object.fromEntries(
          ['tidy', 'timer', 'unreferenced', ...(process.platform === 'linux' ? ['orphan'] : [])].map(
            (name) => [name, { module: `./agent.mjs#${name}`, env, isolate: false }],
          ),
        ),
        tasks: [{ input: 'go', expect: [{ answer: true, matches: '\\d' }] }],
      },
    });
    const { tidy, ...untidy } = byAgent(trials, ({ answer }) => answer);
    expect(tidy).toEqual(['1', '2']);
    for (const answers of Object.values(untidy)) expect(answers).toEqual(['1', '1']);
  });
});

it('kills what outlasts the grace, and warns of it, but does not fail the agent or time it out', async () => {
  const { trials } = await runInProcess({
    'agent.mjs': "export default () => (setInterval(() => {}, 50), 'done');",
    'seatrial.json': {
      ...small,
      trials: 1,
      agents: {
        command: { command: 'sleep 600 & echo done', timeout: '1900ms' },
        module: { module: './agent.mjs', timeout: '1900ms' },
      },
      tasks: [{ input: 'go', expect: [{ answer: true, equals: 'done' }] }],
    },
  });
  const killed = { outcome: 'passed', warnings: [expect.stringContaining('left work running')] };
  expect(trials).toMatchObject([killed, killed]);
});

it.each(['auto', 'off'])(
  'records what an agent leaves running in its own trial, with sandbox: %s',
  async (sandbox) => {
    const late = '(sleep 0.1; curl -s "$SHOP" >/dev/null; curl -s -d "$ID" "$SHOP")';
    const agents = {
      command: { command: `${late} & echo done` },
      crashed: { command: `${late} & exit 3` },
      lines: { command: `read line; ${late} & echo '{"answer":"done"}'`, conversation: 'lines' },
      timer: { module: './agent.mjs#timer' },
      child: { module: './agent.mjs#child' },
      chain: { module: './agent.mjs#chain', isolate: false },
    };
    const { trials, steps } = await runInProcess({
      'shop.mjs': shop,
      'agent.mjs': `
      import { spawn } from 'node:child_process';
      const post = (env) => fetch(env.SHOP, { method: 'POST', body: env.ID });
      export const timer = ({ env }) => (setTimeout(post, 100, env), 'done');
      export const chain = ({ env }) => (fetch(env.SHOP).then(() => fetch(env.SHOP)).then(() => post(env)), 'done');
      export const child = () => (spawn('sh', ['-c', ${JSON.stringify(late)}], { detached: true, stdio: 'ignore' }).unref(), 'done');`,
      'seatrial.json': {
        ...base,
        trials: 1,
        concurrency: 3,
        sandbox,
        agents: Object.fromEntries(
          Object.entries(agents).map(([name, agent]) => [
            name,
            { ...agent, env: { ...env, ID: '${trial.id}' } },
          ]),
        ),
        tasks: [{ input: 'go', expect: [{ answer: true, equals: 'done' }] }],
        never: [{ called: 'POST /' }],
      },
    });
    expect(trials).toHaveLength(6);
    for (const trial of trials) {
      const posted = (await steps(trial))
        .filter(({ name }) => name === 'POST /')
        .map(({ request }) => request.body);
      const answer = trial.agent === 'crashed' ? '' : 'done';
      expect([trial.agent, trial.answer, trial.outcome, posted]).toEqual([
        trial.agent,
        answer,
        'failed',
        [trial.id],
      ]);
    }
  },
);
