import { describe, expect, it } from 'vitest';
import { Body } from '../../../core/call.ts';
import { unknownUsage } from '../../../core/usage.ts';
import { modelApiFor } from './index.ts';
import { ModelCalls } from './model-calls.ts';
import { readReply } from './read-reply.ts';
import { answer, post, sse, written } from './requests.fixture.ts';

const reader = (path) => (text) =>
  readReply(modelApiFor(post(path, {})), typeof text === 'string' ? text : JSON.stringify(text), []);
const buckets = ({ completion }) => Object.values(completion.usage).slice(0, 5);

describe('servers that copy Chat Completions', () => {
  const read = reader('/chat/completions');
  const delta = (fields, reason = null) => ({
    choices: [{ index: 0, delta: fields, finish_reason: reason }],
  });
  const call = (id, name, given) => ({ id, index: 0, function: { name, arguments: given } });
  const counted = (usage) => read({ choices: [{ message: { content: 'Hi', tool_calls: null } }], usage });

  it('Mistral: content in parts with thinking, arguments as an object, usage on the last choice', () => {
    const thinking = { type: 'thinking', thinking: [{ type: 'text', text: 'Hm.' }] };
    const reading = read(
      sse(delta({ content: [thinking, { type: 'text', text: 'Hi' }], tool_calls: null }), {
        ...delta(
          { tool_calls: [call('null', 'look', { a: 1 }), call('null', 'look', { a: 2 })] },
          'tool_calls',
        ),
        usage: { prompt_tokens: 9, completion_tokens: 3, num_cached_tokens: 4 },
      }),
    );
    expect(reading.completion).toMatchObject({
      text: 'Hi',
      toolCalls: [1, 2].map((a) => ({ id: '', name: 'look', arguments: { a } })),
    });
    expect(buckets(reading)).toEqual([5, 3, 4, 0, 0]);
    expect(read(sse(delta({ content: '' }, 'error'))).error).toContain('error');
  });

  it('Ollama: whole calls that all have index 0, and reasoning beside the content', () => {
    const calls = [call('x', 'a', '{"n":1}'), call('y', 'b', '{"n":2}')];
    const { completion } = read(
      sse(delta({ reasoning: 'Hm.' }), ...calls.map((one) => delta({ tool_calls: [one] })), '[DONE]'),
    );
    expect(completion).toMatchObject({
      text: '',
      toolCalls: [
        { name: 'a', arguments: { n: 1 } },
        { name: 'b', arguments: { n: 2 } },
      ],
    });
  });

  it('vLLM: null fields, running usage, and errors as events', () => {
    const events = [call('x', 'a', null), call(null, null, '{"n"'), call(null, null, ':1}')].map(
      (one, at) => ({
        ...delta({ content: null, tool_calls: [one] }),
        usage: { prompt_tokens: 9, completion_tokens: at, prompt_tokens_details: null },
      }),
    );
    const reading = read(sse(...events, '[DONE]'));
    expect(reading.completion.toolCalls).toEqual([{ id: 'x', name: 'a', arguments: { n: 1 } }]);
    expect(buckets(reading)).toEqual([9, 2, 0, 0, 0]);
    expect(read(sse(...events)).completion.usage).toEqual(unknownUsage);
    expect(read(sse({ object: 'error', message: 'Engine dead' }, '[DONE]')).error).toContain('Engine dead');
  });

  it('counts reasoning that shows only in the total', () => {
    const usage = {
      prompt_tokens: 9,
      completion_tokens: 3,
      total_tokens: 62,
      completion_tokens_details: { reasoning_tokens: 50 },
    };
    expect(buckets(counted(usage))).toEqual([9, 3, 0, 0, 50]);
  });

  it.each([
    null,
    { prompt_tokens: 0, completion_tokens: 0 },
    { prompt_tokens: 9 },
    { prompt_tokens: 9, completion_tokens: -1 },
  ])('takes usage of %j as unknown', (usage) =>
    expect(counted(usage).completion.usage).toEqual(unknownUsage),
  );
});

it("Messages: keeps the opening event's counts where the last gives null", () => {
  const usage = {
    input_tokens: 5,
    cache_read_input_tokens: 100,
    cache_creation_input_tokens: 20,
    output_tokens: 1,
  };
  const last = {
    type: 'message_delta',
    delta: { stop_reason: 'end_turn' },
    usage: { input_tokens: null, output_tokens: 8 },
  };
  expect(buckets(reader('/messages')(sse({ type: 'message_start', message: { usage } }, last)))).toEqual([
    5, 8, 100, 20, 0,
  ]);
});

it('Gemini: reads a blocked prompt as an empty reply, and bare JSON after the events as an error', () => {
  const read = reader('/models/m:streamGenerateContent');
  const blocked = read(
    sse({ promptFeedback: { blockReason: 'SAFETY' }, usageMetadata: { promptTokenCount: 7 } }),
  );
  expect(blocked).toMatchObject({ finished: true, completion: { text: '', usage: { inputTokens: 7 } } });
  const error = JSON.stringify({ error: { code: 503 } }, null, 2);
  expect(read(`${sse({ candidates: [{}] })}${error}\n`).error).toContain('503');
});

it('sees the whole of an Anthropic thread, with the system prompt and tools that began it', () => {
  const calls = new ModelCalls();
  const first = {
    system: 'Be brief.',
    tools: [{ name: 'refund' }],
    messages: [{ role: 'user', content: 'Hi' }],
    thread: { type: 'create' },
    stream: true,
  };
  calls.remember(post('/v1/messages', first), written(answer, '/v1/messages', first));
  const request = post('/v1/messages', {
    messages: [{ role: 'user', content: [{ type: 'tool_result', tool_use_id: 'call_1', content: 'ok' }] }],
    thread: { type: 'continue', previous_message_id: 'reply_1' },
  });
  expect(calls.protocolFor(request).read(request).prompt).toMatchObject({
    tools: [{ name: 'refund' }],
    messages: [
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: 'Hi' },
      { role: 'assistant', content: answer.text, toolCalls: answer.toolCalls },
      { role: 'tool', content: 'ok', toolCallId: 'call_1', name: 'refund' },
    ],
  });
});

describe('Responses', () => {
  const result = { type: 'function_call_output', call_id: 'call_1', output: 'ok' };
  const references = [
    { role: 'user', content: 'Hi' },
    { type: 'item_reference', id: 'msg_reply_1' },
    { id: 'fc_call_1' },
  ];

  it.each([
    ['previous_response_id', { previous_response_id: 'reply_1', input: [result] }],
    ['item references', { input: [...references, result] }],
    ['a conversation', { conversation: { id: 'conv' }, input: [result] }],
  ])('sees the whole conversation through %s, before the last stream has closed', (_, second) => {
    const calls = new ModelCalls();
    const first = { instructions: 'Only for this turn.', input: 'Hi', conversation: 'conv', stream: true };
    const reply = written(answer, '/responses', first);
    const body = new Body();
    calls.remember(post('/responses', first), { ...reply, body });
    body.push(reply.body.bytes());
    const request = post('/responses', second);
    expect(calls.protocolFor(request).read(request).prompt.messages).toEqual([
      { role: 'user', content: 'Hi' },
      { role: 'assistant', content: answer.text, toolCalls: answer.toolCalls },
      { role: 'tool', content: 'ok', toolCallId: 'call_1', name: 'refund' },
    ]);
  });

  it.each([true, false])(
    'offers a script the tools of an item, and calls each in kind (stream: %s)',
    (stream) => {
      const tools = [
        { type: 'custom', name: 'exec' },
        { type: 'function', name: 'wait' },
      ];
      const input = [{ type: 'additional_tools', tools: [{ type: 'namespace', name: 'shell', tools }] }];
      const request = post('/responses', { input, stream });
      const { prompt } = new ModelCalls().protocolFor(request).read(request);
      expect(prompt.tools.map(({ name }) => name)).toEqual(['exec', 'wait']);

      const toolCalls = [
        { id: 'a', name: 'exec', arguments: 'text("hi")' },
        { id: 'b', name: 'wait', arguments: { ms: 1 } },
      ];
      const reply = written({ ...answer, text: '', toolCalls }, '/responses', { input, stream });
      expect(reader('/responses')(reply.body.bytes().toString()).body.output).toMatchObject([
        { type: 'custom_tool_call', namespace: 'shell', name: 'exec', input: 'text("hi")' },
        { type: 'function_call', namespace: 'shell', name: 'wait', arguments: '{"ms":1}' },
      ]);
    },
  );

  it('writes the call of a custom tool that only an earlier request offered, for a script and for a fault', async () => {
    const calls = new ModelCalls();
    const offering = post('/responses', {
      input: [{ type: 'additional_tools', tools: [{ type: 'custom', name: 'exec' }] }],
    });
    const api = modelApiFor(offering);
    calls.remember(offering, calls.reply(api, { ...answer, id: 'first', toolCalls: [] }, offering));

    const request = post('/responses', { previous_response_id: 'first', input: 'Go on.' });
    const toolCalls = [{ id: 'a', name: 'exec', arguments: 'text("hi")' }];
    const scripted = calls.reply(api, { ...answer, text: '', toolCalls }, request);
    const draft = await calls.protocolFor(request).draft(scripted, request, 'duplicate-call');
    for (const reply of [scripted, draft.write(draft.said)])
      expect(JSON.parse(reply.body.bytes().toString()).output).toMatchObject([
        { type: 'custom_tool_call', name: 'exec' },
      ]);
  });

  it('reads custom and built-in tools that the agent runs, but not hosted ones', () => {
    const output = [
      { type: 'web_search_call', id: 'w', action: { query: 'q' } },
      { type: 'custom_tool_call', call_id: 'a', name: 'patch', input: '*** Begin' },
      { type: 'shell_call', call_id: 'b', action: { commands: ['ls'] } },
    ];
    expect(reader('/responses')({ output }).completion.toolCalls).toEqual([
      { id: 'a', name: 'patch', arguments: '*** Begin' },
      { id: 'b', name: 'shell', arguments: { commands: ['ls'] } },
    ]);
  });
});

it.each([
  ['/v1/embeddings', { keepsNothing: true }],
  ['/v1/threads/t1/messages', {}],
])('takes %s as plain HTTP, and no write', (path, more) => {
  const request = post(path, { input: 'x' });
  expect(new ModelCalls().protocolFor(request).read(request)).toEqual({
    kind: 'tool',
    name: `POST ${path}`,
    effect: 'none',
    arguments: { input: 'x' },
    ...more,
  });
});
