import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { readResults } from '../index.ts';
import {
  agent,
  chat,
  imported,
  pairs,
  request,
  saved,
  scratch,
  span,
  tool,
  traceId,
} from './spans.fixture.ts';

const attributes = [agent('Refund A17', 'Done'), chat(10, 2), tool('refund', { order: 'A17' })];
const spans = attributes.map((own, i) => span(i + 1, own));
const lines = (items) => items.map((item) => JSON.stringify(item)).join('\n');
const micros = (nanos) => Number(nanos.slice(0, -3));
const base64 = (hex) => Buffer.from(hex, 'hex').toString('base64');

const jaeger = spans.map((one, i) => ({
  traceID: one.traceId,
  spanID: one.spanId,
  operationName: one.name,
  references: one.parentSpanId ? [{ refType: 'CHILD_OF', spanID: one.parentSpanId }] : [],
  startTime: micros(one.startTimeUnixNano),
  duration: micros(one.endTimeUnixNano) - micros(one.startTimeUnixNano),
  tags: Object.entries(attributes[i]).map(([key, value]) => ({ key, value })),
}));
const python = spans.map((one, i) => ({
  name: one.name,
  context: { trace_id: `0x${one.traceId}`, span_id: `0x${one.spanId}` },
  parent_id: one.parentSpanId ? `0x${one.parentSpanId}` : null,
  start_time: new Date(micros(one.startTimeUnixNano) / 1000).toISOString(),
  end_time: new Date(micros(one.endTimeUnixNano) / 1000).toISOString(),
  attributes: attributes[i],
}));
const encoded = spans.map((one) => ({
  ...one,
  traceId: base64(one.traceId),
  spanId: base64(one.spanId),
  parentSpanId: base64(one.parentSpanId),
}));

test.each(
  Object.entries({
    OTLP: request(spans),
    'a request a line, backwards and with a retry': lines(
      [...spans, spans[1]].reverse().map((one) => request([one])),
    ),
    gzip: gzipSync(JSON.stringify(request(spans))),
    'Tempo with base64 ids': { batches: request(encoded).resourceSpans },
    "Tempo's second API": { trace: request(encoded) },
    Jaeger: { data: [{ traceID: traceId(1), spans: jaeger, processes: {} }] },
    "one of Jaeger's traces": { traceID: traceId(1), spans: jaeger },
    "Python's console exporter": python.map((one) => JSON.stringify(one, null, 4)).join('\n'),
    "Phoenix's list": { data: python },
    'a list of OTLP spans': spans,
  }),
)('reads %s', async (_, content) => {
  const { run, trial, steps } = await imported(content);
  expect(run.trials).toHaveLength(1);
  expect(trial).toMatchObject({
    ...{
      task: traceId(1),
      input: 'Refund A17',
      answer: 'Done',
      startedAt: '2026-05-04T09:01:00.100Z',
      unscored: true,
    },
    usage: { inputTokens: 10, outputTokens: 2, usd: null },
    resources: { durationMs: 2000, modelCalls: 1 },
  });
  expect(steps).toMatchObject([
    { kind: 'model', startMs: 100, endMs: 150 },
    { kind: 'tool', name: 'refund', arguments: { order: 'A17' } },
  ]);
});

test('joins a trace that is spread over files, and leaves out those with no agent', async () => {
  const dir = scratch();
  saved(request([spans[2], span(1, { 'http.method': 'GET' }, { trace: 2 })]), 'a.json', dir);
  saved(request(spans.slice(0, 2)), 'b.json', dir);
  const { trials, header } = await readResults([dir]);
  expect(trials).toMatchObject([{ resources: { steps: 2 } }]);
  expect(header.notes).toEqual(['Left out 1 trace with no agent, model or tool.']);
});

describe('content', () => {
  const asked = [{ id: 'c1', type: 'function', function: { name: 'refund', arguments: '{"order":"A17"}' } }];
  const expected = [
    { kind: 'model', prompt: { messages: [{ role: 'user', content: 'Refund A17' }] } },
    { kind: 'tool', name: 'refund', arguments: { order: 'A17' }, reached: null },
  ];
  const events = [
    ['gen_ai.user.message', { content: 'Refund A17' }],
    ['gen_ai.choice', { message: { tool_calls: asked } }],
  ];

  test('in span events, by the old conventions', async () => {
    const old = {
      'gen_ai.request.model': 'm',
      'gen_ai.usage.prompt_tokens': 7,
      'gen_ai.usage.completion_tokens': 3,
    };
    const { trial, steps } = await imported(request([span(1, old, { events })]));
    expect(steps).toMatchObject(expected);
    expect(trial.usage).toMatchObject({ inputTokens: 7, outputTokens: 3 });
  });

  test('in log records', async () => {
    const model = span(1, chat(1, 1));
    const logRecords = events.map(([eventName, body]) => ({
      ...{ traceId: model.traceId, spanId: model.spanId, eventName },
      body: { kvlistValue: { values: pairs(body) } },
    }));
    const { steps } = await imported(
      lines([{ resourceLogs: [{ scopeLogs: [{ logRecords }] }] }, request([model])]),
    );
    expect(steps).toMatchObject(expected);
  });

  test("a tool span takes its model's arguments, and is not counted twice", async () => {
    const { steps } = await imported(
      request([
        span(2, chat(1, 1), { events }),
        span(3, tool('refund')),
        span(4, tool('refund'), { parent: 3 }),
      ]),
    );
    expect(steps).toMatchObject([{ kind: 'model' }, { arguments: { order: 'A17' }, reached: true }]);
  });
});

describe('tokens', () => {
  const usageOf = async (...all) => (await imported(request(all))).trial.usage;
  const total = { ...chat(30, 5), ...agent() };

  test("an agent's total is not added to its calls", async () => {
    expect(await usageOf(span(1, total), span(2, chat(10, 2)), span(3, chat(20, 3)))).toMatchObject({
      inputTokens: 30,
    });
  });

  test('a call with no figure makes the total unknown, unless its agent gives one', async () => {
    const calls = [span(2, chat(10, 2)), span(3, { 'gen_ai.operation.name': 'chat' })];
    expect(await usageOf(span(1, agent()), ...calls)).toMatchObject({ inputTokens: null });
    expect(await usageOf(span(1, total), ...calls)).toMatchObject({ inputTokens: 30 });
  });

  test('a model called by a tool that a model span holds is a call of its own', async () => {
    const nested = [
      span(2, chat(10, 2)),
      span(3, tool('ask'), { parent: 2 }),
      span(4, chat(20, 3), { parent: 3 }),
    ];
    expect(await usageOf(...nested)).toMatchObject({ inputTokens: 30, outputTokens: 5 });
  });

  test("cached and reasoning tokens are taken out of the totals, and a judge's are not the agent's", async () => {
    const parts = { 'gen_ai.usage.cache_read.input_tokens': 60, 'gen_ai.usage.reasoning.output_tokens': 15 };
    const judge = [span(3, { 'openinference.span.kind': 'EVALUATOR' }), span(4, chat(900, 9), { parent: 3 })];
    expect(await usageOf(span(2, { ...chat(100, 20), ...parts }), ...judge)).toEqual({
      ...{
        inputTokens: 40,
        cacheReadTokens: 60,
        cacheWriteTokens: 0,
        outputTokens: 5,
        reasoningTokens: 15,
        usd: null,
      },
    });
  });
});

describe('outcomes', () => {
  const judged = (trace, name, label, value) => {
    const score = {
      ...(label && { 'gen_ai.evaluation.score.label': label }),
      'gen_ai.evaluation.score.value': value,
    };
    const events = [['gen_ai.evaluation.result', { 'gen_ai.evaluation.name': name, ...score }]];
    return span(1, { ...agent('q', 'a'), 'seatrial.task': 'refund' }, { trace, events });
  };
  const outcomes = async (all, options) =>
    (await imported(request(all), options)).run.trials.map(({ outcome, unscored }) =>
      unscored ? 'unscored' : outcome,
    );

  test('labels decide, and traces that name a task are its repeats', async () => {
    const { run } = await imported(
      request([judged(1, 'right', 'pass', 1), judged(2, 'right', 'incorrect', 0)]),
    );
    expect(run.trials).toMatchObject([
      { task: 'refund', repeat: 1, outcome: 'passed' },
      { task: 'refund', repeat: 2, outcome: 'failed' },
    ]);
  });

  test('a bare score decides only when asked to', async () => {
    const all = [judged(1, 'stars', '', 1), judged(2, 'stars', '', 5)];
    expect(await outcomes(all)).toEqual(['unscored', 'unscored']);
    expect(await outcomes(all, { threshold: 4 })).toEqual(['failed', 'passed']);
    await expect(outcomes(all, { scorer: 'star' })).rejects.toThrow('Did you mean "stars"?');
  });

  test('an error is no outcome', async () => {
    const { trial } = await imported(
      request([span(1, agent('q'), { status: { code: 2, message: 'boom' } })]),
    );
    expect(trial).toMatchObject({ unscored: true, reason: expect.stringContaining('boom') });
  });
});

test.each([
  [JSON.stringify(request(spans)).slice(0, -200), 'cut short'],
  [request([{ ...spans[0], traceId: '' }]), 'span 1 lacks a trace id'],
  [request([span(1, { 'http.method': 'GET' })]), 'no span of an agent'],
])('refuses a bad file: %#', async (content, message) => {
  await expect(imported(content)).rejects.toThrow(message);
});

test('spans whose parents form a ring are still read', async () => {
  const { steps } = await imported(
    request([span(2, chat(1, 1), { parent: 3 }), span(3, tool('a'), { parent: 2 })]),
  );
  expect(steps).toHaveLength(2);
});
