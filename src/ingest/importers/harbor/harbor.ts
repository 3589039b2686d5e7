import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { count } from '../../../core/text.ts';
import { fileAt } from '../files/bytes.ts';
import type { Input } from '../files/input.ts';
import { documentIn, firstAt } from '../files/json.ts';
import type { Importer, Reading } from '../importer.ts';
import { byScorer, type Scored, type Scores } from '../scorers.ts';
import { stepsOf, withContinuations } from './atif.ts';
import { fileIn, isJob, taskIn, trialsOf } from './job.ts';
import { usageOf } from './trajectory.ts';
import { resultOf } from './trial.ts';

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
  read(inputs, reading) {
    const recorded: Recorded = { trials: new Set(), tasks: new Map() };
    const { file = '' } = inputs[0] ?? {};
    return byScorer(survey(inputs, recorded), results(inputs, recorded, reading), reading, file);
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
  reading: Reading,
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
        reading.note(
          "A job's own file cuts long task names, so tasks that begin alike count as one. Give the job's folder with its trials.",
        );
      if (result.outcome === 'errored') errored++;
      const file = folder && fileIn(join(folder, 'agent'), 'trajectory.json');
      const parts = file ? await withContinuations(await documentIn(fileAt(file)), file, reading) : [];
      const counted = result.usage?.inputTokens !== null || result.usage?.usd !== null;
      yield {
        ...result,
        steps: file ? await stepsOf(parts, file, reading) : [],
        usage: counted ? result.usage : usageOf(parts),
      };
    }
    const planned = isJob(input) ? Number(await firstAt(input, 'n_total_trials')) : found;
    if (planned > found)
      reading.note(`${input.file} planned ${count(planned, 'trial')}, and only ${found} are there.`);
  }
  if (errored > 0)
    reading.note(
      `${count(errored, 'trial')} got no valid reward, through no doing of the agent's. Earlier versions of Harbor count those as 0, so their mean is lower.`,
    );
}
