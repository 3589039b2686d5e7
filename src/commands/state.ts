import { applied } from '../analysis/measure/state.ts';
import type { State } from '../core/change.ts';
import { InputError, messageOf } from '../core/errors.ts';
import { mapValues } from '../core/json.ts';
import type { Run } from '../core/run.ts';
import { count } from '../core/text.ts';
import { show } from '../engine/run/browse.ts';
import { readState } from '../record/state.ts';

/**
 * What each service held once a step was over, by service. Step 0 is the start of the trial.
 *
 * @example
 * const { db } = await stateAt(await openRun(), '3fa2', 4);
 */
export async function stateAt(run: Run, trialId: string, step: number): Promise<Record<string, State>> {
  const { id, initialState, steps } = await show(run, trialId);
  if (!initialState)
    throw new InputError(`trial ${id} has no recorded state: it was imported, or never began.`);
  if (!Number.isInteger(step) || step < 0 || step > steps.length) {
    throw new InputError(
      `trial ${id} has ${count(steps.length, 'step')}. Give a step from 0, the start, to ${steps.length}.`,
    );
  }
  const changes = steps.slice(0, step).flatMap((each) => each.changes ?? []);
  return mapValues(initialState, (hash, name) =>
    applied(
      initial(run, hash),
      changes.filter(({ service }) => service === name),
    ),
  );
}

function initial({ location }: Run, hash: string): State {
  try {
    return readState(location, hash);
  } catch (error) {
    throw new InputError(
      `the trial's first state is missing or damaged (${messageOf(error)}). Copy a run's whole folder.`,
    );
  }
}
