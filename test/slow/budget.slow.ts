import { json as readJson } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { completion, on } from '../budget.fixture.ts';

test('a budget stops the run short of itself with exit code 3, and a resume finishes it', async () => {
  const { run, write, spec, json } = await on(undefined, { budget: { usd: 4.5 } });
  const first = await run();
  expect(first).toMatchObject({
    code: 3,
    agent: { usage: { usd: 4 } },
    report: { stop: { cause: 'budget' }, unfinished: { remaining: 6 } },
  });
  expect((await json(['run', '--dry-run'])).data.estimate).toMatchObject({ trials: 4, usd: 10 });

  expect(await run(['--resume', 'latest'])).toMatchObject({ code: 3, agent: { usage: { usd: 4 } } });

  write('seatrial.json', { ...spec, budget: { usd: 100 } });
  expect(await run(['--resume', 'latest'])).toMatchObject({
    code: 0,
    agent: { trials: { passed: 10 } },
    report: { stop: null },
  });
});

test('calls that are no completion are charged to the budget too', async () => {
  const { runHere } = await on(undefined, {
    agent: { module: './agent.mjs#embeds', isolate: false },
    budget: { usd: 2.5 },
  });
  expect(await runHere()).toMatchObject({ code: 3, agent: { usage: { usd: 2 } } });
});

test('a limit on tokens holds when replies give no usage', async () => {
  const silent = JSON.stringify({ choices: [{ message: { role: 'assistant', content: 'x'.repeat(4000) } }] });
  const { runHere } = await on((_, response) => response.end(silent), {
    trials: 1,
    agent: { module: './agent.mjs#loops', isolate: false, limits: { tokens: 2500 } },
  });
  expect((await runHere()).trials).toMatchObject([
    {
      reason: 'the agent went over its limit of 2,500 tokens',
      resources: { modelCalls: 3 },
      usage: { inputTokens: null },
    },
  ]);
});

test('a budget of time stops it too', async () => {
  const { runHere } = await on(undefined, { budget: { time: '1ms' } });
  expect(await runHere()).toMatchObject({ code: 3, agent: { trials: { passed: 1 } } });
});

test('a budget in dollars is not taken to be met by a model with no price', async () => {
  const { run } = await on(undefined, { budget: { usd: 100 } }, {});
  expect(await run()).toMatchObject({
    code: 3,
    agent: { trials: { passed: 5 }, usage: { usd: null } },
    stderr: expect.stringContaining('cannot be kept'),
  });
});

test('a rejected key stops the run at once', async () => {
  const { runHere } = await on((_, response) =>
    response.writeHead(401).end('{"error":{"message":"Incorrect API key"}}'),
  );
  expect(await runHere()).toMatchObject({
    code: 4,
    agent: { trials: { errored: 1, failed: 0 } },
    report: { stop: { cause: 'broken' } },
  });
});

test('a limit on tokens stops a looping agent', async () => {
  const { runHere } = await on(undefined, {
    trials: 1,
    agent: { module: './agent.mjs#loops', isolate: false, limits: { tokens: 2500 } },
  });
  expect((await runHere()).trials).toMatchObject([
    {
      severity: 'bounded',
      reason: 'the agent went over its limit of 2,500 tokens',
      usage: { inputTokens: 3000 },
    },
  ]);
});

test("confidence is asked of the agent's model, and is charged to the budget and not to the agent", async () => {
  const { runHere } = await on(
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
    { trials: 4, confidence: 'ask', budget: { usd: 4.5 } },
  );
  const { trials, agent: figures } = await runHere();
  expect(trials).toMatchObject(
    Array(2).fill({
      confidence: 0.8,
      usage: { usd: 1 },
      ownUsage: { confidence: { usd: 1 } },
      resources: { steps: 1 },
    }),
  );
  expect(figures.metrics.brier).toBeCloseTo(0.96);
});
