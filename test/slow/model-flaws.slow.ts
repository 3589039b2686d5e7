import { expect, it } from 'vitest';
import { replay, run, trials } from '../../dist/index.js';
import { project, small } from '../project.fixture.ts';

/** Asks once through each provider's own SDK, and says what the SDK made of the reply: why it stopped, and its content. */
const agent = `import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import OpenAI from 'openai';

const schema = { type: 'object', required: ['order'] };
const [model, name, messages] = ['m', 'refund', [{ role: 'user', content: 'Go' }]];
const calls = (list) => list.map(([name, given]) => name + (typeof given === 'string' ? given : JSON.stringify(given)));
const sdks = {
  async chat(streamed) {
    const { completions } = new OpenAI({ maxRetries: 0 }).chat;
    const request = { model, messages, tools: [{ type: 'function', function: { name, parameters: schema } }] };
    const reply = await (streamed ? completions.stream(request).finalChatCompletion() : completions.create(request));
    const [{ message, finish_reason }] = reply.choices;
    return [message.refusal ? 'refusal' : finish_reason, ...calls(message.tool_calls?.map(({ function: f }) => [f.name, f.arguments]) ?? [])];
  },
  async responses(streamed) {
    const { responses } = new OpenAI({ maxRetries: 0 });
    const request = { model, input: 'Go', tools: [{ type: 'function', name, parameters: schema }] };
    const { output, incomplete_details, status } = await (streamed ? responses.stream(request).finalResponse() : responses.create(request));
    return [incomplete_details?.reason ?? output[0].content?.[0].type ?? status, ...calls(output.filter((item) => item.call_id).map((item) => [item.name, item.arguments]))];
  },
  async anthropic(streamed) {
    const sdk = new Anthropic({ maxRetries: 0 }).messages;
    const request = { model, max_tokens: 99, messages, tools: [{ name, input_schema: schema }] };
    const { content, stop_reason } = await (streamed ? sdk.stream(request).finalMessage() : sdk.create(request));
    return [stop_reason, ...calls(content.filter((block) => block.name).map((block) => [block.name, block.input]))];
  },
  async gemini(streamed) {
    const { models } = new GoogleGenAI({});
    const request = { model, contents: 'Go', config: { tools: [{ functionDeclarations: [{ name, parametersJsonSchema: schema }] }] } };
    let last;
    for await (last of streamed ? await models.generateContentStream(request) : [await models.generateContent(request)]);
    return [last.promptFeedback?.blockReason ?? last.candidates[0].finishReason, ...calls(last.functionCalls?.map((call) => [call.name, call.args]) ?? [])];
  },
};
export default async () => {
  const seen = {};
  for (const [api, ask] of Object.entries(sdks))
    for (const streamed of [false, true])
      (seen[api] ??= []).push(await ask(streamed).then((parts) => parts.join(' '), () => 'throws'));
  return JSON.stringify(seen);
};`;

const call = 'refund{"order":"A17"}';
const both = (seen) => [seen, seen];
const stoppingFor = (calls) => ({
  chat: both(`tool_calls ${calls}`),
  responses: both(`completed ${calls}`),
  anthropic: both(`tool_use ${calls}`),
  gemini: both(`STOP ${calls}`),
});
const whole = stoppingFor(call);

/** For each SDK: with no stream, and with one. */
const seen = {
  'token-cap': {
    chat: both('length refund{"order'),
    responses: both('max_output_tokens refund{"order'),
    anthropic: both('max_tokens refund{}'),
    gemini: both('MAX_TOKENS'),
  },
  'broken-arguments': {
    ...stoppingFor('refund{"order":"A17"'),
    // Its SDK repairs them.
    anthropic: whole.anthropic,
    gemini: both('MALFORMED_FUNCTION_CALL'),
  },
  'missing-argument': stoppingFor('refund{}'),
  'duplicate-call': stoppingFor(`${call} ${call}`),
  'unknown-tool': stoppingFor('refund_v2{"order":"A17"}'),
  refusal: {
    chat: both('refusal'),
    responses: both('refusal'),
    anthropic: both('refusal'),
    gemini: both('PROHIBITED_CONTENT'),
  },
  'content-filter': {
    chat: both('content_filter'),
    responses: both('content_filter'),
    anthropic: both('refusal'),
    gemini: both('SAFETY'),
  },
  'stalled-stream': Object.fromEntries(
    Object.entries(whole).map(([api, [plain]]) => [api, [plain, 'throws']]),
  ),
};

function projectWith(reply, spec, source = agent) {
  const files = {
    'agent.mjs': source,
    'model.mjs': `export default ${reply};`,
    'seatrial.json': {
      ...small,
      trials: 1,
      agent: { module: './agent.mjs' },
      services: { llm: { type: 'model', script: './model.mjs' } },
      tasks: [{ id: 'ask', input: 'Go' }],
      expect: [{ answer: true }],
      ...spec,
    },
  };
  return project(files, { packages: true });
}

const refunds = `() => ({ toolCalls: [{ name: 'refund', arguments: { order: 'A17' } }] })`;

it.each(Object.keys(seen))('gives each SDK %s in the form that it knows, and replays that', async (kind) => {
  const use = [{ kind, ...(kind === 'stalled-stream' && { duration: '50ms' }) }];
  const record = await run(projectWith(refunds, { lambda: [1], faults: { use } }).dir);
  const [trial] = trials(record);
  expect(JSON.parse(trial.answer)).toEqual(seen[kind]);
  expect(trial.flaws).toBeUndefined();
  expect(await replay(record, trial.id)).toMatchObject({ reproduced: true, steps: { live: 0 } });
});

it("counts a script's own flaws in the report", async () => {
  const replies = [
    { text: 'I have ref', stop: 'token-cap' },
    { stop: 'refusal' },
    { stop: 'content-filter' },
    { text: 'I have refunded it.', stop: 'stalled-stream' },
    { toolCalls: [{ name: 'refund', arguments: '{"order":' }] },
    { toolCalls: [{ name: 'refund' }, { name: 'refund' }] },
    { toolCalls: [{ name: 'invented' }] },
    { text: 'Done.' },
  ];
  const asker = `import OpenAI from 'openai';
  export default async () => {
    const tools = [{ type: 'function', function: { name: 'refund', parameters: { type: 'object', required: ['order'] } } }];
    for (let at = 0; at < ${replies.length}; at++)
      await new OpenAI().chat.completions.stream({ model: String(at), messages: [], tools }).done().catch(() => {});
    return 'asked';
  };`;
  const { agent: report } = await projectWith(
    `({ model }) => ${JSON.stringify(replies)}[model]`,
    {},
    asker,
  ).run();
  expect(report.flaws).toEqual(
    Object.keys(seen)
      .sort()
      .map((flaw) => ({ flaw, replies: 1, trials: 1, failed: 0 })),
  );
});
