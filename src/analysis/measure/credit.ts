import type { Credits } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import { median } from './arithmetic.ts';
import { type AgentCells, cellAt } from './cells.ts';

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
