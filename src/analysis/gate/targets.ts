import { type Design, tasksIn } from '../../core/run.ts';
import type { CellKey, Condition } from '../../core/trial.ts';
import { type AgentCells, levels, tally } from '../measure/cells.ts';
import { gridOver } from '../measure/compare/common.ts';
import { mapTasks, narrowed } from '../measure/compare/subsets.ts';
import type { Rule } from './rules.ts';

/** The trials behind one figure that a rule evaluates. */
export interface Target {
  /** Those that the figure needs, whether or not the design runs them. */
  cells: CellKey[];
  tasks: string[];
  /** Set when the rule evaluates each task apart. */
  task: string | null;
  /** Set when it evaluates each attack apart. */
  attack?: string;
}

export function targetsOf(rule: Rule, design: Design): Target[] {
  const covered = design.tasks.filter(
    ({ id, tags }) => (rule.task ?? id) === id && (rule.tag === undefined || tags.includes(rule.tag)),
  );
  const targets = cellGroups(rule, design).flatMap((cells): Target[] => {
    const held = new Set(cells.flatMap((key) => tasksIn({ ...design, tasks: covered }, key)));
    const tasks = covered.filter((task) => held.has(task)).map(({ id }) => id);
    if (tasks.length === 0) return [];
    return rule.perTask
      ? tasks.map((task) => ({ cells, tasks: [task], task }))
      : [{ cells, tasks, task: null }];
  });
  // Pooled, an attack that always works would hide among those that never do.
  const attacks = rule.attack === undefined ? design.attacks : [rule.attack];
  return rule.figure.condition === 'attack' && attacks
    ? targets.flatMap((target) => attacks.map((attack) => ({ ...target, attack })))
    : targets;
}

function cellGroups(rule: Rule, { cells }: Design): CellKey[][] {
  const { span, reads = () => true } = rule.figure;
  if (span === 'run') return [cells.filter(reads)];
  if (span === 'grid') return [gridOver(cells)];
  if (rule.everyCell) return cells.map((key) => [key]);
  const condition = (rule.condition ?? rule.figure.condition ?? 'plain') as Condition;
  if (condition !== 'plain') return [[{ epsilon: 0, lambda: 0, condition }]];
  const along = (axis: 'epsilon' | 'lambda'): number[] => {
    const level = rule[axis];
    return level === undefined ? levels(cells, axis) : [level];
  };
  return along('epsilon').flatMap((epsilon) =>
    along('lambda').map((lambda) => [{ epsilon, lambda, condition }]),
  );
}

export function fewestTrials(tasks: readonly { trials: number }[]): number {
  return tasks.reduce((fewest, { trials }) => Math.min(fewest, trials), Number.POSITIVE_INFINITY);
}

/** The agent's trials that a target covers. One that broke before its attack was noted, or never ran, may be of any attack. */
export function coveredBy(whole: AgentCells, target: Target): AgentCells {
  const agent = narrowed(whole, target);
  if (target.attack === undefined) return agent;
  return mapTasks(agent, ({ tasks }) =>
    tasks.map(({ id, planned, trials }) => {
      const own = trials.filter(({ attack }) => !attack || attack.name === target.attack);
      return { id, planned: planned - trials.length + own.length, trials: own, ...tally(own) };
    }),
  );
}
