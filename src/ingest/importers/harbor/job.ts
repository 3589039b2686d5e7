import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { Json } from '../../../core/json.ts';
import { fileAt } from '../files/bytes.ts';
import { contentsOf } from '../files/folder.ts';
import type { Input } from '../files/input.ts';
import { documentIn, firstAt, valuesAt } from '../files/json.ts';
import { shaped } from '../shape.ts';
import { type HarborTrial, trialSchema } from './trial.ts';

export interface Located {
  trial: HarborTrial;
  /** The trial's own folder, where its trajectory is. */
  folder?: string;
  /** Set where only the job's statistics tell of it. Its task's name is then the start of its own. */
  summarised?: true;
}

/** A trial is named `TASK__SUFFIX`, where TASK has lost its organisation and is cut to a fixed length. */
export const taskIn = (trialName: string): string => trialName.replace(/__[^_]*$/, '');

export const isJob = ({ has }: Input): boolean => has('n_total_trials', 'stats');

export function fileIn(folder: string, name: string): string | undefined {
  return [join(folder, name), join(folder, `${name}.gz`)].find(existsSync);
}

/** A trial's file, or a job's: from its trials' folders, or else from what the job's own result.json keeps of them. */
export async function* trialsOf(input: Input): AsyncGenerator<Located> {
  const parsed = (value: Json, file: string): HarborTrial =>
    shaped(trialSchema, value, { file, part: 'a trial', tool: 'Harbor' });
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
  const evals = shaped(evalsSchema, (await firstAt(input, 'stats.evals')) ?? {}, {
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
