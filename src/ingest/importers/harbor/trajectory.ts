import { z } from 'zod';
import { sum } from '../../../analysis/measure/arithmetic.ts';
import type { Json } from '../../../core/json.ts';
import type { Usage } from '../../../core/trial.ts';
import { parsedArguments, type Turn, textIn } from '../conversation.ts';
import { usageFrom } from '../quantities.ts';
import { anyJson, extra, extraNumber, extraText } from '../shape.ts';

// The Agent Trajectory Interchange Format: harbor/models/trajectories/ in Harbor.

const referenceSchema = z.object({ trajectory_id: extraText, trajectory_path: extraText });

const stepSchema = z.object({
  source: z.enum(['system', 'user', 'agent']),
  timestamp: extraText,
  message: anyJson,
  tool_calls: z
    .array(z.object({ tool_call_id: extraText, function_name: z.string(), arguments: anyJson }))
    .nullish(),
  observation: extra(
    z.object({
      results: z.array(
        z.object({
          source_call_id: extraText,
          content: anyJson,
          subagent_trajectory_ref: extra(z.array(referenceSchema)),
        }),
      ),
    }),
  ),
  metrics: extra(
    z.object({
      prompt_tokens: extraNumber,
      completion_tokens: extraNumber,
      cached_tokens: extraNumber,
      cost_usd: extraNumber,
    }),
  ),
  /** Context that a continuation starts from. It happened before, and not again. */
  is_copied_context: extra(z.boolean()),
});

export const trajectorySchema = z.object({
  agent: extra(z.object({ name: extraText, model_name: extraText })),
  steps: z.array(stepSchema),
  final_metrics: extra(z.record(z.string(), extraNumber)),
  continued_trajectory_ref: extraText,
  subagent_trajectories: extra(z.array(z.custom<Json>())),
});

export type Trajectory = z.infer<typeof trajectorySchema>;
export type AtifStep = z.infer<typeof stepSchema>;

/** What happened in a trajectory and its continuations, each step once. */
export function ownSteps(parts: readonly Trajectory[]): AtifStep[] {
  return parts.flatMap(({ steps }, at) => steps.filter((step) => at === 0 || !step.is_copied_context));
}

export function turnsIn({ source, message, tool_calls, observation, metrics }: AtifStep): Turn[] {
  const text = textIn(message);
  if (source !== 'agent') return source === 'user' ? [{ role: 'user', text }] : [];
  const toolCalls = (tool_calls ?? []).map((call) => ({
    id: call.tool_call_id ?? '',
    name: call.function_name,
    arguments: parsedArguments(call.arguments),
  }));
  const counts = {
    input: metrics?.prompt_tokens,
    output: metrics?.completion_tokens,
    cacheRead: metrics?.cached_tokens,
  };
  // With no call to answer, what the agent observed reached it as a user's message.
  const role = toolCalls.length > 0 ? 'tool' : 'user';
  return [
    { role: 'assistant', text, toolCalls, usage: usageFrom(counts, metrics?.cost_usd) },
    ...(observation?.results ?? []).map(({ source_call_id, content }): Turn => {
      return role === 'tool'
        ? { role, text: textIn(content), callId: source_call_id }
        : { role, text: textIn(content) };
    }),
  ];
}

/** A continuation's totals take in the earlier parts and any subagents, unless they are too small to. */
export function usageOf(parts: readonly Trajectory[]): Usage {
  const total = (key: keyof NonNullable<AtifStep['metrics']>): number => {
    const bySteps = sum(ownSteps(parts).map(({ metrics }) => metrics?.[key] ?? 0));
    const stated = parts.map(({ final_metrics }) => final_metrics?.[`total_${key}`] ?? 0);
    const last = stated.at(-1) ?? 0;
    return last >= Math.max(bySteps, ...stated) ? last : Math.max(bySteps, sum(stated));
  };
  return usageFrom(
    { input: total('prompt_tokens'), output: total('completion_tokens'), cacheRead: total('cached_tokens') },
    total('cost_usd'),
  );
}
