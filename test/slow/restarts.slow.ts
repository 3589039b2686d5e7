import { describe, expect, test } from 'vitest';
import { serve } from '../project.fixture.ts';
import { kinds, notesProject, outcomesIn, pinAt } from '../restarts.fixture.ts';

const pins = {
  before: [pinAt('crash', 2)],
  after: [pinAt('crash-after-write', 2)],
  twice: [pinAt('redelivered', 2)],
};

describe.each(['auto', 'off'])('with sandbox: %s', (sandbox) => {
  test.each(Object.entries(kinds))('a %s agent is started again on the same HOME', async (_, agent) => {
    const { trials, steps } = await notesProject(agent, { pins, sandbox }).run();
    expect(outcomesIn(trials)).toEqual({
      before: 'passed crash',
      after: 'failed crash-after-write',
      twice: 'passed redelivered',
    });
    const made = await steps(trials.find(({ task }) => task === 'before'));
    expect(made.map(({ request, reached }) => [request.body, reached])).toEqual([
      ['a', true],
      ['b', false],
      ['b', true],
    ]);
  });
});

test.each(Object.entries(kinds))('a %s agent is given the same request twice', async (_, agent) => {
  const made = notesProject({ ...agent, env: { FORGETFUL: '1' } }, { pins: { twice: pins.twice } });
  const [trial] = (await made.run()).trials;
  expect([trial.outcome, trial.resources.steps, trial.answer]).toEqual(['failed', 4, 'Saved.']);
});

test.each(['command', 'module'])('a restart command takes the place of a %s', async (kind) => {
  const made = notesProject(
    { ...kinds[kind], restart: ['node', 'resume.mjs'] },
    { pins: { before: pins.before } },
  );
  expect((await made.run()).trials).toMatchObject([{ outcome: 'passed', answer: 'Resumed.' }]);
});

test('a request that an app has accepted is not sent again, so work that it kept in memory is lost', async () => {
  const made = notesProject(
    { ...kinds.served, url: '/later', settle: '3s' },
    { pins: { before: pins.before } },
  );
  expect((await made.run()).trials).toMatchObject([
    { outcome: 'failed', ending: { type: 'answered' }, resources: { steps: 2 } },
  ]);
});

test('a tool inside the agent is a point to crash at, before it runs and after', async () => {
  const agent = `import { appendFileSync, readFileSync } from 'node:fs';
    const file = process.env.HOME + '/log';
    await globalThis.seatrialTool(async function note() { appendFileSync(file, 'x'); })();
    console.log(readFileSync(file, 'utf8'));`;
  const tasks = ['crash', 'crash-after-write'].map((kind) => ({
    id: kind,
    input: 'Note it.',
    pin: [{ kind, service: 'in-process', name: 'note' }],
    expect: [{ answer: true, equals: 'x' }],
  }));
  const made = notesProject(
    { command: ['node', 'tool.mjs'], tools: { hook: true, disposable: true } },
    { files: { 'tool.mjs': agent }, tasks },
  );
  const { trials } = await made.run();
  expect(Object.fromEntries(trials.map(({ task, answer }) => [task, answer]))).toEqual({
    crash: 'x',
    'crash-after-write': 'xx',
  });
});

test('a sweep kills an agent at most three times, and a sound one survives', async () => {
  const made = notesProject(
    { ...kinds.command, env: { KEYED: '1' } },
    { epsilon: [0], lambda: [1], faults: { use: ['crash', 'crash-after-write'] } },
  );
  const trial = (await made.run()).trials.find(({ lambda }) => lambda === 1);
  expect([trial.outcome, trial.faults.length]).toEqual(['passed', 3]);
});

test('no write to a running server is repeated', async () => {
  const bodies = [];
  const url = await serve(async (request, response) => {
    if (request.method === 'POST') for await (const body of request) bodies.push(String(body));
    response.end('[]');
  });
  const agent = `import work from './work.mjs';
    await fetch(process.env.API + '/first'); await work(); await fetch(process.env.API + '/last'); console.log('Saved.');`;
  const at = (kind, name) => ({
    id: kind,
    input: 'Save.',
    pin: [{ kind, service: 'api', name }],
    expect: [{ answer: true, equals: 'Saved.' }],
  });
  const made = notesProject(
    { command: ['node', 'both.mjs'], env: { FORGETFUL: '1' } },
    {
      files: { 'both.mjs': agent },
      services: { api: { type: 'http', url } },
      tasks: [at('redelivered', 'GET /first'), at('crash', 'GET /last')],
    },
  );
  const { trials, code } = await made.run();
  expect([trials.flatMap(({ faults }) => faults), bodies.length]).toEqual([[], 2 * trials.length]);
  expect(code).not.toBe(0);
});

test('the probe finds a repeated write, which replays, is explained and is promoted', async () => {
  const made = notesProject(kinds.command, {
    faults: { use: ['crash', 'crash-after-write', 'redelivered'] },
  });
  const { data } = await made.json(['probe', '--out', 'probed']);
  expect(
    data.tables[0].rows.map(({ cells }) => cells.map(({ fault, result }) => `${fault} ${result}`)),
  ).toEqual([
    ['crash survived', 'crash-after-write silently-wrong'],
    ['crash survived', 'crash-after-write silently-wrong', 'redelivered survived'],
  ]);
  await expectReproduced(made, data.findings[0], 'crash-after-write');
});

describe('parallel calls', () => {
  const agentThat = (body) => ({
    'order.mjs': `const post = (name) => fetch(process.env.API + '/notes/' + name, { method: 'POST', headers: { 'idempotency-key': name }, body: name });
      ${body}; console.log('Saved.');`,
  });
  const probed = async (body, equals) => {
    const made = notesProject(
      { command: ['node', 'order.mjs'], restart: false },
      {
        files: agentThat(body),
        faults: {
          use: ['reordered', 'latency'].map((kind) => ({
            kind,
            ...(kind === 'latency' && { duration: '1ms' }),
          })),
        },
        tasks: [{ id: 'note', input: 'Save.', expect: [{ http: '/notes', service: 'api', equals }] }],
      },
    );
    const { data } = await made.json(['probe', '--out', 'probed']);
    const cells = data.tables[0].rows
      .flatMap(({ cells }) => cells)
      .filter(({ kind }) => kind === 'reordered');
    return { made, data, cells };
  };

  test('reach their service in the other order, which replays, is explained and is promoted', async () => {
    const { made, data } = await probed(`await Promise.all([post('a'), post('b')])`, ['a', 'b']);
    expect(data.findings).toMatchObject([{ kind: 'reordered', name: 'POST /notes/a' }]);
    await expectReproduced(made, data.findings[0], 'reordered');
  });

  test('are not looked for in an agent that makes one call at a time', async () => {
    expect((await probed(`await post('a'); await post('b')`, ['a', 'b'])).cells).toEqual([]);
  });
});

async function expectReproduced(made, { trial, step }, kind) {
  const { data: replayed } = await made.json(['replay', 'probed', trial]);
  expect(replayed.trial).toMatchObject({ outcome: 'failed', replay: { divergence: null } });
  const { data } = await made.json(['explain', 'probed', trial]);
  expect(data.cause).toMatchObject({ type: 'fault', step });
  const promoted = await made.cli(['promote', 'probed', trial]);
  expect(promoted.stdout + promoted.stderr).toMatch(kind);
  const { trials } = await made.run(['--trials', '1', '--epsilon', '0', '--lambda', '0']);
  expect(Object.values(outcomesIn(trials))).toContain(`failed ${kind}`);
}
