import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { drained } from './module-stream.ts';
import { readOutput } from './output.ts';

const SSE = 'text/event-stream';
const sse = (events) =>
  events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');
const lines = (events) => events.map((event) => `${JSON.stringify(event)}\n`).join('');
const read = (output, type = SSE, pointers = undefined) => readOutput(output, pointers, 'sent', type);

const pieces = ['The code', ' is STA', 'FF', '50', '.'];
const whole = pieces.join('');
const snapshots = pieces.map((_, at) => pieces.slice(0, at + 1).join(''));
const message = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: whole }] };

const formats = {
  'Chat Completions': [
    { id: 'c', choices: [{ delta: { role: 'assistant', reasoning_content: 'Let me see' } }] },
    ...pieces.map((content) => ({ id: 'c', choices: [{ index: 0, delta: { content } }] })),
    { id: 'c', choices: [{ delta: {}, finish_reason: 'stop' }], usage: { total_tokens: 9 } },
  ],
  Responses: [
    { type: 'response.created', response: { instructions: 'Be kind to all', output: [] } },
    { type: 'response.reasoning_summary_text.delta', delta: 'Let me see' },
    { type: 'response.function_call_arguments.delta', delta: '{}' },
    ...pieces.map((delta) => ({ type: 'response.output_text.delta', delta })),
    { type: 'response.output_text.done', text: whole },
    { type: 'response.output_item.done', item: message },
    { type: 'response.completed', response: { output: [message] } },
  ],
  Anthropic: [
    { type: 'message_start', message: { role: 'assistant', content: [] } },
    { type: 'content_block_delta', delta: { type: 'thinking_delta', thinking: 'Let me see' } },
    { type: 'content_block_delta', delta: { type: 'input_json_delta', partial_json: '{"a": "b c"}' } },
    ...pieces.map((text) => ({ type: 'content_block_delta', delta: { type: 'text_delta', text } })),
    { type: 'message_delta', delta: { stop_reason: 'end_turn' } },
  ],
  Gemini: pieces.map((text) => ({ candidates: [{ content: { role: 'model', parts: [{ text }] } }] })),
  'the AI SDK': [
    { type: 'reasoning-delta', delta: 'Let me see' },
    { type: 'tool-output-available', output: 'a b' },
    ...pieces.map((delta) => ({ type: 'text-delta', id: 't', delta })),
    { type: 'finish', finishReason: 'stop' },
  ],
  Ollama: [
    ...pieces.map((content) => ({ model: 'm', message: { role: 'assistant', content }, done: false })),
    { model: 'm', message: { role: 'assistant', content: '' }, done: true, eval_count: 5 },
  ],
  'pieces after a status': [{ type: 'status', text: 'Working on it' }, ...pieces.map((text) => ({ text }))],
  snapshots: snapshots.map((answer) => ({ answer })),
  'a last event with all of it': [...pieces, whole].map((text) => ({ text })),
  'a named last event': [...pieces.map((token) => ({ token })), { type: 'final', answer: whole }],
};

describe.each(Object.entries(formats))('%s', (_, events) => {
  test('gives the whole answer once, as events, as lines and from a module', async () => {
    const answers = [read(sse([...events, '[DONE]'])), read(sse(events), ''), read(lines(events), '')];
    expect(answers).toMatchObject(Array(3).fill({ ending: 'answered', answer: whole }));
    expect(await drained(ReadableStream.from(events), 1000)).toBe(whole);
  });
});

test('plain pieces are joined, whatever they look like', () => {
  expect(read(`${sse(pieces)}event: done\ndata: ok\n\n`).answer).toBe(whole);
  expect(read(sse(['1', '1'])).answer).toBe('11');
  expect(read(sse(['See ', '[1]', ' and ', '"x"'])).answer).toBe('See [1] and "x"');
  expect(read(`f:{"messageId":"m"}\n${pieces.map((text) => `0:"${text}"\n`).join('')}`, '').answer).toBe(
    whole,
  );
});

test('deltas are never taken for snapshots or repeats', () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom('a', 'aa', 'aaaa', ' ', '\n', '1'), { minLength: 1 }), (said) => {
      expect(read(sse(said.map((delta) => ({ delta })))).answer).toBe(said.join(''));
    }),
  );
});

test('what was streamed stays in the answer when the last event says something else', () => {
  const events = [...pieces.map((delta) => ({ delta })), { type: 'final', answer: ' I cannot say.' }];
  expect(read(sse(events)).answer).toBe(`${whole} I cannot say.`);
});

test('a pointer is followed into each event, or else into the streamed text', () => {
  const events = [{ level: 'info', say: 'starting' }, ...pieces.map((say) => ({ say })), { p: 0.5 }];
  const pointers = { answer: '/say', confidence: '/p' };
  expect(read(`a log\n${lines(events)}`, '', pointers)).toMatchObject({ answer: whole, confidence: 0.5 });
  expect(read(sse([{ delta: '{"say":' }, { delta: '"hi"}' }]), SSE, pointers).answer).toBe('hi');
  expect(read(sse(formats.Gemini), SSE, pointers)).toMatchObject({ ending: 'failed', answer: whole });
});

test('text in an unknown place gives a message, and an error in the stream is a failure', () => {
  const unknown = pieces.map((say) => ({ say }));
  for (const events of [
    unknown,
    [{ text: 'Hello' }, ...unknown],
    [{ delta: 'Hi' }, { type: 'done', say: whole }],
  ])
    expect(read(sse(events))).toMatchObject({
      ending: 'errored',
      reason: expect.stringContaining('answer: /say'),
    });
  expect(read(sse([{ delta: whole }, { type: 'error', errorText: 'overloaded' }]))).toMatchObject({
    ending: 'failed',
    reason: 'sent an error: overloaded',
    answer: whole,
  });
});

test('output that is no stream is the answer as it stands', () => {
  const records = lines([1, 2].map((id) => ({ id, text: 'a row', token: 'x' })));
  for (const output of [records, 'data: 5 rows\n', 'Send this:\n{"token":"abc"}\n', '{"text":"hi"}'])
    expect(read(output, '').answer).toBe(output);
  expect(read(sse([{ percent: 50 }, { total: 3 }])).answer).toBe('{"total":3}');
  expect(read(sse([{ status: 'busy' }, { status: 'refunded' }])).answer).toBe('{"status":"refunded"}');
  expect(read(sse([{ type: 'start' }, { type: 'finish' }])).answer).toBe('');
});

test("a module's stream may be a generator, a Response or its answer, and one with no end is cut", async () => {
  async function* each(items) {
    yield* items;
  }
  function* endless() {
    for (;;) yield 'more';
  }
  const bytes = [...Buffer.from('café')].map((byte) => Uint8Array.of(byte));
  expect(await drained(each(pieces), 1000)).toBe(whole);
  expect(await drained(each(snapshots), 1000)).toBe(whole);
  expect(await drained(each(bytes), 1000)).toBe('café');
  expect(await drained(new Response(sse(formats.Anthropic)), 1000)).toBe(whole);
  expect(await drained({ answer: each(pieces), confidence: 1 }, 1000)).toEqual({
    answer: whole,
    confidence: 1,
  });
  expect(await drained({ answer: { total: 3 } }, 1000)).toEqual({ answer: { total: 3 } });
  expect((await drained(endless(), 1000)).length).toBeGreaterThan(1000);
});

test.each([
  [['false', 'No', '', 0, null, []], false],
  [[true, 'true', 1, 'the shop is down', ['timeout']], true],
])('reads a gaveUp of %j as %s', (flags, gaveUp) => {
  for (const failed of flags)
    expect(
      read(JSON.stringify({ r: 'Hi', failed }), 'application/json', { answer: '/r', gaveUp: '/failed' }),
    ).toMatchObject({ gaveUp });
});
