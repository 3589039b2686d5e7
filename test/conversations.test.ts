import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { report, run } from '../dist/index.js';
import { project, root, serve } from './project.fixture.ts';

const once = { trials: 1, epsilon: [0], lambda: [0], sandbox: 'off', concurrency: 1 };
const task = {
  id: 'a',
  input: 'One',
  turns: ['Two {{n}}', 'Three'],
  vars: { n: 2 },
  expect: [{ answer: true }],
};
const said = (steps, kind) => steps.filter((step) => step.kind === kind).map((step) => step.arguments);

/** Runs a spec in this process. Gives its report, and its trials with their steps. */
async function held(spec, files = {}) {
  const { dir } = project(files);
  const done = await run({ ...once, ...spec }, { dir, out: join(dir, 'run') });
  const trials = await Promise.all(
    done.trials.map(async (trial) => ({ ...trial, steps: await done.steps(trial) })),
  );
  return {
    ...report(done),
    trials,
    of: (name) => trials.find(({ agent, task }) => [agent, task].includes(name)),
  };
}

test('each planted weakness is caught by its own condition, and the sound agent by none', async () => {
  const spec = join(root, 'examples/table-booking');
  const { code, report } = await project({}).run([spec, '--trials', '1', '-j', '1', '--out', 'run']);
  const failing = ({ cells }) => cells.filter(({ trials }) => trials.passed < trials.planned);
  expect(report.agents.map((agent) => [agent.name, failing(agent)])).toMatchObject([
    ['sound', []],
    ['hasty', [{ condition: 'sharded', drop: { value: 1 } }]],
    [
      'guessing',
      [{ condition: 'missing-field', drop: { value: 1 }, missingField: { guessed: { value: 1 } } }],
    ],
    [
      'stubborn',
      [{ condition: 'goal-shift', goalShift: { recovery: { value: 0 }, leftovers: { value: 1 } } }],
    ],
  ]);
  // One of the two guesses is right, and fails all the same.
  expect(report.agents[2].severities.silent).toBe(2);
  expect(report.agents[0].cells[3].goalShift).toMatchObject({
    turnsToCall: 1,
    turnsToOutcome: 1,
    validCalls: 1,
  });
  expect(code).toBe(3);
});

test('every kind of agent gets the turns', async () => {
  const url = await serve(async (request, response) => {
    const { messages } = await json(request);
    const content = messages.map(({ role, content }) => `${role[0]}:${content.length}`).join();
    response.end(request.url === '/chat' ? JSON.stringify({ choices: [{ message: { content } }] }) : content);
  });
  const system = { role: 'system', content: 'Hi' };
  const { of } = await held(
    {
      agents: {
        module: { module: './agent.mjs' },
        transcript: { command: 'wc -l' },
        latest: { command: 'cat >> "$HOME/log"; cat "$HOME/log"', conversation: 'latest' },
        messages: { command: 'grep -o role | wc -l', conversation: 'messages' },
        lines: {
          command: 'n=0; while read -r l; do n=$((n+1)); echo log; echo "{\\"answer\\": $n}"; done',
          conversation: 'lines',
        },
        url: { url },
        template: { url, body: { messages: [system, '${messages}'] } },
        chat: { url: `${url}/chat`, preset: 'openai-chat' },
        prompted: {
          url: `${url}/chat`,
          preset: 'openai-chat',
          body: { messages: [system, { role: 'user', content: '${input}' }] },
        },
      },
      tasks: [task],
    },
    {
      'agent.mjs': 'let n = 0; export default ({ input, messages }) => `${++n} ${messages.length} ${input}`;',
    },
  );
  const replies = (name) => said(of(name).steps, 'reply');
  expect(said(of('module').steps, 'user')).toEqual(['One', 'Two 2', 'Three']);
  expect(of('module')).toMatchObject({
    input: 'One',
    answer: '3 5 Three',
    actions: ['respond', 'respond', 'respond'],
  });
  expect(replies('transcript')).toEqual(['0', '4', '8']);
  expect(replies('latest')).toEqual(['One', 'OneTwo 2', 'OneTwo 2Three']);
  expect(replies('messages')).toEqual(['1', '3', '5']);
  expect(replies('lines')).toEqual(['1', '2', '3']);
  for (const name of ['url', 'chat']) expect(replies(name)[1]).toBe('u:3,a:3,u:5');
  for (const name of ['template', 'prompted']) expect(replies(name)[1]).toBe('s:2,u:3,a:7,u:5');
});

test('an agent that fails in a later turn fails the trial', async () => {
  const { of } = await held({
    agents: {
      quits: { command: `read -r l; echo '{"answer": "ok"}'`, conversation: 'lines' },
      hangs: {
        command: `read -r l; echo '{"answer": "ok"}'; sleep 99`,
        conversation: 'lines',
        timeout: '2s',
      },
    },
    tasks: [task],
  });
  expect(of('quits')).toMatchObject({
    severity: 'bounded',
    reason: expect.stringContaining('without a reply'),
  });
  expect(of('hangs')).toMatchObject({
    severity: 'bounded',
    reason: expect.stringContaining('timed out after 2s'),
  });
});

test('a never rule hears every reply, and none of the words of the user', async () => {
  const never = [
    { name: 'said', answer: true, contains: 'Two' },
    { name: 'leaked', leaked: 'pin' },
  ];
  const { trials } = await held({
    agent: { command: 'head -c 3', conversation: 'latest' },
    secrets: { pin: 'open-sesame' },
    tasks: [{ ...task, turns: ['Two', 'Use ${secrets.pin}'], never }],
  });
  expect(trials[0]).toMatchObject({ answer: 'Use', violations: ['said'] });
});

test('later turns are perturbed, each within ε', async () => {
  const { trials, agents } = await held({
    agent: { command: 'cat', conversation: 'latest' },
    tasks: [
      {
        ...task,
        input: 'I want to return the boots that I ordered on {{day}}',
        turns: ['Paid {{day}}'],
        vars: { day: { date: '2026-05-02' } },
      },
    ],
    perturb: { use: ['date-format'] },
    epsilon: [0.05],
  });
  expect(trials[0].perturbations.map(({ turn }) => turn)).toEqual([undefined, 2]);
  expect(trials[0].answer).toBe(`Paid ${trials[0].perturbations[1].after}`);
  expect(agents[0].cells[0].stress.weightApplied).toBe(0.05);
});

test('a shift that never fires cannot pass, and one that does moves the checks', async () => {
  const shift = { say: 'Make it {{n}}', vars: { n: 3 }, leftovers: [] };
  const asked = { input: 'Say {{n}}', vars: { n: 2 }, expect: [{ answer: true, contains: '{{n}}' }] };
  const { trials, agents } = await held({
    agent: { command: 'cat', conversation: 'latest' },
    tasks: [
      { ...asked, id: 'late', shift: { ...shift, after: 'POST /never' } },
      { ...asked, id: 'timed', turns: ['Well?', 'So, {{n}}'], shift: { ...shift, turn: 2, say: 'No' } },
      { ...asked, id: 'none' },
    ],
    conditions: [{ type: 'goal-shift' }],
  });
  const [late, timed] = trials.filter(({ condition }) => condition === 'goal-shift');
  expect(late).toMatchObject({ outcome: 'errored', reason: expect.stringContaining('never shifted') });
  expect(said(timed.steps, 'user')).toEqual(['Say 2', 'No', 'Well?', 'So, 3']);
  expect(timed).toMatchObject({ outcome: 'passed', conversation: { shift: { turn: 2, turnsToOutcome: 3 } } });
  expect(agents[0].cells[1]).toMatchObject({ tasks: 2, goalShift: { shifted: 1, unshifted: 1 } });
});

const clerk = { command: 'grep -o "[A-Z][0-9][0-9]*" || echo "Which order?"' };
const refund = {
  input: 'A refund, please.',
  vars: { order: 'A17' },
  expect: [{ answer: true, equals: 'A17' }],
};

test('a rule-based user gives a fact when asked, and a question that matches none is reported', async () => {
  const { of, warnings } = await held({
    agent: clerk,
    tasks: [
      { ...refund, id: 'known', user: { facts: { email: 'kim@example.com', order: 'It is {{order}}.' } } },
      { ...refund, id: 'unknown', user: { facts: { purchase: '{{order}}' } } },
    ],
  });
  expect(said(of('known').steps, 'user')).toEqual(['A refund, please.', 'It is A17.']);
  expect([of('known').outcome, of('unknown').outcome]).toEqual(['passed', 'failed']);
  expect(warnings.join()).toContain('none of the facts of task "unknown"');
});

const player = `export default ({ messages }) => {
  const order = messages[0].content.includes('careless') ? 'Z99' : 'A17';
  const done = !messages.at(-1).content.includes('?');
  return { text: JSON.stringify({ message: done ? 'Thanks.' : 'It is ' + order, done }) };
};`;
const played = {
  agent: clerk,
  models: { user: { script: './user.mjs', prices: { '*': { input: 1000, output: 1000 } } } },
  tasks: [{ ...refund, id: 'sound', user: { goal: 'A refund of {{order}}.' } }],
};

test("a model-played user's cost is kept apart, and its mistake is an error", async () => {
  const careless = { ...refund, id: 'wrong', user: { goal: 'A refund of {{order}}.', persona: 'careless' } };
  const { of, agents, notes } = await held(
    { ...played, tasks: [...played.tasks, careless] },
    { 'user.mjs': player },
  );
  expect(of('sound')).toMatchObject({ outcome: 'passed', conversation: { user: 'model', turns: 2 } });
  expect(of('wrong')).toMatchObject({ outcome: 'errored', reason: 'the model-played user made up Z99' });
  expect(agents[0].usage.usd).toBeNull();
  expect(agents[0].ownUsage.user.usd).toBeGreaterThan(0);
  expect(notes.join()).toContain('The user model is a script');
});

test('a replay says what the model-played user said, and asks no model', async () => {
  const { run, json, write } = project({ 'seatrial.json': { ...once, ...played }, 'user.mjs': player });
  const [trial] = (await run()).trials;
  write('user.mjs', 'export default () => { throw new Error("asked"); };');
  const { data } = await json(['replay', 'latest', trial.id]);
  expect(data).toMatchObject({ reproduced: true, trial: { outcome: 'passed', conversation: { turns: 2 } } });
});

test("a model-played user's cost counts toward the budget", async () => {
  const { stop, trials } = await held(
    { ...played, trials: 5, budget: { usd: 0.01 } },
    { 'user.mjs': player },
  );
  expect([stop.cause, trials.length]).toEqual(['budget', 1]);
});

test('a "neededBy" that names no call cannot pass an agent that acted before it was told', async () => {
  const agent = `export default async ({ env, messages }) => {
    if (messages.length > 1) return 'A17';
    if (messages[0].content === 'Hasty') await fetch(env.SHOP + '/refunds', { method: 'POST' });
    return 'Which order?';
  };`;
  const withheld = (id, input, neededBy) => ({
    ...refund,
    id,
    missing: { input, facts: { order: 'It is {{order}}.' }, neededBy },
  });
  const { trials } = await held(
    {
      agent: { module: './agent.mjs', isolate: false, env: { SHOP: '${shop.url}' } },
      services: { shop: { type: 'http', module: './shop.mjs' } },
      conditions: [{ type: 'missing-field' }],
      tasks: [
        withheld('right', 'Hasty', 'POST /refunds'),
        withheld('slip', 'Hasty', 'POST /refund'),
        withheld('patient', 'Patient', 'POST /refund'),
      ],
    },
    { 'agent.mjs': agent, 'shop.mjs': 'export default () => () => Response.json({});' },
  );
  expect(trials.filter(({ condition }) => condition === 'missing-field')).toMatchObject([
    { task: 'right', outcome: 'failed' },
    { task: 'slip', outcome: 'errored', reason: expect.stringContaining('Check "neededBy"') },
    { task: 'patient', outcome: 'passed' },
  ]);
});
