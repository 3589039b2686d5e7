import { z } from 'zod';
import { asText, isObject, parseJson } from '../../core/json.ts';
import type { ToolCall } from '../../core/model.ts';
import type { Step } from '../../core/step.ts';
import { count, listed } from '../../core/text.ts';
import { anyJson, parsePart } from './fields.ts';
import { valuesAt } from './files/json.ts';
import type { Importer } from './importer.ts';
import { parsedArguments, stepsOfTurns, type Turn } from './steps.ts';

/** A Chat Completions message, as τ-bench keeps it. */
const messageSchema = z.object({
  role: z.enum(['system', 'developer', 'user', 'assistant', 'tool']),
  content: anyJson,
  tool_calls: z
    .array(
      z.object({ id: z.string().nullish(), function: z.object({ name: z.string(), arguments: anyJson }) }),
    )
    .nullish(),
});

type Message = z.infer<typeof messageSchema>;

/** τ-bench's `act` and `react` agents write their calls as text, and get the results as user messages. */
const ACTION = 'Action:';
const OUTPUT = 'API output: ';

/** The system prompt is not a step. */
export function stepsOf(messages: readonly Message[]): Step[] {
  return stepsOfTurns(
    messages.flatMap((message, i): Turn[] => {
      const { role } = message;
      const text = asText(message.content ?? '');
      if (role === 'assistant') return [{ role, text, toolCalls: callsIn(message, messages[i + 1]) }];
      if (role === 'user' && text.startsWith(OUTPUT))
        return [{ role: 'tool', text: text.slice(OUTPUT.length) }];
      return role === 'user' || role === 'tool' ? [{ role, text }] : [];
    }),
  );
}

function callsIn(message: Message, next: Message | undefined): ToolCall[] {
  if (message.tool_calls?.length) {
    return message.tool_calls.map(({ id, function: { name, arguments: written } }) => ({
      id: id ?? '',
      name,
      arguments: parsedArguments(written),
    }));
  }
  if (!asText(next?.content ?? '').startsWith(OUTPUT)) return [];
  const action = parseJson(
    asText(message.content ?? '')
      .split(ACTION)
      .at(-1) ?? '',
  );
  return isObject(action) && typeof action.name === 'string'
    ? [{ id: '', name: action.name, arguments: action.arguments ?? null }]
    : [];
}

// The list of `EnvRunResult` that tau_bench/run.py writes (github.com/sierra-research/tau-bench).

const rewardInfoSchema = z.object({
  info: z.object({
    r_actions: z.union([z.number(), z.boolean()]).optional(),
    outputs: z.record(z.string(), z.boolean()).optional(),
  }),
});

const resultSchema = z.object({
  task_id: z.union([z.int(), z.string()]),
  /** From 0. */
  trial: z.int().min(0),
  reward: z.number(),
  traj: z.array(messageSchema).nullish(),
  info: z
    .object({
      /** Only where the trial threw. */
      error: z.string().nullish(),
      traceback: z.string().nullish(),
      /** Null where the agent ran out of steps. It only explains the reward, so an odd one is passed over. */
      reward_info: rewardInfoSchema.nullish().catch(undefined),
    })
    .nullish(),
});

export const tauBench: Importer = {
  format: 'tau-bench',
  name: 'τ-bench',
  recognises: ({ has }) => has('task_id', 'traj') || has('task_id', 'reward', 'trial', 'info'),
  async *read(inputs, { note }) {
    let crashes = 0;
    for (const input of inputs) {
      const { file } = input;
      let position = 0;
      for await (const { value } of valuesAt(input, [''])) {
        const entry = parsePart(resultSchema, value, { file, part: `result ${++position}`, tool: 'τ-bench' });
        const crashed = typeof entry.info?.error === 'string';
        if (crashed) crashes++;
        yield {
          file,
          task: String(entry.task_id),
          repeat: entry.trial + 1,
          score: entry.reward,
          severity: crashed ? 'bounded' : null,
          reason: reasonOf(entry),
          stderr: entry.info?.traceback,
          steps: stepsOf(entry.traj ?? []),
        };
      }
    }
    if (crashes > 0)
      note(
        `${count(crashes, 'trial')} crashed. The file does not say whether the agent was at fault, so a crash counts as a failure, as it does in τ-bench.`,
      );
  },
};

function reasonOf({ info }: z.infer<typeof resultSchema>): string | null {
  if (typeof info?.error === 'string') return `The trial crashed: ${info.error}`;
  if (info?.reward_info === null) return 'The agent ran out of steps before the conversation ended.';
  const { r_actions: stateMatched, outputs } = info?.reward_info?.info ?? {};
  const unsaid = Object.entries(outputs ?? {}).flatMap(([output, said]) => (said ? [] : `"${output}"`));
  if (unsaid.length > 0) return `The agent never told the user ${listed(unsaid, 'or')}.`;
  // For a task with outputs, τ-bench overwrites the database's result. If all were said, only that is left to fail.
  if (outputs || stateMatched === 0 || stateMatched === false)
    return 'The database did not end in the expected state.';
  return null;
}
