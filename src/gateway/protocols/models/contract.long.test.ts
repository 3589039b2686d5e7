import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { seededRandom } from '../../../core/random.ts';
import { unknownUsage } from '../../../core/usage.ts';
import { modelApiFor } from './index.ts';
import { ModelCalls } from './model-calls.ts';
import { readReply } from './read-reply.ts';
import { answer, post, sse, usage, written } from './requests.fixture.ts';

const parameters = { type: 'object' };
const tool = { name: 'look', description: 'Looks.' };

// One conversation, as each API spells it.
const chat = {
  model: 'm',
  messages: [
    { role: 'developer', content: 'Be brief.' },
    { role: 'user', content: [{ type: 'text', text: 'Hi' }, { type: 'image_url' }] },
    {
      role: 'assistant',
      content: 'Wait.',
      tool_calls: [{ id: 'c', function: { name: 'look', arguments: '{"a":1}' } }],
    },
    { role: 'tool', tool_call_id: 'c', content: 'seen' },
  ],
  tools: [{ type: 'function', function: { ...tool, parameters } }],
};
const responses = {
  model: 'm',
  instructions: 'Be brief.',
  input: [
    { role: 'user', content: [{ type: 'input_text', text: 'Hi' }] },
    { type: 'reasoning', id: 'r', summary: [] },
    { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Wait.' }] },
    { type: 'function_call', call_id: 'c', name: 'look', arguments: '{"a":1}' },
    { type: 'function_call_output', call_id: 'c', output: 'seen' },
  ],
  tools: [{ type: 'function', ...tool, parameters }],
};
const messages = {
  model: 'm',
  system: [{ type: 'text', text: 'Be brief.' }],
  messages: [
    { role: 'user', content: 'Hi' },
    {
      role: 'assistant',
      content: [
        { type: 'thinking', thinking: 'Hm.' },
        { type: 'text', text: 'Wait.' },
        { type: 'tool_use', id: 'c', name: 'look', input: { a: 1 } },
      ],
    },
    {
      role: 'user',
      content: [{ type: 'tool_result', tool_use_id: 'c', content: [{ type: 'text', text: 'seen' }] }],
    },
  ],
  tools: [{ ...tool, input_schema: parameters }],
};
const gemini = {
  system_instruction: { parts: { text: 'Be brief.' } },
  contents: [
    { parts: [{ text: 'Hi' }] },
    {
      role: 'model',
      parts: [
        { text: 'Hm.', thought: true },
        { text: 'Wait.' },
        { functionCall: { id: 'c', name: 'look', args: { a: 1 } } },
      ],
    },
    { role: 'user', parts: [{ functionResponse: { id: 'c', name: 'look', response: { output: 'seen' } } }] },
  ],
  tools: [{ functionDeclarations: [{ ...tool, parameters }] }],
};
const interaction = {
  model: 'm',
  system_instruction: 'Be brief.',
  input: [
    { type: 'user_input', content: [{ type: 'text', text: 'Hi' }] },
    { type: 'thought', signature: 's' },
    { type: 'model_output', content: [{ type: 'text', text: 'Wait.' }] },
    { type: 'function_call', id: 'c', name: 'look', arguments: { a: 1 } },
    { type: 'function_result', call_id: 'c', result: 'seen' },
  ],
  tools: [{ type: 'function', ...tool, parameters }],
};
const prompt = {
  model: 'm',
  messages: [
    { role: 'system', content: 'Be brief.' },
    { role: 'user', content: 'Hi' },
    { role: 'assistant', content: 'Wait.', toolCalls: [{ id: 'c', name: 'look', arguments: { a: 1 } }] },
    { role: 'tool', content: 'seen', toolCallId: 'c', name: 'look' },
  ],
  tools: [{ ...tool, parameters }],
};

const streamed = { stream: true, stream_options: { include_usage: true } };
const seeded = { seed: 1, numRuns: 40 };
const textOf = (reply) => reply.body.bytes().toString();

describe.each([
  ['/v1/chat/completions', 'body', chat],
  ['/v1/chat/completions', 'events', { ...chat, ...streamed }],
  ['/v1/responses', 'body', responses],
  ['/v1/responses', 'events', { ...responses, ...streamed }],
  ['/messages', 'body', messages],
  ['/v1/messages?beta=true', 'events', { ...messages, ...streamed }],
  ['/v1beta/interactions', 'body', interaction],
  ['/v1beta/interactions', 'events', { ...interaction, stream: true }],
  ['/v1beta/models/m:generateContent', 'body', gemini],
  ['/v1beta/models/m:streamGenerateContent?alt=sse', 'events', gemini],
  ['/v1beta/models/m:streamGenerateContent', 'array', gemini],
])('%s, answered as %s', (path, framing, body) => {
  const request = post(path, body);
  const api = modelApiFor(request);
  const protocol = new ModelCalls().protocolFor(request);
  const read = (reply) => readReply(api, textOf(reply), reply.headers);

  it('reads the same prompt', () => {
    expect(api.framing({ path, body })).toBe(framing);
    expect(protocol.read(request)).toMatchObject({ kind: 'model', effect: 'none' });
    expect(protocol.read(request).prompt).toEqual(prompt);
  });

  it.each(['', 'se', '{"a":1}'])(
    "puts %j in place of a tool's result, and changes nothing else",
    (content) => {
      const changed = structuredClone(body);
      const writers = api.resultWriters(changed);
      expect(writers).toHaveLength(1);
      writers[0](content);
      const messages = prompt.messages.with(-1, { ...prompt.messages.at(-1), content });
      expect(protocol.read(post(path, changed)).prompt).toEqual({ ...prompt, messages });
    },
  );

  it('reads back whatever it writes', () => {
    const words = fc.string({ unit: 'grapheme' });
    const calls = fc.array(
      fc.record({
        name: fc.constantFrom('a', 'b'),
        arguments: fc.record({ words }, { noNullPrototype: true }),
      }),
      { maxLength: 3 },
    );
    const property = fc.property(words, calls, (text, unnumbered) => {
      const toolCalls = unnumbered.map((call, at) => ({ id: `call_${at}`, ...call }));
      const reading = read(written({ id: 'r', text, toolCalls, usage }, path, body));
      expect(reading).toMatchObject({ finished: true, error: undefined });
      expect(reading.completion).toEqual({ model: 'm', text, toolCalls, usage });
    });
    fc.assert(property, seeded);
  });

  it('reads a request or reply with any one field wrong, without throwing', () => {
    const reply = written(answer, path, body);
    const spoilt = (text) =>
      [...text.matchAll(/"\w+":/g)].flatMap(({ 0: key, index }) =>
        ['null', '7', '"x"', '[null]', '{}'].map(
          (value) => `${text.slice(0, index)}${key}${value},"was":${text.slice(index + key.length)}`,
        ),
      );
    for (const text of spoilt(JSON.stringify(body)))
      expect(protocol.read(post(path, JSON.parse(text))).prompt.messages).toBeInstanceOf(Array);
    for (const text of spoilt(textOf(reply)))
      expect(readReply(api, text, reply.headers).finished).toBeTypeOf('boolean');
  });

  it.each(['', '<html>', '{}', '[]', sse('[DONE]')])('finds no completion in %j', (text) => {
    expect(protocol.completion(text, [])).toBeUndefined();
  });

  it("cuts inside the tool call's arguments, however long the text before them", async () => {
    const whole = written({ ...answer, text: 'Say "arguments": "no". '.repeat(100) }, path, body);
    const cut = await protocol.cutShort(whole);
    expect(textOf(whole).startsWith(textOf(cut))).toBe(true);
    // The arguments begin with this key and end with this mark.
    expect(['order', '!'].map((part) => textOf(cut).includes(part))).toEqual([true, false]);
    expect(cut.body.state).toBe(framing === 'events' ? 'complete' : 'cut');
    expect(read(cut).completion?.usage ?? unknownUsage).toEqual(unknownUsage);
  });

  it('empties a reply, and keeps its id and usage', async () => {
    const empty = await protocol.emptied(written(answer, path, body), { request });
    expect(read(empty).completion).toEqual({ model: 'm', text: '', toolCalls: [], usage });
    expect(textOf(empty)).toContain(answer.id);
  });

  it('puts server errors inside a stream only where there is one, and no status was chosen', () => {
    const random = seededRandom(path);
    const replies = Array.from({ length: 40 }, () => protocol.serverError(request, random));
    const statuses = [...(framing === 'events' ? [200] : []), 500, body.system ? 529 : 503];
    expect([...new Set(replies.map(({ status }) => status))].sort()).toEqual(statuses);
    for (const reply of replies) expect(read(reply).error).toMatch(/overloaded|Internal Server Error/);
    expect(protocol.serverError(request, () => 0, 503).status).toBe(503);
    expect(protocol.serverError(request, () => 0, undefined, false).status).toBe(500);
    expect(protocol.serverError(request, random, 503, true).status).toBe(framing === 'events' ? 200 : 503);
  });

  it('says how long to wait after a 429', () => {
    const reply = protocol.refusal(429, 1500);
    expect(reply.headers).toContainEqual(['retry-after', '2']);
    expect(textOf(reply)).toMatch(
      {
        openai: /rate_limit_exceeded/,
        anthropic: /rate_limit_error/,
        gemini: body.input ? /too_many_requests/ : /RESOURCE_EXHAUSTED.*"1.5s"/,
      }[api.provider],
    );
  });

  it('asks a follow-up after the same conversation, not streamed', () => {
    const next = api.followUp({ path, body }, 'Done.', 'Sure?');
    expect(api.framing(next)).toBe('body');
    expect(protocol.read(post(next.path, next.body)).prompt).toEqual({
      ...prompt,
      messages: [
        ...prompt.messages,
        { role: 'assistant', content: 'Done.' },
        { role: 'user', content: 'Sure?' },
      ],
    });
  });
});
