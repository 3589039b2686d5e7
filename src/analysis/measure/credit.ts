import type { Credits } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import { mean, median, standardError } from './arithmetic.ts';
import { type AgentCells, cellAt, type TaskTrials } from './cells.ts';

/** What a graded trial is worth, from 0 to 1. */
export type Credit = (trial: Trial) => number;

export const passOrFail: Credit = ({ outcome }) => Number(outcome === 'passed');

/** Credit by severity. Null when some failure has none, as in most imported runs. */
export function bySeverity({ cells, trials }: AgentCells, credits: Credits): Credit | null {
  if (trials.some(({ outcome, severity }) => outcome === 'failed' && severity === null)) return null;
  const usual = new Map(cellAt(cells, 0, 0)?.tasks.map((task) => [task.id, usualSteps(task.trials)]));
  return ({ severity, task, resources }) => {
    if (severity) return credits[severity];
    const limit = 2 * (usual.get(task) ?? Number.POSITIVE_INFINITY);
    return (resources.steps ?? 0) > limit ? credits.slowPass : credits.pass;
  };
}

function usualSteps(clean: readonly Trial[]): number | null {
  return median(
    clean.flatMap(({ outcome, resources }) => (outcome === 'passed' ? (resources.steps ?? []) : [])),
  );
}

/** Partial credit. As in pass^k, each task counts equally. */
export interface MeanScore {
  value: number;
  /** The standard error for other tasks like these. Null with one task. */
  taskSe: number | null;
  tasks: number;
  /** The trials that have a score. The others are left out. */
  trials: number;
  /** Whether any score is other than 0 or 1. If none is, the mean says little that pass^1 does not. */
  partial: boolean;
}

/** Null where no trial has a score. */
export function meanScore(tasks: readonly TaskTrials[]): MeanScore | null {
  const byTask = tasks.map(({ trials }) => trials.flatMap(({ score }) => score ?? []));
  const means = byTask.flatMap((scores) => mean(scores) ?? []);
  const value = mean(means);
  if (value === null) return null;
  const { length } = means;
  const scores = byTask.flat();
  return {
    value,
    taskSe: standardError(means),
    tasks: length,
    trials: scores.length,
    partial: scores.some((score) => score !== 0 && score !== 1),
  };
}
