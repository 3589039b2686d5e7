import { join } from 'node:path';
import { context, trace } from '@opentelemetry/api';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { generateText, jsonSchema, stepCountIs } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { expect, onTestFinished, test } from 'vitest';
import { collecting, conversation, post, refunds } from '../src/commands/production/collect.fixture.ts';
import { agent, chat, request, tool } from '../src/ingest/importers/otel/spans.fixture.ts';
import { readRun } from '../src/record/reader.ts';
import { project, until } from './project.fixture.ts';

function sdk(url, Exporter = ProtobufExporter, options = {}) {
  const exporter = new Exporter({ url: `${url}/v1/traces`, timeoutMillis: 60_000, ...options });
  const provider = new BasicTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] });
  onTestFinished(() => provider.shutdown());
  const tracer = provider.getTracer('test');
  function converse() {
    const root = tracer.startSpan('invoke_agent', { attributes: agent('Refund €40', 'Refunded') });
    for (const attributes of [{ ...chat(120, 0), 'gen_ai.usage.cost': 0.25 }, tool('refund', { amount: 40 })])
      tracer.startSpan('step', { attributes }, trace.setSpan(context.active(), root)).end();
    root.end();
    return root.spanContext().traceId;
  }
  return { tracer, converse, flush: () => provider.forceFlush() };
}

test.each([
  ['protobuf', 'none', ProtobufExporter],
  ['protobuf', 'gzip', ProtobufExporter],
  ['JSON', 'none', JsonExporter],
  ['JSON', 'gzip', JsonExporter],
])('the stock SDK exports %s with compression %s', async (_, compression, Exporter) => {
  const { url, finish } = await collecting({ token: 'let-me-in-please' });
  const { converse, flush } = sdk(url, Exporter, {
    compression,
    headers: { authorization: 'Bearer let-me-in-please' },
  });
  const id = converse();
  await flush();
  const usage = { inputTokens: 120, outputTokens: 0, usd: 0.25 };
  expect(await finish()).toMatchObject([
    { id, outcome: 'passed', input: 'Refund €40', usage, resources: { steps: 2 } },
  ]);
});

test('an overloaded collector pushes back, and the SDK tries again', async () => {
  const { dir, write } = project({});
  // The check holds up scoring until the test lets it go.
  write('check.mjs', 'export default async () => { await globalThis.heldCheck; return true; };');
  let release = () => {};
  globalThis.heldCheck = new Promise((resolve) => (release = resolve));
  const spec = { ...refunds, expect: [{ module: join(dir, 'check.mjs') }] };
  const { url, send, finish } = await collecting({
    spec,
    maxPending: 1,
    onWarning: (warning) => warning.includes('503') && release(),
  });
  await send(conversation(1));
  const { converse, flush } = sdk(url);
  converse();
  await flush();
  expect(await finish()).toMatchObject([{ outcome: 'passed' }, { outcome: 'passed' }]);
});

test("reads the telemetry of Vercel's AI SDK, on a scripted model", async () => {
  const { url, finish, out } = await collecting();
  const { tracer, flush } = sdk(url);
  const replies = [
    [{ type: 'tool-call', toolCallId: 'c1', toolName: 'refund', input: '{"amount":40}' }],
    [{ type: 'text', text: 'Refunded' }],
  ];
  const usage = { inputTokens: { total: 50, cacheRead: 10 }, outputTokens: { total: 5 } };
  const finishReason = () => ({ unified: replies.length > 0 ? 'tool-calls' : 'stop' });
  // With no context manager, the SDK cannot tell which span is open.
  let root = null;
  const startActiveSpan = (name, options, work) => {
    const span = tracer.startSpan(name, options, root ? trace.setSpan(context.active(), root) : undefined);
    root ??= span;
    return work(span);
  };
  await generateText({
    model: new MockLanguageModelV3({
      doGenerate: async () => ({
        content: replies.shift(),
        usage,
        finishReason: finishReason(),
        warnings: [],
      }),
    }),
    prompt: 'Refund me',
    tools: { refund: { inputSchema: jsonSchema({ type: 'object' }), execute: () => 'ok' } },
    stopWhen: stepCountIs(3),
    experimental_telemetry: { isEnabled: true, tracer: { startActiveSpan } },
  });
  await flush();
  const [trial] = await finish();
  expect(trial).toMatchObject({ outcome: 'passed', input: 'Refund me', actions: ['refund', 'respond'] });
  expect(trial.usage).toMatchObject({ inputTokens: 80, cacheReadTokens: 20, outputTokens: 10 });
  expect((await (await readRun(out)).steps(trial))[1]).toMatchObject({ arguments: { amount: 40 } });
});

test('what was acknowledged survives kill -9, and counts once', async () => {
  const { start, json, dir } = project({ 'seatrial.json': refunds });
  async function listening(...flags) {
    const started = start(['collect', '--port', '0', '--format', 'json', ...flags]);
    await until(() => started.output.stderr.includes('Listening') || started.child.exitCode !== null);
    return { ...started, url: /http:\S+/.exec(started.output.stderr)[0] };
  }
  const batch = (from) =>
    Array.from({ length: 100 }, (_, i) => conversation(from + i, i % 4 ? 'Refunded' : 'No')).flat();

  const first = await listening('--settle', '1ms');
  expect((await post(first.url, batch(1))).status).toBe(200);
  await until(async () => (await readRun(join(dir, '.seatrial/production'))).trials.length > 0);
  expect((await post(first.url, batch(101))).status).toBe(200);
  first.child.kill('SIGKILL');
  await first.ended;

  const second = await listening();
  await post(second.url, batch(1));
  second.child.kill('SIGTERM');
  const { code, stdout } = await second.ended;
  expect([code, JSON.parse(stdout).traces]).toEqual([
    0,
    { passed: 150, failed: 50, errored: 0, unscored: 0 },
  ]);
  const { data } = await json(['report', 'production']);
  expect(data.agents[0].trials).toMatchObject({ planned: 200, passed: 150, failed: 50 });
});

test('nothing passes while a killed collector has left traces unscored', async () => {
  const spec = { ...refunds, agent: { command: 'echo Refunded' }, services: {}, sandbox: 'off' };
  const { start, json, cli } = project({
    'seatrial.json': { ...spec, tasks: [{ input: 'Refund' }], never: [{ answer: true, contains: 'wiped' }] },
    'good.json': request([1, 2, 3].flatMap((n) => conversation(n))),
  });
  await cli(['run', '--trials', '2', '--epsilon', '0', '--lambda', '0']);
  await cli(['collect', '--from', 'good.json']);
  const codes = async () => [(await cli(['production'])).code, (await cli(['gate', 'production'])).code];

  const { child, output, ended } = start(['collect', '--port', '0', '--settle', '1h']);
  await until(() => output.stderr.includes('Listening') || child.exitCode !== null);
  await post(/http:\S+/.exec(output.stderr)[0], conversation(4, 'Refunded, and wiped'));
  const live = await json(['production']);
  expect([live.code, live.data.notes.join()]).toEqual([0, expect.stringContaining('leave out 1 trace')]);

  child.kill('SIGKILL');
  await ended;
  expect(await codes()).toEqual([3, 3]);
  expect((await json(['report', 'production'])).data.unfinished).toEqual({
    remaining: 1,
    command: expect.stringMatching(/^seatrial collect --out /),
  });
  await cli(['collect', '--from', 'good.json']);
  expect(await codes()).toEqual([1, 1]);
});
