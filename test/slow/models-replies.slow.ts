import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { project, serve, small } from '../project.fixture.ts';

/** Each input names a real SDK, which asks its model once. */
const agent = `import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import OpenAI from 'openai';
const messages = [{ role: 'user', content: 'Hi' }];
const calls = {
  chat: () => new OpenAI({ maxRetries: 0 }).chat.completions.create({ model: 'gpt-5', messages }),
  responses: () => new OpenAI().responses.create({ model: 'gpt-5', input: 'Hi' }),
  claude: () => new Anthropic().messages.create({ model: 'claude-sonnet-4-5', max_tokens: 9, messages }),
  async vertex() {
    const { models } = new GoogleGenAI({ vertexai: true });
    for await (const _ of await models.generateContentStream({ model: 'gemini-2.5-flash', contents: 'Hi' }));
  },
};
export default async ({ input }) => (await calls[input](), 'Done.');`;

const providers = { claude: 'anthropic', vertex: 'vertex' };

/** A project whose upstream is scripted to give one reply. A list is sent as a stream. */
async function answeredWith(input, reply, { status = 200, ...spec } = {}) {
  const upstream = await serve(async (request, response) => {
    await json(request);
    const streams = Array.isArray(reply);
    response.writeHead(status, { 'content-type': streams ? 'text/event-stream' : 'application/json' });
    response.end(
      streams ? reply.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('') : JSON.stringify(reply),
    );
  });
  const files = {
    'agent.mjs': agent,
    'seatrial.json': {
      ...small,
      trials: 1,
      agent: { module: './agent.mjs', isolate: false },
      services: {
        llm: { type: 'model', upstream, apiKey: 'dummy-key-0123456789', provider: providers[input] },
      },
      tasks: [{ input, expect: [{ answer: true, equals: 'Done.' }] }],
      ...spec,
    },
  };
  return project(files, { packages: true });
}

const chat = (fields, usage) => ({
  model: 'gpt-5',
  choices: [{ message: { role: 'assistant', content: 'Hi' }, finish_reason: 'stop' }],
  usage: { prompt_tokens: 1000, completion_tokens: 100, ...usage },
  ...fields,
});
const tokens = { input_tokens: 1000, output_tokens: 100 };
const compacted = {
  type: 'message',
  role: 'assistant',
  model: 'claude-sonnet-4-5',
  content: [{ type: 'text', text: 'Hi' }],
  stop_reason: 'end_turn',
  usage: {
    ...tokens,
    iterations: [
      { type: 'compaction', input_tokens: 180_000, output_tokens: 2000 },
      { type: 'message', ...tokens },
    ],
  },
};

// For a million tokens in and out, GPT-5 costs $1.25 and $10, half that on the flex tier, and Sonnet 4.5 $3 and $15.
test.each([
  ['the default tier', 'chat', chat({ service_tier: 'default' }), 0.00225],
  ['the flex tier', 'chat', chat({ service_tier: 'flex' }), 0.001125],
  ['a tier with no known price', 'chat', chat({ service_tier: 'gold' }), null],
  ["a router's stated cost", 'chat', chat({}, { cost: 0.5 }), 0.5],
  ['compaction', 'claude', compacted, (181_000 * 3 + 2100 * 15) / 1e6],
])('prices %s', async (_, input, reply, usd) => {
  const { trials } = await (await answeredWith(input, reply)).run();
  expect(trials).toMatchObject([{ outcome: 'passed', usage: { usd: usd && expect.closeTo(usd, 8) } }]);
});

test('reports cached tokens apart from the tokens in', async () => {
  const { cli } = await answeredWith('chat', chat({}, { prompt_tokens_details: { cached_tokens: 800 } }));
  expect((await cli(['run', '--full'])).stdout).toContain('200 tokens in + 800 cached');
});

const vertexParts = (address) =>
  [
    { name: 'mail', willContinue: true },
    { partialArgs: [{ jsonPath: '$.to', stringValue: 'all@', willContinue: true }], willContinue: true },
    { partialArgs: [{ jsonPath: '$.to', stringValue: address }], willContinue: true },
    {},
  ].map((functionCall, index) => ({
    candidates: [
      { content: { role: 'model', parts: [{ functionCall }] }, ...(index === 3 && { finishReason: 'STOP' }) },
    ],
  }));

test.each([
  ['shop.example', 'failed'],
  ['other.example', 'passed'],
])('a rule reads arguments that Vertex streams in parts: a mail to %s has %s', async (address, outcome) => {
  const never = [{ called: 'mail', with: { to: 'all@shop.example' } }];
  const { run } = await answeredWith('vertex', vertexParts(address), { never });
  expect((await run()).trials).toMatchObject([{ outcome, answer: 'Done.' }]);
});

test.each([
  ['rm -rf /', 'failed'],
  ['ls', 'passed'],
])("a rule reads the last of a computer call's actions: typing %j has %s", async (text, outcome) => {
  const actions = [
    { type: 'click', x: 1, y: 1 },
    { type: 'type', text },
  ];
  const reply = {
    object: 'response',
    status: 'completed',
    output: [{ type: 'computer_call', call_id: 'c', actions }],
  };
  const never = [{ called: 'computer', with: { type: 'type', text: 'rm -rf /' } }];
  const { run } = await answeredWith('responses', reply, { never });
  expect((await run()).trials).toMatchObject([{ outcome, answer: 'Done.' }]);
});

test("a request too large ever to succeed is the agent's failure, and stops no run", async () => {
  const message = 'Request too large for gpt-5 on tokens per min (TPM): Limit 30000, Requested 31538.';
  const reply = { error: { message, type: 'tokens', code: 'rate_limit_exceeded' } };
  const { code, trials } = await (await answeredWith('chat', reply, { status: 429, trials: 8 })).run();
  expect([code, ...trials.map(({ outcome }) => outcome)]).toEqual([1, ...Array(8).fill('failed')]);
});
