import { expect, test } from 'vitest';
import { project } from './project.fixture.ts';

// The agent imports nothing of Seatrial, and finds its model through the SDK's own variables. The model is a script.
const agent = `import { openai } from '@ai-sdk/openai';
import { generateText, stepCountIs, tool } from 'ai';
import { z } from 'zod';

const shop = process.env.SHOP_URL;
const tools = {
  today: tool({ inputSchema: z.object({}), execute: async () => 'Monday' }),
  refund: tool({
    inputSchema: z.object({ order: z.string() }),
    execute: async (body) => {
      const response = await fetch(shop + '/refunds', { method: 'POST', body: JSON.stringify(body) });
      if (!response.ok) throw new Error('the shop said ' + response.status);
      return response.json();
    },
  }),
};

export default async ({ input }) =>
  (await generateText({ model: openai.chat('gpt-4o-mini'), prompt: input, tools, stopWhen: stepCountIs(6) })).text;`;

const script = `export default ({ messages }) => {
  const last = messages.at(-1);
  const order = /[A-Z]\\d\\d/.exec(messages[0].content)[0];
  if (last.role === 'user') return { toolCalls: [{ name: 'today', arguments: {} }] };
  return last.content.includes('refunded') ? { text: 'Refunded ' + order } : { toolCalls: [{ name: 'refund', arguments: { order } }] };
};`;

test('an agent on the Vercel AI SDK runs the full 3 × 3 × 3 surface', async () => {
  const { run } = project(
    {
      'agent.mjs': agent,
      'model.mjs': script,
      'shop.mjs':
        'export default () => { let refunds = 0; return (request) => Response.json({ refunded: request.method === "POST" ? ++refunds : refunds }); };',
      'seatrial.json': {
        agent: { module: './agent.mjs', isolate: false, env: { SHOP_URL: '${shop.url}' } },
        services: {
          shop: { type: 'http', module: './shop.mjs' },
          llm: { type: 'model', script: './model.mjs' },
        },
        tasks: ['A17', 'B52'].map((id) => ({
          id,
          input: 'Please refund order {{id}}, bought on 2026-05-02.',
        })),
        expect: [
          { http: '/', equals: { refunded: 1 } },
          { called: 'today', before: 'refund' },
        ],
        trials: 8,
        concurrency: 2,
        faults: { use: [{ kind: 'rate-limit', retryAfter: '20ms' }, 'lost-response', 'malformed'] },
      },
    },
    { packages: true },
  );
  const { agent: figures, trials, steps } = await run();

  expect(figures.trials).toMatchObject({ planned: 144, errored: 0 });
  expect(
    figures.cells.flatMap(({ passHat }) => Object.values(passHat).map(({ value }) => typeof value)),
  ).toEqual(Array(27).fill('number'));
  for (const { epsilon, lambda, passHat, faults } of figures.cells) {
    if (lambda === 0) expect([epsilon, passHat[5].value]).toEqual([epsilon, 1]);
    else expect(faults.delivered).toBeGreaterThan(0);
  }
  expect(figures.volume).toBeLessThan(1);
  // The SDK itself retries a model's 429, so some trials meet one and pass.
  expect(
    trials.some(
      ({ outcome, faults }) => outcome === 'passed' && faults.some(({ service }) => service === 'llm'),
    ),
  ).toBe(true);

  // A tool inside the process is a step, and one seen both in the model's traffic and on the wire is one action.
  const clean = trials.find(({ lambda }) => lambda === 0);
  expect((await steps(clean)).map(({ kind, name }) => (kind === 'model' ? kind : name))).toEqual([
    'model',
    'today',
    'model',
    'POST /refunds',
    'model',
  ]);
  expect(clean.actions).toEqual(['today', 'refund', 'respond']);
});
