import { InputError } from '../../core/errors.ts';
import type { Run } from '../../core/run.ts';
import type { ReadStep } from '../../core/step.ts';
import { count } from '../../core/text.ts';
import { sameCell, type Trial } from '../../core/trial.ts';
import { readStep } from '../../env/services/recorded.ts';
import { answerPutBack } from '../../record/bodies.ts';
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
  if (!trial)
    throw new InputError(`${run.location} has no trial "${id}". "seatrial trials" lists their ids.`);
  if (others.length > 0)
    throw new InputError(`"${id}" starts the ids of ${count(others.length + 1, 'trial')}. Give more of it.`);
  const steps = (await run.steps(trial)).map((step) => readStep(run.header, step));
  return { ...answerPutBack(run.location, trial), steps };
}
