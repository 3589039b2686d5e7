import { z } from 'zod';
import { atPointer, isObject, type Json, type JsonObject, mapStrings } from '../../../core/json.ts';
import type { HostedCall } from '../../../core/model.ts';
import type { Step } from '../../../core/step.ts';
import { totalUsage, type Usage } from '../../../core/usage.ts';
import { anId, anyJson, extra, extraNumber, extraText, isoTime, msFrom, usageFrom } from '../fields.ts';
import type { Result } from '../importer.ts';
import { objectsIn, textOf } from '../otel/span.ts';
import {
  hostedStep,
  numbered,
  parsedArguments,
  type StepDraft,
  stepsOfTurns,
  type Turn,
  textIn,
} from '../steps.ts';

// `EvalSample` in src/inspect_ai/log/_log.py. The R package vitals writes it too, with [] for an empty object.

const usageSchema = z.object({
  input_tokens: extraNumber,
  output_tokens: extraNumber,
  total_tokens: extraNumber,
  input_tokens_cache_read: extraNumber,
  input_tokens_cache_write: extraNumber,
  reasoning_tokens: extraNumber,
  total_cost: extraNumber,
  prompt_tokens: extraNumber,
  completion_tokens: extraNumber,
});

const errorSchema = extra(z.object({ message: z.string(), traceback: extraText }));

const messageSchema = z.object({
  role: z.string(),
  content: anyJson,
  tool_calls: extra(z.array(z.object({ id: extraText, function: z.string(), arguments: anyJson }))),
  tool_call_id: extraText,
  error: errorSchema,
});

export const sampleSchema = z.object({
  id: anId,
  epoch: z.int().min(1).default(1),
  uuid: extraText,
  input: extraText,
  messages: extra(z.array(messageSchema)),
  events: anyJson,
  error: errorSchema,
  limit: extra(z.object({ type: z.string() })),
  invalidation: anyJson,
  model_usage: extra(z.record(z.string(), usageSchema)),
  started_at: extraText,
  /** In seconds. */
  total_time: extraNumber,
  attachments: extra(z.record(z.string(), z.string())),
});

type Sample = z.infer<typeof sampleSchema>;

export function resultOf(sample: Sample, model: string | undefined, isScored: boolean): Omit<Result, 'file'> {
  const { id, epoch, uuid, input, error, limit, invalidation } = sample;
  const broke = invalidation ? 'The sample was marked invalid.' : isScored ? undefined : error?.message;
  return {
    task: id,
    repeat: epoch,
    uid: uuid && `${uuid} ${epoch}`,
    input,
    outcome: broke === undefined ? undefined : 'errored',
    reason: broke,
    severity: limit || error ? 'bounded' : null,
    stderr: error?.traceback,
    startedAt: isoTime(sample.started_at),
    resources: { durationMs: msFrom(sample.total_time) },
    usage: usageOf(sample, model),
    steps: stepsOf(sample),
  };
}

function stepsOf({ messages = [], events, attachments = {} }: Sample): Step[] {
  const resolved = (value: Json | undefined): Json =>
    mapStrings(
      value ?? null,
      (text) => (text.startsWith('attachment://') && attachments[text.slice(13)]) || text,
    );
  const turns = messages.flatMap(({ role, content, tool_calls = [], tool_call_id, error }): Turn[] => {
    const text = textIn(resolved(content));
    if (role === 'user') return [{ role, text }];
    if (role === 'tool')
      return [{ role, text: error?.message ?? text, callId: tool_call_id, failed: Boolean(error) }];
    const toolCalls = tool_calls.map((call) => ({
      id: call.id ?? '',
      name: call.function,
      arguments: resolved(call.arguments),
    }));
    const steps = hostedCallsIn(resolved(content)).map(hostedStep);
    return role === 'assistant'
      ? [
          { role: 'steps', steps },
          { role, text, toolCalls },
        ]
      : [];
  });
  return numbered(withEventCalls(stepsOfTurns(turns), events, resolved));
}

/** Only the model under test, where the log names it: a grader's tokens are not the agent's. */
function usageOf({ model_usage: byModel = {} }: Sample, model: string | undefined): Usage {
  const own = Object.entries(byModel).filter(([name]) => name === model);
  return totalUsage((own.length > 0 ? own : Object.entries(byModel)).map(([, usage]) => bucketsOf(usage)));
}

/** Whether input includes the cached, and output the reasoning, has varied by version and provider. The total tells. */
function bucketsOf(usage: z.infer<typeof usageSchema>): Usage {
  const {
    input_tokens_cache_read: cacheRead = 0,
    input_tokens_cache_write: cacheWrite = 0,
    reasoning_tokens: reasoning = 0,
  } = usage;
  const input = usage.input_tokens ?? usage.prompt_tokens ?? 0;
  const output = usage.output_tokens ?? usage.completion_tokens ?? 0;
  const cached = cacheRead + cacheWrite;
  const beyond = (usage.total_tokens ?? 0) - input - output;
  const cachedApart = beyond >= cached || cached > input ? cached : 0;
  const reasoningApart = beyond - cachedApart >= reasoning || reasoning > output ? reasoning : 0;
  return usageFrom(
    { input: input + cachedApart, output: output + reasoningApart, cacheRead, cacheWrite, reasoning },
    usage.total_cost,
  );
}

// A sample's messages are only what its top agent kept. Its events also have the calls of sub-agents and bridged
// agents, and those that were trimmed from the messages: src/inspect_ai/event/.

/** The steps of the messages, with each tool call that only the events have, after the call that came before it. */
function withEventCalls(
  steps: readonly StepDraft[],
  events: Json | undefined,
  resolved: (value: Json | undefined) => Json,
): StepDraft[] {
  const keyOf = ({ name, arguments: given }: StepDraft): string => JSON.stringify([name, given]);
  const unmatched = new Map<string, StepDraft[]>();
  for (const step of steps.filter(({ kind }) => kind === 'tool'))
    unmatched.set(keyOf(step), [...(unmatched.get(keyOf(step)) ?? []), step]);
  const after = new Map<StepDraft | undefined, StepDraft[]>();
  let latest = steps.find(({ kind }) => kind === 'user');
  for (const call of callsIn(solversEvents(events), resolved)) {
    const known = unmatched.get(keyOf(call))?.shift();
    if (known) latest = known;
    else after.set(latest, [...(after.get(latest) ?? []), call]);
  }
  return [...(after.get(undefined) ?? []), ...steps.flatMap((step) => [step, ...(after.get(step) ?? [])])];
}

/** Older logs keep a tool's events inside its own, and mark a scorer's by `step` events around them. */
function solversEvents(events: Json | undefined): JsonObject[] {
  const scoring = new Set<Json | undefined>();
  let inScorer = false;
  return objectsIn(events).flatMap((event) => {
    const isScorer = event.type === 'scorer' || event.type === 'scorers';
    if (event.event === 'span_begin' && (isScorer || scoring.has(event.parent_id))) scoring.add(event.id);
    if (event.event === 'step' && isScorer) inScorer = event.action === 'begin';
    const isGraders = inScorer || scoring.has(event.span_id) || event.role === 'grader';
    return isGraders ? [] : [event, ...solversEvents(event.events)];
  });
}

/** A model's event has the calls that it asked for, and a tool's event shows that one of them ran. */
function callsIn(events: readonly JsonObject[], resolved: (value: Json | undefined) => Json): StepDraft[] {
  const calls: StepDraft[] = [];
  const open = new Map<string, StepDraft[]>();
  const keyOf = (call: JsonObject): string => JSON.stringify([call.id, call.function]);
  const stepOf = (call: JsonObject): StepDraft => ({
    kind: 'tool',
    name: textOf(call, 'function') ?? 'unknown',
    arguments: resolved(call.arguments),
    reached: null,
  });
  for (const event of events) {
    if (event.event === 'model') {
      const message = atPointer(event, '/output/choices/0/message');
      calls.push(...hostedCallsIn(resolved(atPointer(message, '/content'))).map(hostedStep));
      for (const call of objectsIn(atPointer(message, '/tool_calls'))) {
        const step = stepOf(call);
        calls.push(step);
        open.set(keyOf(call), [...(open.get(keyOf(call)) ?? []), step]);
      }
    } else if (event.event === 'tool') {
      const asked = open.get(keyOf(event))?.shift();
      const step = asked ?? stepOf(event);
      if (!asked) calls.push(step);
      step.reached = true;
      if (isObject(event.error)) step.error = textIn(resolved(event.error.message));
      else step.result = textIn(resolved(event.result));
    }
  }
  return calls;
}

/** `ContentToolUse`. For OpenAI's web search, its name is only the action. */
function hostedCallsIn(content: Json | undefined): HostedCall[] {
  return objectsIn(Array.isArray(content) ? content : [])
    .filter(({ type }) => type === 'tool_use')
    .map((part) => {
      const name = textOf(part, 'name', 'tool_type') ?? 'unknown';
      return {
        id: textOf(part, 'id') ?? '',
        name: part.tool_type === 'web_search' && !name.startsWith('web_') ? 'web_search' : name,
        arguments: parsedArguments(part.arguments),
        result: textOf(part, 'error', 'result'),
      };
    });
}
