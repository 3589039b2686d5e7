import type { CellKey } from '../../core/trial.ts';
import { type Cell, cellAt, type TaskTrials } from './cells.ts';

export type StressKind = 'fault' | 'prompt' | 'environment';

const alone: Record<StressKind, (key: CellKey) => boolean> = {
  fault: ({ condition, epsilon, lambda }) => condition === 'plain' && epsilon === 0 && lambda > 0,
  prompt: ({ condition, epsilon, lambda }) => condition === 'plain' && epsilon > 0 && lambda === 0,
  environment: ({ condition }) => condition === 'environment',
};

/** The cell with that stress and no other, at the highest level run. */
export function hardestCell(cells: readonly Cell[], kind: StressKind): Cell | undefined {
  const level = ({ key }: Cell): number => key.epsilon + key.lambda;
  return cells.filter(({ key }) => alone[kind](key)).sort((a, b) => level(b) - level(a))[0];
}

/** The tasks that have a graded trial both in the clean cell and in `cell`. */
export function besideClean(
  cells: readonly Cell[],
  cell: Cell,
): { clean: TaskTrials; stressed: TaskTrials }[] {
  const byId = new Map(cell.tasks.map((task) => [task.id, task]));
  return (cellAt(cells, 0, 0)?.tasks ?? []).flatMap((clean) => {
    const stressed = byId.get(clean.id);
    return stressed && clean.graded > 0 && stressed.graded > 0 ? { clean, stressed } : [];
  });
}
