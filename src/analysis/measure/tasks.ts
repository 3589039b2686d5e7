import { sum } from './arithmetic.ts';
import { type Cell, gridCells } from './cells.ts';
import { groupBy } from './grouping.ts';
import type { Tally } from './pass-k.ts';

export interface TaskRecord extends Tally {
  id: string;
}

/** Tasks by how they did over the grid: passed every graded trial, some, or none. */
export interface TaskGroups {
  steady: TaskRecord[];
  /** From the lowest pass rate up. */
  flaky: TaskRecord[];
  failing: TaskRecord[];
  ungraded: TaskRecord[];
}

export function taskGroups(cells: readonly Cell[]): TaskGroups {
  const byId = groupBy(
    gridCells(cells).flatMap(({ tasks }) => tasks.filter(({ planned }) => planned > 0)),
    ({ id }) => id,
  );
  const tasks = [...byId].map(([id, parts]) => ({
    id,
    passed: sum(parts.map(({ passed }) => passed)),
    graded: sum(parts.map(({ graded }) => graded)),
  }));
  return {
    steady: tasks.filter(({ passed, graded }) => passed > 0 && passed === graded),
    flaky: tasks
      .filter(({ passed, graded }) => passed > 0 && passed < graded)
      .sort((a, b) => a.passed / a.graded - b.passed / b.graded),
    failing: tasks.filter(({ passed, graded }) => passed === 0 && graded > 0),
    ungraded: tasks.filter(({ graded }) => graded === 0),
  };
}
