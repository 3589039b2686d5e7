import { InputError } from '../../core/errors.ts';
import type { Design } from '../../core/run.ts';
import { tasksIn } from '../../core/run.ts';
import type { LoadedSpec, Task } from '../../spec/spec.ts';

function isPinned({ pin }: Task): boolean {
  return pin !== undefined;
}

/** Sets the regression tasks apart. With no other task there is no grid, and so no rate for a rule to judge. */
export function withPinnedApart<Whole extends Design>(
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
      'every task is pinned, and pinned tasks make no rate for "gate" to judge. Add a task with no "pin", or remove these rules.',
      placeOf(['gate']),
    );
  }
  return {
    design: { ...apart, gate: [] },
    notes:
      spec.gate.length > 0 ? ['Only pinned tasks were run, so the rules under "gate" are not judged.'] : [],
  };
}
