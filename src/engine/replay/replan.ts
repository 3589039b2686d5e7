import { join } from 'node:path';
import { InputError } from '../../core/errors.ts';
import type { Run } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import { loadSpec } from '../../spec/load.ts';
import type { SpecInput } from '../../spec/schema.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import { parseOverrides } from '../plan/overrides.ts';
import { type PlannedTrial, planTrial } from '../plan/trials.ts';

export interface SpecOptions {
  /** The spec, if it has moved or was given as an object. Default: the file that the run came from. */
  spec?: string | SpecInput;
  /** For a spec given as an object: the folder that its paths start from. */
  dir?: string;
}

/** The spec behind a run, as it is today. */
export async function specOf(
  { header: { source }, location }: Run,
  options: SpecOptions = {},
): Promise<LoadedSpec> {
  if (source.type !== 'spec')
    throw new InputError(`${location} did not come from a spec, so there is no agent to run again.`);
  const spec = options.spec ?? (source.file && join(location, source.file));
  if (!spec) throw new InputError(`${location} was not run from a spec file. Name one with --spec.`);
  return loadSpec(spec, options.dir, { solution: parseOverrides(source.overrides).solution });
}

/** The planned trial behind a recorded one, with today's form of its task. */
export function plannedOf(loaded: LoadedSpec, { header }: Run, trial: Trial): PlannedTrial {
  const { spec, file } = loaded;
  const task = spec.tasks.find(({ id }) => id === trial.task);
  const gone = (what: string): InputError =>
    new InputError(
      `the spec no longer has ${what}, so trial ${trial.id} cannot run again.`,
      file ? { file } : undefined,
    );
  if (!task) throw gone(`the task "${trial.task}"`);
  if (!spec.agents[trial.agent]) throw gone(`the agent "${trial.agent}"`);
  const { id, agent, epsilon, lambda, condition, repeat } = trial;
  const key = { id, agent, task: task.id, epsilon, lambda, condition, repeat };
  const planned = planTrial(loaded, task, key, header.design.seed ?? spec.seed);
  return { ...planned, ...(trial.plan as Partial<PlannedTrial> | undefined) };
}
