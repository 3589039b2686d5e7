import { createHash } from 'node:crypto';
import { pinnedCount } from '../../analysis/measure/pinned.ts';
import type { Recorded } from '../../core/replay.ts';
import type { Design } from '../../core/run.ts';
import { tasksIn } from '../../core/run.ts';
import type { CellKey, Pin, TrialKey } from '../../core/trial.ts';
import type { FaultSchedule } from '../../gateway/faults/chain.ts';
import type { LoadedSpec, Task } from '../../spec/spec.ts';
import { type PlannedAttack, type PlannedControl, withAttack } from './attack.ts';
import { type PlannedMessages, planMessages } from './conversation.ts';

/** All that decides one trial, as plain JSON. */
export interface PlannedTrial extends PlannedMessages {
  key: TrialKey;
  task: Task;
  weather: FaultSchedule;
  /** Exact faults, in place of those that the weather brings. */
  pins?: Pin[];
  /** Notes on each call which of the spec's faults apply to it. */
  survey?: boolean;
  attack?: PlannedAttack;
  control?: PlannedControl;
  recorded?: Recorded;
}

/**
 * Every trial of a design, in whole rounds: each task, cell and agent once, then all again. A run that stops
 * early is therefore still balanced. Trials are made as they are asked for, and those in `skip` not at all.
 */
export function* planTrials(
  loaded: LoadedSpec,
  design: Design & { seed: number },
  skip: ReadonlySet<string> = new Set(),
): Generator<PlannedTrial> {
  const { seed } = design;
  const planned = new Map(design.tasks.map(({ id, trials }) => [id, trials]));
  const rounds = design.tasks.reduce((most, { trials }) => Math.max(most, trials), 0);

  function* one(
    task: Task,
    agent: string,
    { epsilon, lambda, condition }: CellKey,
    repeat: number,
  ): Generator<PlannedTrial> {
    const fields = { agent, task: task.id, epsilon, lambda, condition, repeat };
    const id = createHash('sha256')
      .update(JSON.stringify([seed, fields]))
      .digest('hex')
      .slice(0, 12);
    if (!skip.has(id)) yield planTrial(loaded, task, { id, ...fields }, seed);
  }

  // Regression tasks come first, so that no early stop can pass them by.
  for (const { id, trials } of design.pinned ?? [])
    for (const task of loaded.spec.tasks.filter((each) => each.id === id))
      for (let repeat = 1; repeat <= trials; repeat++)
        for (const agent of design.agents)
          yield* one(task, agent, { epsilon: 0, lambda: 0, condition: 'pinned' }, repeat);

  for (let repeat = 1; repeat <= rounds; repeat++) {
    const tasks = loaded.spec.tasks.filter(({ id }) => (planned.get(id) ?? 0) >= repeat);
    for (const cell of design.cells)
      for (const task of tasksIn({ ...design, tasks }, cell))
        for (const agent of design.agents) yield* one(task, agent, cell, repeat);
  }
}

export function planTrial(loaded: LoadedSpec, task: Task, key: TrialKey, seed: number): PlannedTrial {
  const { epsilon, lambda, repeat } = key;
  const planned = {
    key,
    task,
    ...planMessages(loaded, task, { seed, epsilon, repeat, condition: key.condition }),
    ...(task.pin && { pins: task.pin }),
    weather: { seed, task: task.id, repeat, lambda, burstiness: loaded.spec.faults.burstiness },
  };
  return withAttack(planned, loaded.spec);
}

export function plannedCount(design: Design): number {
  const { agents, cells } = design;
  return (
    agents.length *
      cells.flatMap((key) => tasksIn(design, key)).reduce((sum, { trials }) => sum + trials, 0) +
    pinnedCount(design)
  );
}
