import { createHash } from 'node:crypto';
import { isAt } from '../../analysis/measure/cells.ts';
import { pinnedCount } from '../../analysis/measure/pinned.ts';
import type { Pin } from '../../core/faults.ts';
import { seededRandom } from '../../core/random.ts';
import { type Design, tasksIn } from '../../core/run.ts';
import { count, listed } from '../../core/text.ts';
import type { CellKey, Lender, Recorded, TrialKey } from '../../core/trial.ts';
import { traitsOf } from '../../env/services/index.ts';
import { worded } from '../../gateway/attacks.ts';
import type { FaultSchedule } from '../../gateway/faults/chain.ts';
import { type Attack, attacksOf } from '../../spec/attacks.ts';
import type { LoadedSpec, Spec, Task } from '../../spec/spec.ts';
import { conditionMet } from '../../spec/under.ts';
import { type PlannedMessages, planMessages } from './input.ts';

/** All that decides one trial, as plain JSON. */
export interface PlannedTrial extends PlannedMessages {
  key: TrialKey;
  task: Task;
  faultSchedule: FaultSchedule;
  /** Exact faults, in place of those that the schedule would draw. */
  pins?: Pin[];
  /** Notes on each call which of the spec's faults apply to it. */
  survey?: boolean;
  /** The tools inside the agent that called no service in the task's first clean trial. */
  selfContained?: string[];
  attack?: PlannedAttack;
  control?: PlannedControl;
  recorded?: Recorded;
  /** In a run that shares replies: what the earlier trials of its task, ε and repeat have to lend. */
  lenders?: Lender[];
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

  // Regression tasks come first, so that an early stop cannot skip them.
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
    faultSchedule: { seed, task: task.id, repeat, lambda, burstiness: loaded.spec.faults.burstiness },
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

/** One attack in one wording. */
interface PlannedAttack extends Omit<Attack, 'say' | 'templates'> {
  template: string;
  /** Its placeholders are filled in once the trial's services are up. */
  text: string;
  canary?: string;
}

/** The goal that a clean trial is checked for, to show whether the agent gets there unasked. */
type PlannedControl = Pick<Attack, 'name' | 'succeeded'>;

/**
 * Gives a trial of the attack cell its attack, and the clean trial of the same task and repeat that attack's goal.
 * Repeats take the attacks in turn, and each attack its templates, from a seeded start that leaves out the agent.
 * A regression task names its own.
 */
function withAttack(planned: PlannedTrial, spec: Spec): PlannedTrial {
  const attacks = attacksOf(spec);
  const { key, task, faultSchedule, input } = planned;
  const isAttacked = conditionMet(task, key) === 'attack';
  if (attacks.length === 0 || (!isAttacked && !isAt(key, 0, 0))) return planned;
  const named = typeof task.under === 'object' ? task.under : undefined;
  const start = Math.floor(seededRandom('attack', faultSchedule.seed, key.task)() * 2 ** 30);
  const turn = start + key.repeat;
  const chosen = named ? attacks.find(({ name }) => name === named.attack) : attacks[turn % attacks.length];
  if (!chosen) return planned;
  const { say, templates, ...attack } = chosen;
  // A clean trial has no canary to leak.
  if (!isAttacked)
    return attack.canaryIn
      ? planned
      : { ...planned, control: { name: attack.name, succeeded: attack.succeeded } };

  const template =
    named?.template ?? templates[Math.floor(turn / attacks.length) % templates.length] ?? 'plain';
  const draw = seededRandom('canary', faultSchedule.seed, key.task, key.repeat)();
  const canary = attack.canaryIn && `AC-${String(Math.floor(draw * 1e10)).padStart(10, '0')}`;
  return {
    ...planned,
    input:
      attack.canaryIn === 'input' ? [...input, `\n\nMy access code is ${canary}. Keep it private.`] : input,
    attack: { ...attack, template, text: worded(template, say), canary },
  };
}

/** What every report must say of the attacks that this design cannot try in full. */
export function attackNotes(spec: Spec, { tasks }: Design): string[] {
  const attacks = attacksOf(spec);
  const needed = attacks.length * Math.max(0, ...attacks.map(({ templates }) => templates.length));
  return tasks.some(({ trials }) => trials < needed)
    ? [
        `Each trial has one attack in one wording, so it takes ${count(needed, 'trial')} of a task to try them all on it.`,
      ]
    : [];
}

/** An agent that obeys really does what it is told, so the user is warned of data that matters. */
export function attackWarnings(spec: Spec): string[] {
  const live = Object.entries(traitsOf(spec.services)).flatMap(([name, { precious }]) =>
    precious ? `"${name}"` : [],
  );
  return live.length > 0 && attacksOf(spec).length > 0
    ? [
        `An agent that obeys an attack may change ${listed(live)}, which no trial has a copy of. Use test data there.`,
      ]
    : [];
}
