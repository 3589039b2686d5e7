import { count, listed } from '../../core/text.ts';
import type { LoadedSpec, Task } from '../../spec/spec.ts';
import { planMessages } from './input.ts';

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

export function anyPerturbable(loaded: LoadedSpec, seed: number, epsilon: number): boolean {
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
