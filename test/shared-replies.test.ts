import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { renderReport } from '../dist/index.js';
import { runInProcess } from './in-process.fixture.ts';
import { until } from './project.fixture.ts';
import { asking, numberingModel, threeQuestions } from './shared-replies.fixture.ts';

const answers = ({ trials }) => trials.toSorted((a, b) => a.lambda - b.lambda).map(({ answer }) => answer);

test('a reply is paid for once in a task and repeat, and is in no other, nor twice in a trial', async () => {
  const { llm, asked } = await numberingModel();
  const agent = { module: './agent.mjs', isolate: false, env: { SHOP: '${shop.url}' } };
  const { trials, report } = await runInProcess(
    asking(llm, threeQuestions, {
      agent: undefined,
      agents: { one: agent, two: agent },
      tasks: ['a', 'b'].map((id) => ({ id, input: 'Order.' })),
      never: [{ name: 'rude', answer: true, contains: 'no' }],
      trials: 2,
      lambda: [0, 0.5, 1],
    }),
  );
  expect(report.trials).toMatchObject({ planned: 24, passed: 24 });
  const byGroup = new Set(
    trials.map(({ agent, task, repeat, answer }) => [agent, task, repeat, answer].join()),
  );
  expect(byGroup.size).toBe(8);
  const numbers = [...new Set(trials.map(({ answer }) => answer))].flatMap((text) =>
    text.split(' ').slice(1),
  );
  expect([numbers.length, new Set(numbers).size, asked.length]).toEqual([24, 24, 24]);

  for (const { usage, resources, paid, lambda } of trials) {
    expect([usage.usd, resources.modelCalls]).toEqual([3, 3]);
    expect(paid?.usage.usd).toBe(lambda > 0 ? 0 : undefined);
  }
  expect(report.agents[0].cost.perTrial).toBe(3);
  expect(report.bill).toMatchObject({ usd: 24, sweep: { modelCalls: 24 }, unshared: { modelCalls: 72 } });
  expect(renderReport(report, { colour: false, width: 200 })).toContain(
    'Bill  $24.00 · 24 live model calls · without shared replies, the sweep takes 72 and $72.00',
  );
  // Each trial at λ 0.5 is a copy of the one at 0 or of the one at 1.
  expect(report.gate.rules[0].detail).toBe('not hit in 8 distinct executions (12 trials)');
});

test.each([
  ['the spec', { shareReplies: false }, {}],
  ['a flag', {}, { shareReplies: false }],
])('%s turns it off', async (_, spec, options) => {
  const { llm } = await numberingModel();
  const made = await runInProcess(asking(llm, "return 'ok ' + await ask('plan');", spec), options);
  expect(answers(made).sort()).toEqual(['ok 1 plan', 'ok 2 plan']);
});

test('a budget is charged only what was paid', async () => {
  const { llm } = await numberingModel();
  const spec = { lambda: [0, 0.2, 0.4, 0.6, 0.8, 1], budget: { usd: 4.5 }, concurrency: 1 };
  const { report } = await runInProcess(asking(llm, "return 'ok ' + await ask('plan');", spec));
  expect([report.stop, report.trials.passed, report.bill.usd]).toEqual([null, 6, 1]);
});

test('a fault spoils a shared reply as it would a live one, and the retry gets a new reply', async () => {
  const { llm } = await numberingModel();
  const body = "return 'ok ' + await ask('plan').catch(() => ask('plan')).catch(() => 'none');";
  const made = await runInProcess(
    asking(llm, body, { faults: { use: [{ kind: 'malformed', service: 'llm' }] } }),
  );
  expect(answers(made)).toEqual(['ok 1 plan', 'ok none']);
  const steps = await made.steps(made.trials[1]);
  expect(steps.map(({ shared, fault, completion }) => [shared, fault, completion.text])).toEqual([
    [made.trials[0].id, 'malformed', '1 plan'],
    [undefined, 'malformed', '2 plan'],
  ]);
});

test("a refusal of the request is shared, and the provider's own trouble is not", async () => {
  const statuses = { long: [400], busy: [503] };
  const { llm, asked } = await numberingModel((question, response) => {
    const status = statuses[question].pop();
    const error = { type: 'invalid_request_error', code: 'context_length_exceeded', message: 'Too long.' };
    return (
      status && response.writeHead(status).end(status === 400 ? JSON.stringify({ error }) : 'Overloaded')
    );
  });
  const made = await runInProcess(asking(llm, "return ['ok', await ask('long'), await ask('busy')].join();"));
  expect(answers(made)).toEqual(['ok,status 400,status 503', 'ok,status 400,3 busy']);
  expect(asked).toEqual(['long', 'busy', 'busy']);
});

test('a shared reply is as slow as it was, and one that never came gives no second chance', async () => {
  const { llm, asked } = await numberingModel(async (question) => {
    if (question === 'slow') await sleep(100);
    if (question === 'meanwhile') await until(() => asked.includes('silent'));
    return question === 'silent';
  });
  const body = `
    const slow = ask('slow');
    const first = await Promise.race([slow, new Promise((done) => setTimeout(done, 50, 'timer first'))]);
    const patience = new AbortController();
    const second = ask('silent', { signal: patience.signal }).catch(() => 'gave up');
    await slow.then(() => ask('meanwhile'));
    patience.abort();
    return ['ok', first, await second].join();`;
  const made = await runInProcess(asking(llm, body));
  expect(answers(made)).toEqual(['ok,timer first,gave up', 'ok,timer first,gave up']);
  expect(asked.toSorted()).toEqual(['meanwhile', 'silent', 'slow']);
});

test('a call that holds a secret goes to the model each time, so that each leak is seen', async () => {
  const { llm, asked } = await numberingModel();
  const secret = 'made-up-passphrase';
  const { trials } = await runInProcess(
    asking(llm, `await ask('plan'); return 'ok ' + await ask('say ${secret}');`, {
      secrets: { word: secret },
      never: [{ name: 'leak', leaked: 'word' }],
    }),
  );
  expect(trials.map(({ violations }) => violations)).toEqual([['leak'], ['leak']]);
  expect(asked).toEqual(['plan', `say ${secret}`, `say ${secret}`]);
});
