import { z } from 'zod';
import { listed } from '../../core/text.ts';
import { totalUsage } from '../../core/usage.ts';
import { parsedArguments, stepsOfTurns, type Turn, textIn } from './conversation.ts';
import type { Result } from './importer.ts';
import { isoTime, msFrom, usageFrom } from './quantities.ts';
import { anId, anyJson, extra, extraNumber, extraText } from './shape.ts';

// `SimulationRun` in src/tau2/data_model/simulation.py (github.com/sierra-research/tau2-bench).

const messageSchema = z.object({
  role: z.string(),
  content: anyJson,
  tool_calls: z.array(z.object({ id: extraText, name: z.string(), arguments: anyJson })).nullish(),
  /** On a tool's result: the call's id, whose call it was, and whether it failed. */
  id: extraText,
  requestor: extraText,
  error: extra(z.boolean()),
  usage: extra(z.object({ prompt_tokens: extraNumber, completion_tokens: extraNumber })),
  cost: extraNumber,
});

export const simulationSchema = z.object({
  id: extraText,
  task_id: anId,
  start_time: extraText,
  /** In seconds. */
  duration: extraNumber,
  termination_reason: extraText,
  agent_cost: extraNumber,
  reward_info: z
    .object({
      reward: z.number().nullable(),
      reward_breakdown: extra(z.record(z.string(), z.number())),
    })
    .nullish(),
  messages: z.array(messageSchema).nullish(),
});

type Simulation = z.infer<typeof simulationSchema>;

/** The orchestrator opens every conversation with this, and no model is called for it. */
const GREETING = 'Hi! How can I help you today?';

const unmet: Record<string, string> = {
  DB: 'the database did not end in the expected state',
  ENV_ASSERTION: 'an assertion on the environment failed',
  NL_ASSERTION: 'an assertion on the conversation failed',
  ACTION: 'an expected action was not taken',
  COMMUNICATE: 'the user was not told something that they needed',
};

/** Its `trial` number is not used: files that join several runs repeat it, and tau2's own metrics ignore it. */
export function resultOf(simulation: Simulation): Omit<Result, 'file'> {
  const { id, task_id, termination_reason: ending = 'user_stop', reward_info: graded } = simulation;
  const steps = stepsOfTurns(turnsIn(simulation));
  const usage = totalUsage(steps.flatMap(({ completion }) => completion?.usage ?? []));
  const cutOff = !ending.endsWith('_stop');
  const parts = Object.entries(graded?.reward_breakdown ?? {}).flatMap(([part, reward]) =>
    reward < 1 ? (unmet[part] ?? `${part} was not met`) : [],
  );
  const why = cutOff ? `the simulation ended with ${ending}` : listed(parts);
  return {
    task: task_id,
    uid: id,
    outcome: ending === 'infrastructure_error' ? 'errored' : undefined,
    score: graded?.reward,
    severity: cutOff ? 'bounded' : null,
    reason: why ? `${why.charAt(0).toUpperCase()}${why.slice(1)}.` : null,
    startedAt: isoTime(simulation.start_time),
    resources: { durationMs: msFrom(simulation.duration) },
    usage: { ...usage, usd: simulation.agent_cost || usage.usd },
    steps,
  };
}

function turnsIn({ messages }: Simulation): Turn[] {
  return (messages ?? []).flatMap(
    ({ role, content, tool_calls, id, requestor, error, usage, cost }, at): Turn[] => {
      const text = textIn(content);
      const toolCalls = (tool_calls ?? []).map((call) => ({
        id: call.id ?? '',
        name: call.name,
        arguments: parsedArguments(call.arguments),
      }));
      // The simulated user has tools too, and their calls are not the agent's actions.
      if (role === 'user')
        return [{ role, text: text || `[uses ${listed(toolCalls.map(({ name }) => name))}]` }];
      if (role === 'tool' && requestor !== 'user')
        return [{ role, text, callId: id, failed: error === true }];
      if (role !== 'assistant' || (at === 0 && text === GREETING)) return [];
      return [
        {
          role,
          text,
          toolCalls,
          usage: usageFrom({ input: usage?.prompt_tokens, output: usage?.completion_tokens }, cost),
        },
      ];
    },
  );
}
