// `run`, `plan` and `resume` as the library gives them. The command line checks its flags itself.

import { InputError, suggest } from '../core/errors.ts';
import type { Run } from '../core/run.ts';
import { overrideNames } from '../engine/plan/overrides.ts';
import type { Plan } from '../engine/plan/plan.ts';
import { openSweep } from '../engine/run/open.ts';
import * as resuming from '../engine/run/resume.ts';
import * as running from '../engine/run/run.ts';
import type { SpecInput } from '../spec/schema.ts';

type Given<Options> = Omit<Options, 'baseline'> & {
  /** An earlier run, or where to find it, as `openRun` takes it. */
  baseline?: Run | string;
};

export type PlanOptions = Given<running.PlanOptions>;
export type RunOptions = Given<running.RunOptions>;
export type ResumeOptions = Given<resuming.ResumeOptions>;

/**
 * Checks a spec and says what running it would do, without starting an agent.
 *
 * @example
 * const { trials, warnings } = await plan('seatrial.yaml', { quick: true });
 */
export async function plan(spec?: string | SpecInput, options: PlanOptions = {}): Promise<Plan> {
  return running.plan(spec, await checked(options));
}

/**
 * Runs every trial of a spec, given as a file, a folder that holds one, or an object.
 *
 * @example
 * const { gate } = report(await run('seatrial.yaml', { trials: 30 }));
 */
export async function run(spec?: string | SpecInput, options: RunOptions = {}): Promise<Run> {
  return running.run(spec, await checked(options));
}

/**
 * Runs the trials that a run has yet to finish. `location` is its folder, its id, or `latest`.
 *
 * @example
 * const finished = await resume('.seatrial/runs/20260504-090000-3fa2');
 */
export async function resume(location: string, options: ResumeOptions = {}): Promise<Run> {
  return resuming.resume(location, await checked(options));
}

/** With the flags of a report, so that one object can serve `run` and `report`. */
const known = [
  ...overrideNames,
  ...['spec', 'dir', 'out', 'concurrency', 'queue', 'baseline', 'yes', 'rerunErrored'],
  ...['signal', 'confirm', 'onProgress', 'onWarning', 'onNotice'],
  ...['format', 'full', 'streak', 'target', 'allowInconclusive'],
];

/** A misspelt option would be left out in silence, and with it perhaps a rule. */
async function checked<Options extends Given<object>>(options: Options) {
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new InputError(`there is no option "${unknown}". ${suggest(unknown, known)}`);
  const { baseline } = options;
  return { ...options, baseline: baseline === undefined ? undefined : await openSweep(baseline) };
}
