import { mean, squaredDeviations } from './arithmetic.ts';
import type { TaskTrials } from './cells.ts';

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
    taskSe: length === 1 ? null : Math.sqrt(squaredDeviations(means) / (length - 1) / length),
    tasks: length,
    trials: scores.length,
    partial: scores.some((score) => score !== 0 && score !== 1),
  };
}
