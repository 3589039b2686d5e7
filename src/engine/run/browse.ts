import { applyChanges } from '../../analysis/measure/state.ts';
import type { State } from '../../core/change.ts';
import { InputError, messageOf } from '../../core/errors.ts';
import { mapValues } from '../../core/json.ts';
import type { Run } from '../../core/run.ts';
import type { ReadStep } from '../../core/step.ts';
import { count, shellWord } from '../../core/text.ts';
import { sameCell, type Trial } from '../../core/trial.ts';
import { readStep } from '../../env/services/recorded.ts';
import { answerPutBack, readState } from '../../record/bodies.ts';
import { select } from '../plan/overrides.ts';

export interface TrialFilter {
  /** With `errored`, both kinds. */
  failed?: boolean;
  errored?: boolean;
  /** Ids of tasks, where `*` stands for any text. */
  task?: string[];
  agent?: string[];
}

/**
 * A run's trials in the order of its design, whatever order they ended in.
 *
 * @example
 * const failures = trials(await openRun(), { failed: true });
 */
export function trials(
  { header: { design }, trials: all }: Run,
  { failed, errored, task, agent }: TrialFilter = {},
): Trial[] {
  const agents = select(design.agents, agent, 'agent');
  const tasks = new Map(
    select(
      [...design.tasks, ...(design.pinned ?? [])].map(({ id }) => id),
      task,
      'task',
    ).map((id, rank) => [id, rank]),
  );
  const outcomes = { passed: !failed && !errored, failed: failed || !errored, errored: errored || !failed };
  const cellRank = (trial: Trial): number => design.cells.findIndex((cell) => sameCell(cell, trial));
  return all
    .filter((trial) => outcomes[trial.outcome] && agents.includes(trial.agent) && tasks.has(trial.task))
    .sort(
      (a, b) =>
        agents.indexOf(a.agent) - agents.indexOf(b.agent) ||
        (tasks.get(a.task) ?? 0) - (tasks.get(b.task) ?? 0) ||
        cellRank(a) - cellRank(b) ||
        a.repeat - b.repeat,
    );
}

/**
 * One trial with its steps, by its id or the start of it.
 *
 * @example
 * const { steps } = await show(await openRun(), '3fa2');
 */
export async function show(run: Run, id: string): Promise<Trial & { steps: ReadStep[] }> {
  const exact = run.trials.filter((trial) => trial.id === id);
  const [trial, ...others] = exact.length > 0 ? exact : run.trials.filter((trial) => trial.id.startsWith(id));
  if (!trial) throw new InputError(`${run.location} has no trial "${id}". ${whereToLook(run, id)}`);
  if (others.length > 0)
    throw new InputError(`"${id}" starts the ids of ${count(others.length + 1, 'trial')}. Give more of it.`);
  const steps = (await run.steps(trial)).map((step) => readStep(run.header, step));
  return { ...answerPutBack(run.location, trial), steps };
}

function whereToLook({ probe }: Run, id: string): string {
  return probe?.run?.trials.some((trial) => trial.id.startsWith(id))
    ? `Its probe has. Give this folder in place of the run: ${shellWord(probe.run.location)}`
    : '"seatrial trials" lists their ids.';
}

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
    applyChanges(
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
