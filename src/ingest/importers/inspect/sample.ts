import { z } from 'zod';
import { type Json, mapStrings } from '../../../core/json.ts';
import type { Step } from '../../../core/step.ts';
import type { Usage } from '../../../core/trial.ts';
import { totalUsage } from '../../../core/usage.ts';
import { stepsOfTurns, type Turn, textIn } from '../conversation.ts';
import type { Result } from '../importer.ts';
import { isoTime, msFrom, usageFrom } from '../quantities.ts';
import { anId, anyJson, extra, extraNumber, extraText } from '../shape.ts';
import { hostedStep, numbered } from '../steps.ts';
import { hostedCallsIn, withEventCalls } from './events.ts';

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
