import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { sum } from '../../../analysis/measure/arithmetic.ts';
import type { Json } from '../../../core/json.ts';
import { count } from '../../../core/text.ts';
import { totalUsage } from '../../../core/usage.ts';
import { extra, extraNumber, extraText, isoTime, msBetween, parsePart, usageFrom } from '../fields.ts';
import { contentsOf, fileAt } from '../files/bytes.ts';
import type { Input } from '../files/input.ts';
import { documentIn, firstAt, valuesAt } from '../files/json.ts';
import type { Importer, ReadContext } from '../importer.ts';
import { joined } from '../names.ts';
import { byScorer, type Scored, type Scores, scoresFrom } from '../scorers.ts';
import { numbered } from '../steps.ts';
import { stepsOf, usageOf, withContinuations } from './atif.ts';

// A job's folder has a result.json, and a folder for each trial with its own and with agent/trajectory.json.

/** Harbor cuts a task's name to 32 characters in its trials' names, and then drops a `__` at its end. */
const MAY_BE_CUT = 30;

export const harbor: Importer = {
  format: 'harbor',
  name: 'Harbor',
  namesScorers: true,
  recognises: (input) =>
    isJob(input) ||
    (input.has('task_name', 'trial_name') && (input.has('verifier_result') || input.has('agent_info'))),
  owns: (input, folder) =>
    !isJob(input) || ['result.json', 'config.json', 'agent'].some((name) => existsSync(join(folder, name))),
  read(inputs, context) {
    const recorded: Recorded = { trials: new Set(), tasks: new Map() };
    const { file = '' } = inputs[0] ?? {};
    return byScorer(survey(inputs, recorded), results(inputs, recorded, context), context, file);
  },
};

/** The trials that have a record of their own, which says more than a job's statistics do. */
interface Recorded {
  trials: Set<string>;
  /** The full names of tasks, by the names that their trials have. */
  tasks: Map<string, Set<string>>;
}

async function* survey(inputs: readonly Input[], { trials, tasks }: Recorded): AsyncGenerator<Scores> {
  for (const input of inputs) {
    for await (const { trial, summarised } of trialsOf(input)) {
      yield resultOf(trial).scores;
      if (summarised || !trial.trial_name) continue;
      const short = taskIn(trial.trial_name);
      trials.add(trial.trial_name);
      tasks.set(short, (tasks.get(short) ?? new Set()).add(trial.task_name));
    }
  }
}

async function* results(
  inputs: readonly Input[],
  { trials, tasks }: Recorded,
  context: ReadContext,
): AsyncGenerator<Scored> {
  let errored = 0;
  for (const input of inputs) {
    let found = 0;
    for await (const { trial, folder, summarised } of trialsOf(input)) {
      found++;
      if (summarised && trials.has(trial.trial_name ?? '')) continue;
      const result = { ...resultOf(trial), file: input.file };
      const [full, other] = (summarised && tasks.get(result.task)) || [];
      if (full && !other) result.task = full;
      else if (summarised && result.task.length >= MAY_BE_CUT)
        context.note(
          "A job's own file cuts long task names, so tasks that begin alike count as one. Give the job's folder with its trials.",
        );
      if (result.outcome === 'errored') errored++;
      const trajectories = await Promise.all(
        (folder ? trajectoriesIn(folder, trial) : []).map(async (file) => {
          const parts = await withContinuations(await documentIn(fileAt(file)), file, context);
          return { parts, steps: await stepsOf(parts, file, context) };
        }),
      );
      const counted = result.usage?.inputTokens !== null || result.usage?.usd !== null;
      yield {
        ...result,
        steps: numbered(trajectories.flatMap(({ steps }) => steps)),
        usage: counted ? result.usage : usageOf(trajectories.flatMap(({ parts }) => parts)),
      };
    }
    const planned = isJob(input) ? Number(await firstAt(input, 'n_total_trials')) : found;
    if (planned > found)
      context.note(`${input.file} planned ${count(planned, 'trial')}, and only ${found} are there.`);
  }
  if (errored > 0)
    context.note(
      `${count(errored, 'trial')} got no valid reward, for reasons outside the agent. Earlier versions of Harbor count those as 0, so their mean is lower.`,
    );
}

interface Located {
  trial: HarborTrial;
  /** The trial's own folder, where its trajectory is. */
  folder?: string;
  /** Set if the trial appears only in the job's statistics. Its task's name may then be truncated. */
  summarised?: true;
}

/** A trial is named `TASK__SUFFIX`, where TASK has lost its organisation and is cut to a fixed length. */
const taskIn = (trialName: string): string => trialName.replace(/__[^_]*$/, '');

const isJob = ({ has }: Input): boolean => has('n_total_trials', 'stats');

function fileIn(folder: string, name: string): string | undefined {
  return [join(folder, name), join(folder, `${name}.gz`)].find(existsSync);
}

/** A task of several steps has a trajectory for each. If the agent resumes its session, the last holds the others. */
function trajectoriesIn(folder: string, { step_results = [], config }: HarborTrial): string[] {
  const own = fileIn(join(folder, 'agent'), 'trajectory.json');
  if (own) return [own];
  const files = step_results
    .flatMap(({ step_name }) => contentsNamed(join(folder, 'steps'), step_name) ?? [])
    .flatMap((step) => fileIn(join(step, 'agent'), 'trajectory.json') ?? []);
  return config?.agent.resume_trajectory ? files.slice(-1) : files;
}

/** A trial's file, or a job's: from its trials' folders, or else from what the job's own result.json keeps of them. */
async function* trialsOf(input: Input): AsyncGenerator<Located> {
  const parsed = (value: Json, file: string): HarborTrial =>
    parsePart(trialSchema, value, { file, part: 'a trial', tool: 'Harbor' });
  const folder = dirname(input.file);
  if (!isJob(input)) {
    for await (const { value } of valuesAt(input, [''])) yield { trial: parsed(value, input.file), folder };
    return;
  }
  const listed = input.has('trial_results.*');
  const summarised = listed ? [] : await fromStats(input);
  const names = new Set(summarised.map(({ trial_name }) => trial_name));
  if (listed) {
    for await (const { value } of valuesAt(input, ['trial_results.*'])) {
      const trial = parsed(value, input.file);
      const own = contentsNamed(folder, trial.trial_name);
      yield { trial, ...(own && { folder: own }) };
    }
    return;
  }
  for (const own of contentsOf(folder).folders) {
    const file = fileIn(own, 'result.json');
    if (!file || (await firstAt(fileAt(file), 'task_name')) === undefined) continue;
    const trial = parsed(await documentIn(fileAt(file)), file);
    names.delete(trial.trial_name);
    yield { trial, folder: own };
  }
  for (const trial of summarised) if (names.has(trial.trial_name)) yield { trial, summarised: true };
}

/** A name from the file is used only if it cannot lead out of the job's folder. */
function contentsNamed(folder: string, name: string | undefined): string | undefined {
  return name && /^[^./\\][^/\\]*$/.test(name) ? join(folder, name) : undefined;
}

const trialNames = z.record(z.string(), z.array(z.string()));
const evalsSchema = z.record(
  z.string(),
  z.object({
    reward_stats: z.record(z.string(), trialNames).default({}),
    exception_stats: trialNames.default({}),
  }),
);

/** The job's statistics list trials as `TASK__SUFFIX`, by reward and by exception, under `AGENT__MODEL__DATASET`. */
async function fromStats(input: Input): Promise<HarborTrial[]> {
  const evals = parsePart(evalsSchema, (await firstAt(input, 'stats.evals')) ?? {}, {
    file: input.file,
    part: 'stats',
    tool: 'Harbor',
  });
  return Object.entries(evals).flatMap(([key, { reward_stats, exception_stats }]) => {
    const [name, model] = key.split('__').slice(0, -1);
    const trials = new Map<string, HarborTrial>();
    const trialNamed = (trial_name: string): HarborTrial => {
      const task_name = taskIn(trial_name);
      const trial = trials.get(trial_name) ?? {
        task_name,
        trial_name,
        agent_info: { name, model_info: { name: model } },
      };
      trials.set(trial_name, trial);
      return trial;
    };
    for (const [scorer, byValue] of Object.entries(reward_stats))
      for (const [value, names] of Object.entries(byValue))
        for (const trial of names.map(trialNamed))
          trial.verifier_result = { rewards: { ...trial.verifier_result?.rewards, [scorer]: Number(value) } };
    for (const [exception_type, names] of Object.entries(exception_stats))
      for (const trial of names.map(trialNamed)) trial.exception_info = { exception_type };
    return [...trials.values()];
  });
}

// `TrialResult` in harbor/models/trial/result.py.

const contextSchema = extra(
  z.object({
    n_input_tokens: extraNumber,
    n_cache_tokens: extraNumber,
    n_output_tokens: extraNumber,
    cost_usd: extraNumber,
  }),
);

const exceptionSchema = z
  .object({
    exception_type: z.string(),
    exception_message: extraText,
    exception_traceback: extraText,
    /** Later versions say whether a reward still stands after this exception. */
    policy: extra(z.object({ has_valid_reward: z.boolean() })),
  })
  .nullish();

const periodSchema = extra(z.object({ started_at: extraText, finished_at: extraText }));

const trialSchema = z.object({
  id: extraText,
  task_name: z.string(),
  trial_name: extraText,
  config: extra(z.object({ agent: z.object({ resume_trajectory: z.boolean() }) })),
  agent_info: extra(z.object({ name: extraText, model_info: extra(z.object({ name: extraText })) })),
  agent_result: contextSchema,
  verifier_result: z.object({ rewards: z.record(z.string(), z.number().nullable()).nullish() }).nullish(),
  exception_info: exceptionSchema,
  step_results: extra(
    z.array(
      z.object({
        step_name: extraText,
        agent_result: contextSchema,
        agent_execution: periodSchema,
        exception_info: exceptionSchema,
      }),
    ),
  ),
  started_at: extraText,
  agent_execution: periodSchema,
});

type HarborTrial = z.infer<typeof trialSchema>;

/**
 * The exceptions that Harbor blames on the agent. Any other, with no reward, is the fault of the harness or a provider.
 */
const agentsOwn =
  /^(AgentTimeout|NonZeroAgentExitCode|AgentSafetyRefusal|ContentPolicyViolation|(Context|Output)\w+Exceeded)Error$/;

function resultOf(trial: HarborTrial): Omit<Scored, 'file'> {
  const { id, trial_name, agent_info, agent_result, agent_execution, step_results = [] } = trial;
  const exceptions = [trial, ...step_results].flatMap(({ exception_info }) => exception_info ?? []);
  const voiding = exceptions.find(({ policy }) => policy?.has_valid_reward === false);
  const exception = voiding ?? exceptions[0];
  const scores = scoresFrom(voiding ? [] : Object.entries(trial.verifier_result?.rewards ?? {}));
  const isOwn = !voiding && agentsOwn.test(exception?.exception_type ?? '');
  const contexts = agent_result ? [agent_result] : step_results.flatMap((step) => step.agent_result ?? []);
  const periods = agent_execution ? [agent_execution] : step_results.map((step) => step.agent_execution);
  const times = periods.flatMap((period) => msBetween(period?.started_at, period?.finished_at) ?? []);
  return {
    task: trial.task_name,
    agent: joined(agent_info?.name, agent_info?.model_info?.name),
    uid: id && `${id} ${trial_name}`,
    scores,
    outcome: scores.size > 0 || !exception ? undefined : isOwn ? 'failed' : 'errored',
    severity: isOwn ? 'bounded' : null,
    reason: exception && [exception.exception_type, exception.exception_message].filter(Boolean).join(': '),
    stderr: exception?.exception_traceback,
    startedAt: isoTime(trial.started_at),
    resources: { durationMs: times.length > 0 ? sum(times) : null },
    usage: totalUsage(
      contexts.map((used) =>
        usageFrom(
          { input: used.n_input_tokens, output: used.n_output_tokens, cacheRead: used.n_cache_tokens },
          used.cost_usd,
        ),
      ),
    ),
  };
}
