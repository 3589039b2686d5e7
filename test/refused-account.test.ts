import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { project, small } from './project.fixture.ts';

/** It asks the model twice, and throws at a refusal. */
const agent = `export default async ({ env }) => {
  const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'Hi' }] });
  for (const _ of [1, 2]) {
    const reply = await fetch(env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body });
    if (!reply.ok) throw new Error(await reply.text());
  }
  return 'Done.';
};`;

/** A project whose upstream refuses the calls that `refuses` picks by their number, in words that no table has. */
async function refusedAt(refuses, trials) {
  let calls = 0;
  const server = createServer((_, response) => {
    const refused = refuses(++calls);
    const choices = [{ message: { role: 'assistant', content: 'Hi' }, finish_reason: 'stop' }];
    response.writeHead(refused ? 400 : 200, { 'content-type': 'application/json' });
    response.end(JSON.stringify(refused ? { error: { message: `Zugang ruht, Nr. ${calls}` } } : { choices }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return project({
    'agent.mjs': agent,
    'seatrial.json': {
      ...small,
      trials,
      concurrency: 1,
      agent: { module: './agent.mjs', isolate: false },
      services: { llm: { type: 'model', upstream: `http://127.0.0.1:${server.address().port}/v1` } },
      tasks: [{ input: 'Go', expect: [{ answer: true, equals: 'Done.' }] }],
    },
  });
}

/** A later line for a trial replaces an earlier one. */
const outcomes = (trials) => [...new Map(trials.map(({ id, outcome }) => [id, outcome])).values()];

test('the trials that an account spoilt are errored once it stops the run, and so is the one it ran out in', async () => {
  const { code, trials, steps } = await (await refusedAt((call) => call > 3, 9)).run();
  expect([code, outcomes(trials)]).toEqual([4, ['passed', ...Array(6).fill('errored')]]);
  expect(trials.at(-1)).toMatchObject({
    attempt: 1,
    severity: null,
    ending: { by: 'service', agent: 'crashed' },
    reason: expect.stringContaining('Zugang ruht'),
  });
  expect(await steps(trials.at(-1))).toMatchObject([{ real: { status: 400 } }]);
});

test('a run too short to be stopped is no verdict either, if all its calls were refused', async () => {
  const { code, trials } = await (await refusedAt(() => true, 2)).run();
  expect([code, outcomes(trials)]).toEqual([4, ['errored', 'errored']]);
});

test("a refusal among answers is still the agent's", async () => {
  const { trials } = await (await refusedAt((call) => call === 3, 2)).run();
  expect(outcomes(trials)).toEqual(['passed', 'failed']);
});

test('a probe blames no fault for what the account spoilt', async () => {
  const { code, data } = await (await refusedAt((call) => call > 2, 1)).json(['probe']);
  expect([code, data.findings]).toEqual([4, []]);
});
