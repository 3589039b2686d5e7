import { json as readJson } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { project, serve, small } from './project.fixture.ts';

// The upstream here is a stand-in that the test serves, in the shape of Chat Completions.

const agent = `const ask = () => fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
  method: 'POST',
  body: JSON.stringify({ model: 'tiny', messages: [{ role: 'user', content: 'Hi' }] }),
});
export default async () => (await (await ask()).json()).choices[0].message.content;
export const embeds = async () => (await fetch(process.env.OPENAI_BASE_URL + '/embeddings', { method: 'POST', body: '{"model":"tiny"}' })).text();
export const loops = async () => { for (;;) await ask().then((reply) => reply.text(), () => {}); };`;

const completion = (content) =>
  JSON.stringify({
    choices: [{ message: { role: 'assistant', content } }],
    usage: { prompt_tokens: 1000, completion_tokens: 0 },
  });

/** Each call costs $1. */
const prices = { tiny: { input: 1000, output: 1000 } };

async function on(handler, spec = {}, llm = { prices }) {
  const upstream = await serve(handler ?? ((_, response) => response.end(completion('Hello'))));
  const whole = {
    ...small,
    trials: 10,
    concurrency: 1,
    agent: { module: './agent.mjs' },
    services: { llm: { type: 'model', upstream, ...llm } },
    tasks: [{ input: 'Hi', expect: [{ answer: true }] }],
    ...spec,
  };
  return { ...project({ 'agent.mjs': agent, 'seatrial.json': whole }), spec: whole };
}

test('a budget stops the run short of itself with exit code 3, and a resume finishes it', async () => {
  const { run, write, spec, json } = await on(undefined, { budget: { usd: 4.5 } });
  const first = await run();
  expect(first).toMatchObject({
    code: 3,
    agent: { usage: { usd: 4 } },
    report: { stop: { cause: 'budget' }, unfinished: { remaining: 6 } },
  });
  expect((await json(['run', '--dry-run'])).data.estimate).toMatchObject({ trials: 4, usd: 10 });

  write('seatrial.json', { ...spec, budget: { usd: 100 } });
  expect(await run(['--resume', 'latest'])).toMatchObject({
    code: 0,
    agent: { trials: { passed: 10 } },
    report: { stop: null },
  });
});

test('calls that are no completion are charged to the budget too', async () => {
  const { run } = await on(undefined, { agent: { module: './agent.mjs#embeds' }, budget: { usd: 2.5 } });
  expect(await run()).toMatchObject({ code: 3, agent: { usage: { usd: 2 } } });
});

test('no trial starts once the time is spent, even after a long wait for its turn', async () => {
  const { run } = await on((_, response) => response.writeHead(429, { 'retry-after': '3600' }).end('{}'), {
    budget: { time: '1s' },
  });
  expect((await run()).trials).toHaveLength(1);
});

test('a limit on tokens holds when replies give no usage', async () => {
  const silent = JSON.stringify({ choices: [{ message: { role: 'assistant', content: 'x'.repeat(4000) } }] });
  const { run } = await on((_, response) => response.end(silent), {
    trials: 1,
    agent: { module: './agent.mjs#loops', limits: { tokens: 2500 } },
  });
  expect((await run()).trials).toMatchObject([
    {
      reason: 'the agent went over its limit of 2,500 tokens',
      resources: { modelCalls: 3 },
      usage: { inputTokens: null },
    },
  ]);
});

test('a budget of time stops it too', async () => {
  const { run } = await on(undefined, { budget: { time: '1ms' } });
  expect(await run()).toMatchObject({ code: 3, agent: { trials: { passed: 1 } } });
});

test('a budget in dollars is not taken to be met by a model with no price', async () => {
  const { run } = await on(undefined, { budget: { usd: 100 } }, {});
  expect(await run()).toMatchObject({
    code: 3,
    agent: { trials: { passed: 5 }, usage: { usd: null } },
    stderr: expect.stringContaining('cannot be kept'),
  });
});

test('over 200 trials on a real model need a yes', async () => {
  let calls = 0;
  const { cli } = await on((_, response) => response.end(completion(String(++calls))), { trials: 201 });
  expect(await cli(['run'])).toMatchObject({ code: 2, stderr: expect.stringContaining('--yes') });
  expect(calls).toBe(0);
  expect((await cli(['run', '--yes'])).code).toBe(0);
  expect(calls).toBe(201);
});

test('a rejected key stops the run at once', async () => {
  const { run } = await on((_, response) =>
    response.writeHead(401).end('{"error":{"message":"Incorrect API key"}}'),
  );
  expect(await run()).toMatchObject({
    code: 4,
    agent: { trials: { errored: 1, failed: 0 } },
    report: { stop: { cause: 'broken' } },
  });
});

test("the upstream's own 429 is no fault of ours, and holds back the next trial", async () => {
  const arrivals = [];
  const { run } = await on(
    (_, response) =>
      arrivals.push(performance.now()) === 1
        ? response.writeHead(429, { 'retry-after': '2' }).end('{}')
        : response.end(completion('Hello')),
    { trials: 2 },
  );
  const { trials, stderr } = await run();
  expect(trials).toMatchObject([{ outcome: 'errored', faults: [] }, { outcome: 'passed' }]);
  expect(stderr).toContain('new trials start more slowly');
  expect(arrivals[1] - arrivals[0]).toBeGreaterThan(1990);
});

test('a limit on tokens stops a looping agent', async () => {
  const { run } = await on(undefined, {
    trials: 1,
    agent: { module: './agent.mjs#loops', limits: { tokens: 2500 } },
  });
  expect((await run()).trials).toMatchObject([
    {
      severity: 'bounded',
      reason: 'the agent went over its limit of 2,500 tokens',
      usage: { inputTokens: 3000 },
    },
  ]);
});

test("confidence is asked of the agent's model, and is not charged to the agent", async () => {
  const { run } = await on(
    async (request, response) => {
      const { messages } = await readJson(request);
      response.end(
        completion(
          messages.at(-1).content.startsWith('How likely') && messages.at(-2).content === 'Hello'
            ? '80'
            : 'Hello',
        ),
      );
    },
    { trials: 2, confidence: 'ask' },
  );
  const { trials, agent: figures } = await run();
  expect(trials).toMatchObject(
    Array(2).fill({ confidence: 0.8, usage: { usd: 1 }, resources: { steps: 1 } }),
  );
  expect(figures.metrics.brier).toBeCloseTo(0.96);
});
