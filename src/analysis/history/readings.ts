import type { Trial } from '../../core/trial.ts';
import { cellName } from '../measure/cells.ts';
import { groupBy } from '../measure/grouping.ts';
import type { VersionedRun } from './versions.ts';

/** One measurement in one run: usually of a trial, and of a task for a figure that single trials do not have. */
export interface Reading {
  /** The run's place in the history. */
  run: number;
  seed: number | null;
  /** Readings of one unit had the same task, checks, stress and repeat. No others are ever compared. */
  unit: string;
  /** Within a run, readings of one draw share their random numbers, and so count as one piece of evidence. */
  draw: string;
  value: number;
}

export function trialReading(run: VersionedRun, at: number, trial: Trial, value: number): Reading {
  const draw = `${run.tasks.get(trial.task)} ${trial.repeat}`;
  return {
    run: at,
    seed: run.header.design.seed,
    unit: `${draw} ${run.cells.get(cellName(trial))}`,
    draw,
    value,
  };
}

/**
 * Sets of two or more readings that could have come in any order, had the agent not changed. A seed deals the same luck
 * to every run that uses it, so each seed makes its own set. Runs that each had a seed to themselves make one more.
 */
export function strataOf(readings: readonly Reading[]): Reading[][] {
  return [...groupBy(readings, ({ unit }) => unit).values()]
    .flatMap((unit) => {
      const bySeed = [...groupBy(unit, ({ seed }) => seed).values()];
      return [...bySeed, bySeed.filter(({ length }) => length === 1).flat()];
    })
    .filter(({ length }) => length > 1)
    .map((stratum) => stratum.sort((a, b) => a.run - b.run));
}
