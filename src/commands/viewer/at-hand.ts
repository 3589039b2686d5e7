import type { Run } from '../../core/run.ts';
import type { Step } from '../../core/step.ts';
import type { Trial } from '../../core/trial.ts';

const MOST_HELD = 2000;

/**
 * The run, with the steps of these trials and of their tasks' passes read ahead. Another tool's file would otherwise
 * be read from its start for each of them.
 */
export async function withStepsAtHand(run: Run, wanted: readonly Trial[]): Promise<Run> {
  if (!run.inOnePass) return run;
  const placeOf = ({ agent, task }: Trial): string => JSON.stringify([agent, task]);
  const failing = new Set(wanted.filter(({ outcome }) => outcome === 'failed').map(placeOf));
  const passes = run.trials.filter((trial) => trial.outcome === 'passed' && failing.has(placeOf(trial)));
  const ahead = [...wanted, ...passes].filter(({ resources }) => resources.steps).slice(0, MOST_HELD);
  const left = new Set(ahead.map(({ id }) => id));
  const held = new Map<string, Step[]>();
  for await (const { trial, steps } of left.size > 0 ? run.inOnePass() : []) {
    if (left.delete(trial.id)) held.set(trial.id, steps);
    if (left.size === 0) break;
  }
  return { ...run, steps: async (trial) => held.get(trial.id) ?? run.steps(trial) };
}
