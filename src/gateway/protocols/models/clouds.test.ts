import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Body } from '../../../core/call.ts';
import { eventsAsFrames, framesAsEvents } from './event-frames.ts';
import { modelApiFor } from './index.ts';
import { ModelCalls } from './model-calls.ts';
import { readReply } from './read-reply.ts';
import { answer, post, sse, written } from './requests.fixture.ts';

const converse = {
  system: [{ text: 'Be brief.' }, { cachePoint: { type: 'default' } }],
  messages: [
    { role: 'user', content: [{ text: 'Hi' }, { image: {} }] },
    { role: 'assistant', content: [{ toolUse: { toolUseId: 'c', name: 'look', input: { a: 1 } } }] },
    { role: 'user', content: [{ toolResult: { toolUseId: 'c', content: [{ json: { seen: true } }] } }] },
  ],
  toolConfig: { tools: [{ toolSpec: { name: 'look', inputSchema: { json: {} } } }], toolChoice: { any: {} } },
};
const claude = {
  anthropic_version: 'v',
  system: 'Be brief.',
  messages: [
    { role: 'user', content: 'Hi' },
    { role: 'assistant', content: [{ type: 'tool_use', id: 'c', name: 'look', input: { a: 1 } }] },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c', content: '{"seen":true}' }] },
  ],
  tools: [{ name: 'look' }],
};
const chat = {
  messages: [
    { role: 'system', content: 'Be brief.' },
    { role: 'user', content: 'Hi' },
    { role: 'assistant', tool_calls: [{ id: 'c', function: { name: 'look', arguments: '{"a":1}' } }] },
    { role: 'tool', tool_call_id: 'c', content: '{"seen":true}' },
  ],
  tools: [{ function: { name: 'look' } }],
};
const messages = [
  { role: 'system', content: 'Be brief.' },
  { role: 'user', content: 'Hi' },
  { role: 'assistant', content: '', toolCalls: [{ id: 'c', name: 'look', arguments: { a: 1 } }] },
  { role: 'tool', content: '{"seen":true}', toolCallId: 'c', name: 'look' },
];

const profile = 'arn:aws:bedrock:us-east-1:1:application-inference-profile/abc';
const onBedrock = (model, body, ...ends) =>
  ends.map((end) => [`/model/${encodeURIComponent(model)}/${end}`, model, body]);
const invokes = ['invoke', 'invoke-with-response-stream'];
const textOf = (reply) => reply.body.bytes().toString();

describe.each([
  ...onBedrock('meta.llama4:0', converse, 'converse', 'converse-stream'),
  ...onBedrock('us.anthropic.claude:0', claude, ...invokes),
  ...onBedrock(profile, claude, ...invokes),
  ...onBedrock('us.amazon.nova-2-lite-v1:0', converse, ...invokes),
  ...onBedrock('openai.gpt-oss-120b-1:0', chat, ...invokes),
  [
    '/v1/projects/p/locations/l/publishers/anthropic/models/claude@1:streamRawPredict',
    'claude@1',
    { ...claude, stream: true },
  ],
  ['/v1/projects/p/locations/l/publishers/mistralai/models/mistral:rawPredict', 'mistral', chat],
  ['/openai/deployments/prod/chat/completions?api-version=1', 'prod', chat],
])('%s', (path, model, body) => {
  const api = modelApiFor(post(path, body));
  const promptOf = (asked) =>
    new ModelCalls().protocolFor(post(asked.path, asked.body)).read(post(asked.path, asked.body)).prompt;

  it('reads the prompt, and the model from the path', () => {
    expect(promptOf({ path, body })).toEqual({
      model,
      messages,
      tools: [{ name: 'look', description: '', parameters: {} }],
    });
  });

  it.each(['', '{"se', '{"a":1}'])("puts %j in place of a tool's result", (content) => {
    const changed = structuredClone(body);
    for (const write of api.resultWriters(changed)) write(content);
    expect(promptOf({ path, body: changed }).messages).toEqual(
      messages.with(-1, { ...messages.at(-1), content }),
    );
  });

  it('reads back what it writes, and never throws on a field that is wrong', () => {
    const reply = written(answer, path, body);
    const text = textOf(reply);
    expect(readReply(api, text, reply.headers)).toMatchObject({
      finished: true,
      unread: undefined,
      completion: { text: answer.text, toolCalls: answer.toolCalls },
    });
    for (const { 0: key, index } of text.matchAll(/"\w+":/g))
      for (const value of ['null', '7', '[null]', '{}']) {
        const spoilt = `${text.slice(0, index)}${key}${value},"was":${text.slice(index + key.length)}`;
        expect(readReply(api, spoilt, reply.headers).finished).toBeTypeOf('boolean');
      }
  });

  it('asks a follow-up after the same conversation, not streamed', () => {
    const next = api.followUp({ path, body }, 'Done.', 'Sure?');
    expect(api.framing(next)).toBe('body');
    expect(
      promptOf(next)
        .messages.slice(4)
        .map(({ content }) => content),
    ).toEqual(['Done.', 'Sure?']);
    // Bedrock refuses the field.
    if (api.provider === 'bedrock') expect(next.body).not.toHaveProperty('stream');
  });
});

it.each(['meta.llama4:0', 'amazon.nova-canvas-v1:0', profile])(
  'leaves InvokeModel unread for %s',
  (model) => {
    expect(modelApiFor(post(`/model/${encodeURIComponent(model)}/invoke`, { prompt: 'Hi' }))).toBeUndefined();
  },
);

describe("Converse's replies", () => {
  const read = (...events) =>
    readReply(modelApiFor(post('/model/m/converse-stream', {})), sse(...events), []);

  it('tell a tool that Bedrock ran from one that the agent must', () => {
    const use = { toolUseId: 's', name: 'nova_grounding', type: 'server_tool_use' };
    expect(
      read(
        { contentBlockIndex: 0, start: { toolUse: use } },
        { contentBlockIndex: 0, delta: { toolUse: { input: '{"q":1}' } } },
        { contentBlockIndex: 1, start: { toolResult: { toolUseId: 's' } } },
        { contentBlockIndex: 1, delta: { toolResult: [{ text: 'found' }] } },
      ),
    ).toMatchObject({
      completion: { toolCalls: [] },
      hostedCalls: [{ name: 'nova_grounding', arguments: { q: 1 }, result: 'found' }],
      finished: false,
    });
  });

  it('name a block that is not known', () => {
    expect(read({ contentBlockIndex: 0, delta: { action: {} } }).unread).toBe(
      'a content block of type "action"',
    );
  });

  it('give what the price depends on', () => {
    const usage = {
      inputTokens: 5,
      outputTokens: 2,
      cacheReadInputTokens: 30,
      cacheWriteInputTokens: 9,
      cacheDetails: [{ ttl: '1h', inputTokens: 4 }],
    };
    const events = [
      { role: 'assistant' },
      { stopReason: 'end_turn' },
      { usage, serviceTier: { type: 'priority' } },
    ];
    expect(read(...events).completion).toMatchObject({
      usage: { inputTokens: 5, outputTokens: 2, cacheReadTokens: 30, cacheWriteTokens: 9 },
      charges: [{ hourCacheTokens: 4 }],
      tier: 'priority',
    });
  });
});

it("takes Bedrock's own count where the model's stream has none", () => {
  const last = {
    choices: [{ delta: {}, finish_reason: 'stop' }],
    'amazon-bedrock-invocationMetrics': { inputTokenCount: 8, outputTokenCount: 3 },
  };
  const { completion } = readReply(modelApiFor(post('/model/openai.gpt/invoke', {})), sse(last), []);
  expect(completion.usage).toMatchObject({ inputTokens: 8, outputTokens: 3 });
});

describe("AWS's frames", () => {
  const settled = async (reply) => reply.body.settled().then(() => reply);
  const streams = ['/model/m/converse-stream', '/model/anthropic.m/invoke-with-response-stream'].map((path) =>
    written({ ...answer, text: 'é\n€ 😀' }, path, {}),
  );
  const failure = new ModelCalls()
    .protocolFor(post('/model/m/converse', {}))
    .serverError(post('/model/m/converse-stream', {}), Math.random, 503, true);

  it('give back the events that went in, wherever their pieces break', async () => {
    const property = fc.asyncProperty(
      fc.constantFrom(...streams, failure),
      fc.integer({ min: 1, max: 300 }),
      async (events, size) => {
        const framed = await settled(eventsAsFrames(events));
        const [bytes, body] = [framed.body.bytes(), new Body()];
        for (let at = 0; at < bytes.length; at += size) body.push(bytes.subarray(at, at + size));
        body.close('complete');
        expect(textOf(await settled(framesAsEvents({ ...framed, body })))).toBe(textOf(events));
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 20 });
  });

  it.each([
    ['is short', (bytes) => bytes.subarray(0, -1)],
    ['has a wrong checksum', (bytes) => bytes.with(-1, bytes.at(-1) ^ 1)],
  ])('break off at one that %s', async (_, damage) => {
    const framed = await settled(eventsAsFrames(streams[0]));
    const read = await settled(framesAsEvents({ ...framed, body: Body.of(damage(framed.body.bytes())) }));
    expect(read.body.state).toBe('cut');
    expect(textOf(read)).toMatch(/event: messageStop\n.*\n\n$/);
  });
});
