import { sum } from '../../analysis/measure/arithmetic.ts';
import { type AgentCells, cellName, trialsOf } from '../../analysis/measure/cells.ts';
import { figuresOf } from '../../analysis/measure/compare/changes.ts';
import { contendersIn } from '../../analysis/measure/compare/standings.ts';
import { groupBy } from '../../analysis/measure/grouping.ts';
import type { Run } from '../../core/run.ts';
import { sameCell } from '../../core/trial.ts';
import { type Comparison, compareWith, type Findings } from '../data/comparison.ts';
import { selectorFor } from './grounds.ts';
import { OR } from './rows.ts';
import type { Selection } from './selections.ts';

/** The trials behind the two sides of a change. */
export type Sides = Record<'before' | 'after', Selection>;

export interface FindingsView extends Findings {
  behind: {
    /** In the order of the findings' own lists. */
    differences: Sides[];
    changedTasks: Sides[];
    /** By label: its trials in the comparison's cell, on which the cost frontier rests. */
    contenders: Record<string, Selection>;
  };
}

/** All that the page of a comparison shows. */
export interface ComparisonView extends Omit<Comparison, 'holdout'>, FindingsView {
  holdout: FindingsView | null;
}

export function comparisonView(runs: readonly Run[]): ComparisonView {
  const selectors = new Map(
    contendersIn(runs).flatMap(({ label, run, agent }) => {
      const design = runs[run]?.header.design;
      return design ? [[label, selectorFor(agent, design)] as const] : [];
    }),
  );
  const select = (label: string, cells: AgentCells['cells']): Selection =>
    selectors.get(label)?.(trialsOf(cells)) ?? { filter: {}, total: 0 };

  return compareWith(runs, ({ contenders, pairs, k, cell }, { changedTasks }) => {
    const byTask = new Map(contenders.map(({ label, agent }) => [label, taskSelections(agent)]));
    const ofTask = (label: string, task: string): Selection =>
      byTask.get(label)?.(task) ?? { filter: {}, total: 0 };
    return {
      behind: {
        differences: pairs.flatMap((pair) =>
          Array.from(figuresOf(pair, k), ({ sides: [after, before] }) => ({
            before: select(pair.sides.against, before.cells),
            after: select(pair.sides.of, after.cells),
          })),
        ),
        changedTasks: changedTasks.map(({ task, of, against }) => ({
          before: ofTask(against, task),
          after: ofTask(of, task),
        })),
        contenders: Object.fromEntries(
          contenders.map(({ label, agent }) => [
            label,
            select(
              label,
              agent.cells.filter(({ key }) => sameCell(key, cell)),
            ),
          ]),
        ),
      },
    };
  });
}

function taskSelections({ cells }: AgentCells): (task: string) => Selection {
  const parts = groupBy(
    cells.flatMap(({ key, tasks }) => tasks.map(({ id, graded }) => ({ id, graded, cell: cellName(key) }))),
    ({ id }) => id,
  );
  return (task) => {
    const own = parts.get(task) ?? [];
    return {
      filter: { task, cell: own.map(({ cell }) => cell).join(OR), outcome: 'graded' },
      total: sum(own.map(({ graded }) => graded)),
    };
  };
}
