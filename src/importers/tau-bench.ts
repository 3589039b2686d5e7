import { createHash } from 'node:crypto';
import { z } from 'zod';
import { InputError } from '../core/errors.ts';
import { asText, isObject } from '../core/json.ts';
import type { Step } from '../core/step.ts';
import { count, listed } from '../core/text.ts';
import type { Trial } from '../core/trial.ts';
import { unknownUsage } from '../core/usage.ts';
import type { Imported, Importer } from './importer.ts';
import { arrayItems } from './json-array.ts';
import { messageSchema, stepsOf } from './tau-bench-steps.ts';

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

type Result = z.infer<typeof resultSchema>;

/** τ-bench's own tolerance for a reward of 1. */
const TOLERANCE = 1e-6;

export const tauBench: Importer = { format: 'tau-bench', description: 'a τ-bench results file', read };

async function read(file: string): Promise<Imported | null> {
  const trials = new Map<string, Trial>();
  for await (const result of resultsIn(file)) {
    const trial = trialOf(result);
    if (trials.has(trial.id)) {
      throw new InputError(
        `trial ${result.trial} of task ${result.task_id} is there twice. If the file joins several runs, give each its own "trial" numbers.`,
        { file },
      );
    }
    trials.set(trial.id, trial);
  }
  if (trials.size === 0) return null;
  const crashed = [...trials.values()].filter(({ severity }) => severity === 'bounded').length;
  const note = `${count(crashed, 'trial')} crashed. The file does not say whose doing that was, so a crash counts as a failure, as it does in τ-bench.`;
  return {
    trials: [...trials.values()],
    notes: crashed > 0 ? [note] : [],
    steps: ({ id }) => readSteps(file, id),
  };
}

/** Read again when asked for, so that a report never holds the conversations in memory. */
async function readSteps(file: string, id: string): Promise<Step[]> {
  for await (const result of resultsIn(file)) if (idOf(result) === id) return stepsOf(result.traj ?? []);
  throw new InputError(`trial ${id} is no longer in the file. Read the file again.`, { file });
}

async function* resultsIn(file: string): AsyncGenerator<Result> {
  let position = 0;
  for await (const item of arrayItems(file)) {
    if (++position === 1 && !(isObject(item) && 'task_id' in item && ('reward' in item || 'traj' in item)))
      return;
    const { data, error } = resultSchema.safeParse(item);
    if (data) yield data;
    else {
      const [issue] = error.issues;
      const field = issue?.path.length ? ` at "${issue.path.join('.')}"` : '';
      throw new InputError(
        `result ${position} is not as τ-bench writes it${field}: ${issue?.message}. Mend or remove that result.`,
        { file },
      );
    }
  }
}

function idOf({ task_id, trial }: Result): string {
  return createHash('sha256').update(`${trial} ${task_id}`).digest('hex').slice(0, 12);
}

function trialOf(result: Result): Trial {
  const steps = stepsOf(result.traj ?? []);
  const completions = steps.flatMap(({ completion }) => completion ?? []);
  const passed = Math.abs(result.reward - 1) <= TOLERANCE;
  const known = steps.length > 0;
  return {
    id: idOf(result),
    agent: 'default',
    task: String(result.task_id),
    epsilon: 0,
    lambda: 0,
    condition: 'plain',
    repeat: result.trial + 1,
    attempt: 1,
    startedAt: null,
    input: asText(steps.find(({ kind }) => kind === 'user')?.arguments ?? ''),
    perturbations: [],
    answer: completions.findLast(({ toolCalls }) => toolCalls.length === 0)?.text ?? null,
    confidence: null,
    gaveUp: false,
    outcome: passed ? 'passed' : 'failed',
    severity: !passed && typeof result.info?.error === 'string' ? 'bounded' : null,
    reason: passed ? null : reasonOf(result),
    violations: [],
    checks: [],
    faults: [],
    faultCounts: { calls: 0, delivered: 0, followOn: 0 },
    actions: known
      ? completions.flatMap(({ toolCalls }) =>
          toolCalls.length > 0 ? toolCalls.map(({ name }) => name) : 'respond',
        )
      : null,
    resources: {
      durationMs: null,
      steps: known ? steps.length : null,
      modelCalls: known ? completions.length : null,
      errors: null,
      callLatencyMs: null,
    },
    usage: unknownUsage,
    stderr: result.info?.traceback ?? null,
  };
}

function reasonOf({ reward, info }: Result): string {
  if (typeof info?.error === 'string') return `The trial crashed: ${info.error}`;
  if (info?.reward_info === null) return 'The agent ran out of steps before the conversation ended.';
  const { r_actions: stateMatched, outputs } = info?.reward_info?.info ?? {};
  const unsaid = Object.entries(outputs ?? {}).flatMap(([output, said]) => (said ? [] : `"${output}"`));
  if (unsaid.length > 0) return `The agent never told the user ${listed(unsaid, 'or')}.`;
  // For a task with outputs, τ-bench overwrites the database's result. If all were said, only that is left to fail.
  if (outputs || stateMatched === 0 || stateMatched === false)
    return 'The database did not end in the expected state.';
  return `The reward was ${reward}, and a pass needs 1.`;
}
