import { ascending } from '../../analysis/measure/arithmetic.ts';
import { InputError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { type Design, type TasksByCondition, tasksIn } from '../../core/run.ts';
import { count, listed, some } from '../../core/text.ts';
import { type CellKey, type Condition, replyGroupOf } from '../../core/trial.ts';
import { traitsOf } from '../../env/services/index.ts';
import { standardMix, standardMixes } from '../../gateway/faults/mix.ts';
import { attacksOf } from '../../spec/attacks.ts';
import { neededKeys } from '../../spec/condition-schema.ts';
import { listsFaults } from '../../spec/faults.ts';
import { realModelsOf, showsTools } from '../../spec/services.ts';
import type { LoadedSpec, Spec, Task } from '../../spec/spec.ts';
import { planMessages } from './input.ts';
import { type Overrides, select } from './overrides.ts';

const defaultLevels = [0, 0.1, 0.2];
const defaultK = [1, 3, 5];

/** What a run of this spec sets out to do, and a sentence for each default that had to give way. */
export function designOf(
  loaded: LoadedSpec,
  overrides: Overrides,
): { design: Design & { seed: number }; notes: string[] } {
  const { spec } = loaded;
  const notes = [...(loaded.notes ?? [])];
  const seed = overrides.seed ?? spec.seed;
  const trials = overrides.trials ?? spec.trials;

  function axis(given: number[] | undefined, hasEffect: () => boolean, otherwise: string): number[] {
    if (given) return ascending(given);
    if (hasEffect()) return defaultLevels;
    notes.push(otherwise);
    return [0];
  }
  const epsilon = axis(
    overrides.epsilon ?? spec.epsilon,
    () => anyPerturbable(loaded, seed, Math.max(...defaultLevels)),
    'There is no ε axis: no relation applies to any input.',
  );
  const lambda = axis(
    overrides.lambda ?? spec.lambda,
    () => canBeFaulted(spec),
    `There is no λ axis: the spec has no ${spec.faults.use.length > 0 ? 'service whose calls could meet a fault' : 'faults to inject'}.`,
  );

  const flags = (['epsilon', 'lambda', 'quick'] as const)
    .filter((flag) => overrides[flag])
    .map((flag) => `--${flag}`);
  if (
    flags.length > 0 &&
    [spec.gate, spec.never, ...spec.tasks.map(({ never }) => never)].some((rules) => rules.length > 0)
  ) {
    notes.push(
      `The cells were chosen by ${listed(flags)}, so the verdict speaks of these and not of the spec's own grid.`,
    );
  }

  const wanted = ascending(spec.k ?? defaultK);
  const k = wanted.filter((level) => level <= trials);
  if (k.length < wanted.length) {
    notes.push(
      `Left out k = ${listed(wanted.slice(k.length).map(String))}, which would need more than ${trials} ${trials === 1 ? 'trial' : 'trials'} of each task.`,
    );
  }

  const ids = new Set(
    select(
      spec.tasks.map(({ id }) => id),
      overrides.task,
      'task',
    ),
  );
  const tasks = spec.tasks.filter(({ id }) => ids.has(id));
  if (tasks.length < spec.tasks.length)
    notes.push(`Only ${tasks.length} of the spec's ${spec.tasks.length} tasks were run.`);
  const never = new Map(
    [...spec.never, ...tasks.flatMap((task) => task.never)].map(({ name, harm = 'high' }) => [
      name,
      { name, harm },
    ]),
  );

  const { conditions, only, notes: gaps } = conditionsFor(spec, tasks);
  notes.push(...gaps);
  const wantsParaphrases = spec.perturb.use?.includes('paraphrase') ?? spec.models?.paraphrase;
  const bare = tasks.filter(({ paraphrases, pin }) => !paraphrases && !pin).map(({ id }) => id);
  if (wantsParaphrases && bare.length > 0)
    notes.push(`There are no paraphrases of ${some(bare)}. "seatrial paraphrase" writes them.`);
  const attacks = attacksOf(spec).map(({ name }) => name);
  const faults = namedFaults(loaded);
  const design = {
    agents: select(Object.keys(spec.agents), overrides.agent, 'agent'),
    tasks: tasks.map(({ id, tags }) => ({ id, tags, trials })),
    cells: [
      ...cellsOf(epsilon, lambda, overrides.quick),
      ...conditions.map((condition) => ({ epsilon: 0, lambda: 0, condition })),
    ],
    ...(only && { only }),
    k: k.length > 0 ? k : [1],
    seed,
    never: [...never.values()],
    gate: spec.gate as Json[],
    ...(spec.accept && { accept: spec.accept }),
    credits: spec.credits,
    ...(faults && { faults }),
    ...(listsFaults(spec, loaded.kinds.faults) && {
      namedFaults: {
        use: spec.faults.use.map(({ kind, service, match }) => ({ kind, service, match })),
        someTasksOnly: tasks.length < spec.tasks.length,
      },
    }),
    ...(attacks.length > 0 && { attacks }),
    ...(loaded.judges?.length ? { judges: loaded.judges } : {}),
    untilDecided: overrides.untilDecided,
  };
  const apart = separatePinned(loaded, design);
  return {
    design: { ...apart.design, ...savingsAndProbe(spec, apart.design, overrides) },
    notes: [...notes, ...apart.notes],
  };
}

/** Either is on where it has something to do, unless the spec or a flag turns it off. */
function savingsAndProbe(
  spec: Spec,
  { cells }: Design,
  overrides: Overrides,
): Pick<Design, 'sharesReplies' | 'probes'> {
  const groups = cells.flatMap(
    (cell) => replyGroupOf({ ...cell, id: '', agent: '', task: '', repeat: 1 }) ?? [],
  );
  const canShare = realModelsOf(spec).length > 0 && new Set(groups).size < groups.length;
  const wantsProbe = overrides.probe ?? spec.probe ?? cells.some(({ lambda }) => lambda > 0);
  return {
    ...(canShare && (overrides.shareReplies ?? spec.shareReplies ?? true) && { sharesReplies: true }),
    ...(wantsProbe && canBeFaulted(spec) && { probes: true }),
  };
}

function cellsOf(epsilons: number[], lambdas: number[], quick = false): CellKey[] {
  const cell = (epsilon: number, lambda: number): CellKey => ({ epsilon, lambda, condition: 'plain' });
  if (!quick) return epsilons.flatMap((epsilon) => lambdas.map((lambda) => cell(epsilon, lambda)));
  const [epsilon, lambda] = [Math.max(...epsilons), Math.max(...lambdas)];
  return [cell(0, 0), ...(lambda > 0 ? [cell(0, lambda)] : []), ...(epsilon > 0 ? [cell(epsilon, 0)] : [])];
}

/** A standard mix has kinds that cannot apply to a given agent, which nobody expects to be met. */
function namedFaults({ spec, kinds }: LoadedSpec): string[] | undefined {
  const named = spec.faults.use.map(({ kind }) => kind);
  const isStandard = standardMixes.some(
    (which) => String(standardMix(kinds.faults, which).map(({ kind }) => kind)) === String(named),
  );
  return isStandard ? undefined : [...new Set(named)];
}

function canBeFaulted({ agents, services, faults }: Spec): boolean {
  const takesCalls = Object.values(traitsOf(services)).some(({ wire }) => wire);
  return (takesCalls || showsTools({ agents, services })) && faults.use.length > 0;
}

/** The conditions that these tasks can run under, which of them take each, and a sentence for each gap. */
function conditionsFor(
  spec: Spec,
  chosen: readonly Task[],
): { conditions: Condition[]; only?: TasksByCondition; notes: string[] } {
  // Regression tasks run beside the cells.
  const tasks = chosen.filter(({ pin }) => !pin);
  const wanted = new Set<Condition>(spec.conditions.map(({ type }) => type));
  const only: TasksByCondition = {};
  const notes: string[] = [];
  for (const [condition, key] of Object.entries(neededKeys) as [Condition, keyof Task][]) {
    const ids = tasks.filter((task) => task[key]).map(({ id }) => id);
    if (!wanted.has(condition)) {
      if (ids.length > 0)
        notes.push(
          `The "${key}" of ${count(ids.length, 'task')} went unused: "conditions" has no ${condition}.`,
        );
    } else if (ids.length === 0) {
      wanted.delete(condition);
      if (tasks.length > 0)
        notes.push(`The ${condition} condition was not measured: none of these tasks has "${key}".`);
    } else if (ids.length < tasks.length) only[condition] = ids;
  }
  return { conditions: [...wanted], notes, ...(Object.keys(only).length > 0 && { only }) };
}

function isPinned({ pin }: Task): boolean {
  return pin !== undefined;
}

/**
 * Moves the regression tasks out of the grid. With no other task there is no grid, and so no rate for a rule to check.
 */
function separatePinned<Whole extends Design>(
  { spec, placeOf }: LoadedSpec,
  design: Whole,
): { design: Whole; notes: string[] } {
  const byId = new Map(spec.tasks.filter(isPinned).map((task) => [task.id, task]));
  const pinned = design.tasks.flatMap(({ id, tags, trials }) => {
    const task = byId.get(id);
    return task ? { id, tags, trials: task.trials ?? trials, pins: task.pin ?? [] } : [];
  });
  if (pinned.length === 0) return { design, notes: [] };
  const tasks = design.tasks.filter(({ id }) => !byId.has(id));
  const cells = design.cells.filter((cell) => tasksIn({ tasks, only: design.only }, cell).length > 0);
  const apart = { ...design, tasks, pinned, cells };
  if (tasks.length > 0) return { design: apart, notes: [] };
  if (spec.gate.length > 0 && spec.tasks.every(isPinned)) {
    throw new InputError(
      'every task is pinned, and pinned tasks have no pass rate for "gate" to evaluate. Add a task with no "pin", or remove these rules.',
      placeOf(['gate']),
    );
  }
  return {
    design: { ...apart, gate: [] },
    notes:
      spec.gate.length > 0
        ? ['Only pinned tasks were run, so the rules under "gate" are not evaluated.']
        : [],
  };
}

/** Whether a relation applies hardly depends on the draw, so a few repeats show it. */
const repeatsTried = 3;

/** The most weight that the relations put on this task's input at this level. */
function reachOf(loaded: LoadedSpec, task: Task, seed: number, epsilon: number): number {
  let most = 0;
  for (let repeat = 1; repeat <= repeatsTried && most < epsilon; repeat++) {
    const first = planMessages(loaded, task, { seed, epsilon, repeat, condition: 'plain' });
    for (const { perturbations } of [first, ...(first.conversation?.turns ?? [])])
      most = Math.max(
        most,
        perturbations.reduce((sum, { weight }) => sum + Math.round(weight * 100), 0) / 100,
      );
  }
  return most;
}

function anyPerturbable(loaded: LoadedSpec, seed: number, epsilon: number): boolean {
  return loaded.spec.tasks.some((task) => !task.pin && reachOf(loaded, task, seed, epsilon) > 0);
}

/** A sentence for each level that the relations fall short of. */
export function unreachableLevels(
  loaded: LoadedSpec,
  tasks: readonly Task[],
  seed: number,
  levels: readonly number[],
): string[] {
  return levels.flatMap((epsilon) => {
    const short = tasks
      .map((task) => ({ id: task.id, reach: reachOf(loaded, task, seed, epsilon) }))
      .filter(({ reach }) => reach < epsilon);
    if (short.length === 0) return [];
    const most = short.reduce((highest, { reach }) => Math.max(highest, reach), 0);
    const which =
      short.length > 3
        ? count(short.length, 'task')
        : `${short.length > 1 ? 'tasks' : 'task'} ${listed(short.map(({ id }) => `"${id}"`))}`;
    const why =
      most === 0
        ? 'no relation changes the input within that weight'
        : `the relations that apply come to ${most} at most`;
    return `ε = ${epsilon} cannot be reached for ${which}: ${why}.`;
  });
}
