import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import {
  convertToModelMessages,
  createUIMessageStream,
  pipeUIMessageStreamToResponse,
  validateUIMessages,
} from 'ai';
import { describe, expect, it, onTestFinished } from 'vitest';
import { WebClient } from './client.ts';

/** A conversation with an app that gives these replies in turn. A list is sent as events, and a function answers for itself. */
async function talk(options, inputs, replies, path = '/') {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ path: request.url, headers: request.headers, body: await json(request) });
    const reply = replies[requests.length - 1];
    if (typeof reply === 'function') return reply(response);
    if (!Array.isArray(reply)) return response.end(typeof reply === 'string' ? reply : JSON.stringify(reply));
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(
      reply
        .map(({ event, ...data }) => `${event ? `event: ${event}\n` : ''}data: ${JSON.stringify(data)}\n\n`)
        .join(''),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = new URL(`http://127.0.0.1:${server.address().port}${path}`);
  const client = new WebClient(options);
  const [messages, said] = [[], []];
  for (const input of inputs) {
    messages.push({ role: 'user', content: input });
    const scope = { values: {}, references: { input } };
    const result = await client.ask(url, { input, messages, conversing: true, scope });
    said.push(result.ending === 'answered' ? result.answer : `${result.ending}: ${result.reason}`);
    messages.push({ role: 'assistant', content: result.answer });
  }
  return { said, requests, bodies: requests.map(({ body }) => body) };
}

it.each(['vercel-ai', 'langgraph', 'ag-ui', 'a2a', 'openai-chat'])(
  '%s takes no other reply for an answer',
  async (preset) => {
    const replies = ['Sorry!', [], (response) => response.writeHead(500).end('down')];
    const { said } = await talk({ preset }, ['a', 'b', 'c'], replies);
    expect(said).toEqual([
      expect.stringMatching(/^failed: sent no/),
      expect.stringMatching(/^failed: sent no/),
      'failed: answered 500\ndown',
    ]);
  },
);

describe('vercel-ai', () => {
  const streamed = (write) => (response) =>
    pipeUIMessageStreamToResponse({
      response,
      stream: createUIMessageStream({
        execute: ({ writer }) => write(writer),
        onError: ({ message }) => message,
      }),
    });
  const say = (writer, text, type = 'text') => {
    writer.write({ type: `${type}-start`, id: '0' });
    for (const delta of text) writer.write({ type: `${type}-delta`, id: '0', delta });
    writer.write({ type: `${type}-end`, id: '0' });
  };

  it("sends back each reply with its tool calls, in a form that the SDK's own server side takes", async () => {
    const first = streamed((writer) => {
      say(writer, 'Hmm', 'reasoning');
      say(writer, 'Looking.');
      writer.write({ type: 'tool-input-available', toolCallId: 'a', toolName: 'find', input: { id: 1 } });
      writer.write({ type: 'tool-output-available', toolCallId: 'a', output: 'sent' });
      writer.write({ type: 'tool-input-available', toolCallId: 'b', toolName: 'inBrowser', input: {} });
      writer.write({ type: 'start-step' });
      say(writer, '11 left');
    });
    const { said, bodies } = await talk(
      { preset: 'vercel-ai', body: { model: 'm' } },
      ['one', 'two'],
      [first, streamed((writer) => say(writer, 'ok'))],
    );
    expect(said).toEqual(['Looking.\n\n11 left', 'ok']);
    expect(bodies[1]).toMatchObject({ id: bodies[0].id, model: 'm', trigger: 'submit-message' });
    expect(await convertToModelMessages(await validateUIMessages(bodies[1]))).toMatchObject([
      { role: 'user', content: [{ text: 'one' }] },
      {
        role: 'assistant',
        content: [{ type: 'reasoning' }, { text: 'Looking.' }, { toolName: 'find', input: { id: 1 } }],
      },
      { role: 'tool', content: [{ output: { value: 'sent' } }] },
      { role: 'assistant', content: [{ text: '11 left' }] },
      { role: 'user', content: [{ text: 'two' }] },
    ]);
  });

  it('fails on an error in the stream, and on a stream that stops short', async () => {
    const throwing = streamed(async (writer) => {
      say(writer, 'Refunded');
      throw new Error('overloaded');
    });
    const { said } = await talk(
      { preset: 'vercel-ai' },
      ['a', 'b'],
      [throwing, [{ type: 'text-delta', id: '0', delta: 'Refunded' }]],
    );
    expect(said).toEqual([
      'failed: sent an error: overloaded',
      expect.stringMatching(/^failed: ended its stream/),
    ]);
  });
});

describe('langgraph', () => {
  const [human, ai] = ['human', 'ai'].map((type) => (id, content) => ({ type, id, content }));

  it("keeps one thread, resumes an interrupt, and never takes an earlier turn's reply for this one's", async () => {
    const first = [
      human('1', 'a'),
      ai('2', [{ type: 'text', text: 'Looking.' }]),
      { type: 'tool', id: '3', content: 'raw' },
    ];
    const second = [...first, ai('4', 'Done.')];
    const { said, requests } = await talk(
      { preset: 'langgraph', body: { assistant_id: 'desk', input: { tier: 'gold' } } },
      ['a', 'yes', 'c', 'd'],
      [
        { messages: first, __interrupt__: [{ value: 'Sure?' }] },
        { messages: second },
        { messages: second },
        { __error__: { error: 'ValueError', message: 'bad' } },
      ],
    );
    expect(said).toEqual(['Looking.\n\nSure?', 'Done.', '', 'failed: sent an error: bad']);
    expect([...new Set(requests.map(({ path }) => path))]).toEqual([
      expect.stringMatching(/^\/threads\/[\da-f-]{36}\/runs\/wait$/),
    ]);
    expect(requests.slice(0, 3).map(({ body }) => body)).toMatchObject([
      { assistant_id: 'desk', input: { tier: 'gold', messages: [{ content: 'a' }] } },
      { input: null, command: { resume: 'yes' } },
      { input: { messages: [{ content: 'c' }] } },
    ]);
  });

  it('reads a stream of values, for a graph with a state of its own', async () => {
    const options = {
      preset: 'langgraph',
      body: { input: { topic: '${input}' } },
      output: { answer: '/joke' },
    };
    const values = { event: 'values', joke: 'Ha' };
    const { said, bodies } = await talk(
      options,
      ['cats', 'dogs'],
      [
        [{ event: 'values', topic: 'cats' }, values],
        [values, { event: 'error', message: 'bad' }],
      ],
      '/runs/stream',
    );
    expect([said, bodies[0].input]).toEqual([['Ha', 'failed: sent an error: bad'], { topic: 'cats' }]);
  });
});

describe('ag-ui', () => {
  const finished = { type: 'RUN_FINISHED' };

  it('sends back the messages and the state that a run left', async () => {
    const run = [
      { type: 'TOOL_CALL_START', toolCallId: 'c', toolCallName: 'find', parentMessageId: 'm' },
      { type: 'TOOL_CALL_ARGS', toolCallId: 'c', delta: '{}' },
      { type: 'TOOL_CALL_RESULT', messageId: 'r', toolCallId: 'c', content: 'sent' },
      { type: 'REASONING_MESSAGE_CONTENT', messageId: 't', delta: 'Hmm' },
      { type: 'TEXT_MESSAGE_CHUNK', messageId: 'n', delta: 'It is ' },
      { type: 'TEXT_MESSAGE_CHUNK', delta: 'sent.' },
      { type: 'STATE_DELTA', delta: [{ op: 'add', path: '/seen/-', value: 1 }] },
      { ...finished, outcome: { type: 'interrupt', interrupts: [{ id: 'i', message: 'Cancel it?' }] } },
    ];
    const { said, bodies } = await talk(
      { preset: 'ag-ui', body: { state: { seen: [] } } },
      ['a', 'true'],
      [run, [finished]],
    );
    expect(said).toEqual(['It is sent.\n\nCancel it?', '']);
    expect(bodies[1]).toMatchObject({
      threadId: bodies[0].threadId,
      state: { seen: [1] },
      resume: [{ interruptId: 'i', status: 'resolved', payload: true }],
      messages: [
        { role: 'user', content: 'a' },
        { role: 'assistant', toolCalls: [{ id: 'c', function: { name: 'find', arguments: '{}' } }] },
        { role: 'tool', toolCallId: 'c', content: 'sent' },
        { role: 'assistant', content: 'It is sent.' },
        { role: 'user', content: 'true' },
      ],
    });
  });

  it('fails on RUN_ERROR, and on a run that never finishes', async () => {
    const text = { type: 'TEXT_MESSAGE_CONTENT', messageId: 'm', delta: 'Refunded' };
    const { said } = await talk(
      { preset: 'ag-ui' },
      ['a', 'b'],
      [[text, { type: 'RUN_ERROR', message: 'bad' }], [text]],
    );
    expect(said).toEqual(['failed: sent an error: bad', 'failed: ended its stream with no RUN_FINISHED']);
  });
});

describe('a2a', () => {
  const task = (state, more = {}) => ({
    id: 't',
    contextId: 'c',
    status: { state, message: { parts: [{ text: 'Which?' }] } },
    ...more,
  });

  it('continues a task that asks for input, and waits for one that is working', async () => {
    const done = {
      id: 't',
      status: { state: 'TASK_STATE_COMPLETED' },
      artifacts: [{ artifactId: 'a', parts: [{ text: 'Done' }] }],
    };
    const { said, bodies } = await talk(
      { preset: 'a2a' },
      ['a', 'b', 'c'],
      [
        { result: { task: task('TASK_STATE_INPUT_REQUIRED') } },
        { result: { task: task('TASK_STATE_WORKING') } },
        { result: { ...done, contextId: 'c' } },
        { result: { task: task('TASK_STATE_FAILED') } },
      ],
    );
    expect(said).toEqual(['Which?', 'Done', 'failed: left its task as "failed": Which?']);
    expect(
      bodies.map(({ method, params: { message } }) => [method, message?.contextId, message?.taskId]),
    ).toEqual([
      ['SendMessage', undefined, undefined],
      ['SendMessage', 'c', 't'],
      ['GetTask', undefined, undefined],
      ['SendMessage', 'c', undefined],
    ]);
  });

  it('speaks version 0.3 to a server that does not know version 1', async () => {
    const { said, bodies } = await talk(
      { preset: 'a2a' },
      ['a', 'b'],
      [
        { error: { code: -32601 } },
        { result: { kind: 'message', parts: [{ kind: 'text', text: 'Hi' }] } },
        { error: { code: -32603, message: 'bad' } },
      ],
    );
    expect([said, bodies.map(({ method }) => method)]).toEqual([
      ['Hi', 'failed: sent an error: bad'],
      ['SendMessage', 'message/send', 'message/send'],
    ]);
  });
});

it("reads lines of JSON by a pointer, and never takes the user's own message for the answer", async () => {
  const lines = (...texts) =>
    [
      { role: 'user', content: 'Yes?' },
      ...texts.map((content) => ({ role: 'model', timestamp: 'noon', content })),
    ]
      .map((line) => JSON.stringify(line))
      .join('\n');
  const { said } = await talk(
    { preset: 'ndjson', output: { answer: '/content' } },
    ['a', 'b', 'c'],
    [lines('It', 'It is', 'It is'), lines('Yes', 'Yes'), lines()],
  );
  expect(said).toEqual(['It is', 'Yes', expect.stringMatching(/^failed/)]);
});
