import { join } from 'node:path';
import type { Run } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import { passFinder, passingIn } from '../../engine/explain/comparison.ts';
import { savedExplanation } from '../../engine/explain/explanation.ts';
import { readStep } from '../../env/services/recorded.ts';
import type { TrialSources } from '../../present/view/trial.ts';
import { isInside } from '../../record/layout.ts';
import { isRunFolder, readRun } from '../../record/reader.ts';

/** Finds a pass wherever `explain` does, and in the runs at `earlier`, which go from the latest down. */
export function trialSources(run: Run, earlier: readonly string[]): TrialSources {
  const findPass = passFinder(run, { earlier: earlier.filter(isRunFolder) });
  async function rerunsOf(trial: Trial): Promise<Run | undefined> {
    const record = savedExplanation(run, trial)?.record;
    const dir = record && join(run.location, record);
    return dir && isRunFolder(dir) && isInside(run.location, dir) ? readRun(dir) : undefined;
  }
  return {
    readStep,
    explanationOf: (trial) => savedExplanation(run, trial),
    findPass: async (trial, steps) =>
      (await findPass(trial, steps)) ?? passingIn(await rerunsOf(trial), 'the reruns', trial, steps),
  };
}
