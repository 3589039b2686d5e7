import { hash } from 'node:crypto';
import { asText, type Json, type JsonObject } from '../core/json.ts';
import type { Message } from '../core/model.ts';
import { version } from '../core/package.ts';
import type { Run, RunHeader } from '../core/run.ts';
import type { Step } from '../core/step.ts';
import type { Trial } from '../core/trial.ts';
import type { Usage } from '../core/usage.ts';
import { ownKeys } from '../ingest/importers/otel/own-trace.ts';

export interface OtlpOptions {
  /** A request of its own for each trial, one a line, in place of one request for all. */
  lines?: boolean;
}

/**
 * Runs as OTLP JSON, a piece at a time. Each trial is one trace.
 *
 * @example
 * await pipeline(exportOtlp([await openRun()]), createWriteStream('traces.json'));
 */
export async function* exportOtlp(
  runs: readonly Run[],
  { lines = false }: OtlpOptions = {},
): AsyncGenerator<string> {
  const [open, close] = ['{"resourceSpans":[', ']}\n'];
  let separator = '';
  if (!lines) yield open;
  for (const run of runs) {
    const resource = { attributes: keyValues({ 'service.name': run.header.name }) };
    let first = true;
    for await (const { trial, steps } of withSteps(run)) {
      const spans = spansOf(run.header, trial, steps, first);
      const text = JSON.stringify({
        resource,
        scopeSpans: [{ scope: { name: 'seatrial', version }, spans }],
      });
      yield lines ? open + text + close : separator + text;
      [separator, first] = [',', false];
    }
  }
  if (!lines) yield close;
}

async function* withSteps(run: Run): AsyncGenerator<{ trial: Trial; steps: Step[] }> {
  if (run.inOnePass) yield* run.inOnePass();
  else for (const trial of run.trials) yield { trial, steps: await run.steps(trial) };
}

type Attributes = Record<string, string | number | null | undefined>;

/** OTLP's numbers for the kinds of span, and for a status. */
const [INTERNAL, CLIENT, ERROR] = [1, 3, 2];

/** One trial as a trace in OTLP's JSON, by the GenAI conventions: an agent's span with one below it for each step. */
function spansOf(header: RunHeader, trial: Trial, steps: readonly Step[], withHeader: boolean): JsonObject[] {
  const { id, design, notes, createdAt } = header;
  const traceId = hash('sha256', `${id} ${trial.id}`).slice(0, 32);
  const spanId = (index: number): string => hash('sha256', `${traceId} ${index}`).slice(0, 16);
  const zero = BigInt(Date.parse(trial.startedAt ?? '') || Date.parse(createdAt)) * 1_000_000n;
  const at = (ms: number): string => String(zero + BigInt(Math.round(ms * 1e6)));

  let latestMs = 0;
  const below = steps.map((step) => {
    const startMs = step.startMs ?? latestMs;
    const endMs = step.endMs ?? startMs;
    latestMs = Math.max(latestMs, endMs);
    const { name, attributes } = described(step);
    const status = step.delivered?.status ?? 0;
    const message =
      step.error ?? (status >= 400 ? `status ${status}` : step.request && !step.delivered && 'no reply');
    // The prompt is most of a step, and the conventions already carry it.
    const prompt = step.prompt && { ...step.prompt, messages: [], tools: [] };
    return {
      ...{ traceId, spanId: spanId(step.index), parentSpanId: spanId(0), name },
      kind: step.kind === 'model' ? CLIENT : INTERNAL,
      startTimeUnixNano: at(startMs),
      endTimeUnixNano: at(endMs),
      attributes: keyValues({
        ...attributes,
        'seatrial.fault': step.fault,
        [ownKeys.step]: JSON.stringify({ ...step, prompt }),
      }),
      ...(message && { status: { code: ERROR, message } }),
    };
  });

  const end = at(Math.max(trial.resources.durationMs ?? 0, latestMs));
  const verdict = {
    'gen_ai.evaluation.name': 'seatrial',
    'gen_ai.evaluation.score.label': trial.outcome === 'passed' ? 'pass' : 'fail',
    'gen_ai.evaluation.explanation': trial.reason,
  };
  const root = {
    ...{ traceId, spanId: spanId(0), name: `invoke_agent ${trial.agent}`, kind: INTERNAL },
    startTimeUnixNano: at(0),
    endTimeUnixNano: end,
    attributes: keyValues({
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.agent.name': trial.agent,
      'gen_ai.input.messages': messagesText([{ role: 'user', content: trial.input }]),
      'gen_ai.output.messages':
        trial.answer && messagesText([{ role: 'assistant', content: trial.answer }], 'stop'),
      ...tokens(trial.usage),
      'seatrial.task': trial.task,
      'seatrial.outcome': trial.outcome,
      'seatrial.cell': `ε ${trial.epsilon}, λ ${trial.lambda}, ${trial.condition}`,
      [ownKeys.trial]: JSON.stringify(trial),
      [ownKeys.run]: withHeader ? JSON.stringify({ id, design, notes }) : undefined,
    }),
    events:
      trial.outcome === 'errored'
        ? []
        : [{ timeUnixNano: end, name: 'gen_ai.evaluation.result', attributes: keyValues(verdict) }],
  };
  return [root, ...below];
}

function described({ kind, name, prompt, completion, toolCall, ...step }: Step): {
  name: string;
  attributes: Attributes;
} {
  if (kind === 'tool') {
    const attributes = {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': name,
      'gen_ai.tool.call.id': toolCall?.id,
      'gen_ai.tool.call.arguments': step.arguments === null ? null : asText(step.arguments),
      'gen_ai.tool.call.result': step.result ?? (step.delivered?.encoding ? null : step.delivered?.body),
    };
    return { name: `execute_tool ${name}`, attributes };
  }
  if (kind !== 'model') return { name, attributes: {} };
  const reply = completion && {
    role: 'assistant' as const,
    content: completion.text,
    toolCalls: completion.toolCalls,
  };
  const attributes = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.request.model': prompt?.model,
    'gen_ai.response.model': completion?.model,
    'gen_ai.input.messages': prompt && messagesText(prompt.messages),
    'gen_ai.tool.definitions':
      prompt && JSON.stringify(prompt.tools.map((tool) => ({ type: 'function', ...tool }))),
    'gen_ai.output.messages':
      reply && messagesText([reply], reply.toolCalls.length > 0 ? 'tool_call' : 'stop'),
    ...(completion && tokens(completion.usage)),
  };
  return { name: `chat ${prompt?.model ?? ''}`.trim(), attributes };
}

function messagesText(messages: readonly Message[], finish_reason?: string): string {
  const partsOf = ({ role, content, toolCallId, toolCalls = [] }: Message): Json[] =>
    role === 'tool'
      ? [{ type: 'tool_call_response', id: toolCallId ?? null, response: content }]
      : [
          ...(content ? [{ type: 'text', content }] : []),
          ...toolCalls.map((call) => ({ type: 'tool_call', ...call })),
        ];
  return JSON.stringify(
    messages.map((message) => ({ role: message.role, parts: partsOf(message), finish_reason })),
  );
}

/** Our buckets are disjoint, and the conventions' totals include their parts. */
function tokens(usage: Usage): Attributes {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, reasoningTokens } = usage;
  return {
    'gen_ai.usage.input_tokens':
      inputTokens === null ? null : inputTokens + (cacheReadTokens ?? 0) + (cacheWriteTokens ?? 0),
    'gen_ai.usage.output_tokens': outputTokens === null ? null : outputTokens + (reasoningTokens ?? 0),
    'gen_ai.usage.cache_read.input_tokens': cacheReadTokens,
    'gen_ai.usage.cache_creation.input_tokens': cacheWriteTokens,
    'gen_ai.usage.reasoning.output_tokens': reasoningTokens,
  };
}

/** A lone surrogate is legal in JSON, and refused by readers that want UTF-8. */
function keyValues(attributes: Attributes): JsonObject[] {
  return Object.entries(attributes).flatMap(([key, value]): JsonObject[] => {
    if (value === null || value === undefined) return [];
    if (typeof value === 'string') return [{ key, value: { stringValue: Buffer.from(value).toString() } }];
    return [{ key, value: Number.isInteger(value) ? { intValue: String(value) } : { doubleValue: value } }];
  });
}
