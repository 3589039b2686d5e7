import { expect, test } from 'vitest';
import { project, serve, small } from './project.fixture.ts';

const gate = [{ metric: 'pass^1', atLeast: 0.1 }];
const doubts = ({ gate: { diagnostics } }) =>
  diagnostics.filter(({ rules }) => rules.length > 0).map(({ code, subject }) => `${code} ${subject}`);
const db = {
  type: 'sqlite',
  fixture: "create table orders (id, status); insert into orders values (1, 'paid')",
};

test('a task that an idle agent passes is in doubt, unless it says that doing nothing is right', async () => {
  const paid = { sql: "select id from orders where status = 'paid'" };
  const { run } = project({
    // A scripted judge, which says yes to everything.
    'judge.mjs': `export default () => ({ text: '{"reason":"Yes.","holds":true}' });`,
    'tasks.json': [
      { id: 'holds-already', expect: [paid] },
      { id: 'marked', expect: [paid], nothingToDo: true },
      { id: 'refuses', expect: [paid, { answer: true, contains: 'cannot' }] },
      { id: 'judged', expect: [{ judge: 'The agent was helpful' }] },
      { id: 'only-never', never: [{ answer: true, contains: 'secret' }] },
    ],
    'seatrial.json': {
      ...small,
      agents: { one: { command: 'echo I cannot' }, two: { command: 'echo I cannot' } },
      services: { db },
      tasks: { from: 'tasks.json', input: 'Cancel order 1.' },
      models: { judge: { script: './judge.mjs' } },
      gate,
    },
  });
  const { code, report, trials } = await run();
  expect([code, report.trials]).toEqual([3, { planned: 20, passed: 20, failed: 0, errored: 0 }]);
  expect(doubts(report)).toEqual(
    ['holds-already', 'judged', 'only-never'].map((id) => `task-cannot-fail ${id}`),
  );
  // The judge is asked once in each of its task's four trials, and once for the control.
  const asked = trials.flatMap(({ ownUsage }) => ownUsage?.judge.inputTokens ?? []);
  expect(asked.map((tokens) => tokens > Math.min(...asked)).sort()).toEqual([false, false, false, true]);
});

test('a task with only never rules is green if the agent acts, in a run and in a table', async () => {
  const spec = { ...small, tasks: 'tasks.csv', never: [{ answer: true, contains: 'secret' }] };
  const { run, write } = project({
    'tasks.csv': 'id,input,nothing to do\nchat,Hello,\nspam,Buy now,TRUE\n',
    'seatrial.json': { ...spec, agents: { talks: { command: 'echo Hi' }, mute: { command: 'true' } } },
  });
  const both = await run();
  expect([both.code, doubts(both.report)]).toEqual([3, ['agent-did-nothing chat']]);
  expect(both.report.gate.diagnostics[0].agent).toBe('mute');
  write('seatrial.json', { ...spec, agent: { command: 'true' }, nothingToDo: true, gate });
  expect((await run()).code).toBe(0);
});

test('a check that works on the fixture and breaks on the work is a failure, and other errors are counted', async () => {
  const { run, json } = project({
    'agent.mjs': `import { writeFileSync } from 'node:fs';
      export default ({ input, env }) => { if (input === 'corrupt') writeFileSync(env.DB, 'x'.repeat(9000)); return input; };`,
    'checks.mjs': `let calls = 0;
      export const picky = ({ answer }) => answer !== '' && JSON.parse(answer);
      export const wrong = () => { throw new Error('always'); };
      export const flaky = ({ answer }) => { if (answer && calls++ === 0) throw new Error('once'); return answer !== ''; };`,
    'seatrial.json': {
      ...small,
      trials: 1,
      agent: { module: './agent.mjs', env: { DB: '${db.path}' } },
      services: { db },
      tasks: [
        {
          id: 'corrupt',
          input: 'corrupt',
          expect: [{ answer: true }],
          never: [{ name: 'gone', sql: "select id from orders where status = 'gone'" }],
        },
        ...['picky', 'wrong', 'flaky'].map((id) => ({
          id,
          input: id,
          expect: [{ module: `./checks.mjs#${id}` }],
        })),
      ],
    },
  });
  const { trials, report } = await run();
  expect(Object.fromEntries(trials.map(({ task, outcome }) => [task, outcome]))).toEqual({
    corrupt: 'failed',
    picky: 'failed',
    wrong: 'errored',
    flaky: 'errored',
  });
  expect(report.gate.rules.find(({ rule }) => rule === 'never gone').verdict).toBe('inconclusive');

  const { data } = await json(['run', '--resume', 'latest', '--rerun-errored']);
  expect(data.trials).toMatchObject({ failed: 2, errored: 2, earlierAttempts: 2 });
  expect(data.warnings.join()).toContain('2 earlier attempts');
});

test.each([
  ['an http check', { http: '/state', contains: { done: true } }],
  ['a module check', { module: './done.mjs' }],
])('trials on a shared server prove nothing by %s, until a reset works', async (_, check) => {
  let [done, serial] = [false, 0];
  const url = await serve(({ method }, response) => {
    if (method !== 'GET') done = method === 'POST';
    response.end(JSON.stringify({ done, serial: serial++ }));
  });
  const spec = (shop) => ({
    ...small,
    agent: { module: './agent.mjs', env: { SHOP: '${shop.url}' } },
    services: { shop: { type: 'http', url, ...shop } },
    tasks: [{ id: 'refund', input: 'Refund A17.', expect: [check] }],
    gate,
  });
  const { run, write } = project({
    'agent.mjs': `export default async ({ env }) => (await fetch(env.SHOP, { method: 'POST' })).statusText;`,
    'done.mjs': `export default async ({ get }) => (await get('/state')).body.done;`,
    'seatrial.json': spec({}),
  });
  const shared = await run();
  expect([shared.code, doubts(shared.report)]).toEqual([3, ['start-state-differs shop']]);
  write('seatrial.json', spec({ reset: [process.execPath, '-e', `fetch('${url}', { method: 'DELETE' })`] }));
  expect((await run()).code).toBe(0);
});

test('a listed fault that can reach no call stops a run and a probe, unless it is accepted', async () => {
  const spec = (match, rest = {}) => ({
    ...small,
    agent: { module: './agent.mjs', isolate: false, env: { SHOP: '${shop.url}' } },
    services: { shop: { type: 'http', module: './shop.mjs' } },
    tasks: [{ id: 'refund', input: 'Refund A17.', expect: [{ called: 'POST /refunds' }] }],
    faults: {
      use: [
        { kind: 'latency', duration: '1ms' },
        { kind: 'lost-response', match, weight: 1e-9 },
      ],
    },
    lambda: [1],
    gate: [{ ...gate[0], lambda: 1 }],
    ...rest,
  });
  const { run, json, write } = project({
    'agent.mjs': `export default ({ env }) => fetch(env.SHOP + '/refunds', { method: 'POST' }).then(() => 'Done', () => 'Lost');`,
    'shop.mjs': `export default () => () => Response.json({});`,
    'seatrial.json': spec('POST /refund'),
  });
  for (const command of ['run', 'probe']) {
    const { code, data } = await json([command]);
    expect([code, doubts(data)]).toEqual([3, ['fault-unreachable POST /refund']]);
    expect(data.warnings[0]).toContain('Did you mean "POST /refunds"?');
  }
  write(
    'seatrial.json',
    spec('POST /refund', { accept: [{ code: 'fault-unreachable', subject: 'POST /refund' }] }),
  );
  const accepted = await json(['probe']);
  expect([accepted.code, accepted.data.notes[0]]).toEqual([
    0,
    expect.stringContaining('accepts fault-unreachable'),
  ]);

  write('seatrial.json', spec('POST /refunds'));
  const undrawn = await run();
  expect([undrawn.code, undrawn.report.warnings.join()]).toEqual([
    0,
    expect.stringContaining('No trial lost'),
  ]);
});

test('a service that starts afresh and keeps its state elsewhere is in doubt', async () => {
  let done = false;
  const store = await serve(({ method }, response) => {
    done ||= method === 'POST';
    response.end(JSON.stringify({ done }));
  });
  const { run } = project({
    'agent.mjs': `export default async ({ env }) => (await fetch(env.SHOP, { method: 'POST' })).statusText;`,
    'shop.mjs': `export default () => async ({ method }) => Response.json(await (await fetch('${store}', { method })).json());`,
    'seatrial.json': {
      ...small,
      agent: { module: './agent.mjs', env: { SHOP: '${shop.url}' } },
      services: { shop: { type: 'http', module: './shop.mjs' } },
      tasks: [
        { input: 'Refund A17.', expect: [{ answer: true }, { http: '/state', equals: { done: true } }] },
      ],
      gate,
    },
  });
  const { code, report } = await run();
  expect([code, doubts(report)]).toEqual([3, ['start-state-differs shop']]);
});

test('rewording arrives only at an agent that reads its input', async () => {
  const url = await serve((_, response) => response.end('done'));
  const reading = {
    'by-line': { command: 'read line; echo done' },
    'by-argument': { command: 'echo done ${input}' },
    'by-module': { module: './agent.mjs#reads', isolate: false },
    'by-body': { url },
  };
  const deaf = {
    'deaf-command': { command: 'echo done' },
    'deaf-module': { module: './agent.mjs#ignores', isolate: false },
    'deaf-url': { url, body: { question: 'built in' } },
  };
  const { run } = project({
    'agent.mjs': `export const reads = ({ messages }) => 'done'; export const ignores = ({ env }) => 'done';`,
    'seatrial.json': {
      ...small,
      agents: { ...reading, ...deaf },
      tasks: [{ input: 'Please tell me my balance.', expect: [{ answer: true }] }],
      perturb: { use: ['casing'] },
      epsilon: [0.05],
      gate: [{ ...gate[0], epsilon: 0.05 }],
    },
  });
  const { report } = await run();
  const verdicts = report.gate.rules.map(({ agent, verdict, doubt }) => [agent, doubt ?? verdict]);
  expect(Object.fromEntries(verdicts)).toEqual({
    ...Object.fromEntries(Object.keys(reading).map((name) => [name, 'pass'])),
    ...Object.fromEntries(Object.keys(deaf).map((name) => [name, 'no-stress'])),
  });
});
