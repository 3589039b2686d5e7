import type { TasksByCondition } from '../../core/run.ts';
import { count } from '../../core/text.ts';
import type { Condition } from '../../core/trial.ts';
import { neededKeys } from '../../spec/conditions.ts';
import type { Spec, Task } from '../../spec/spec.ts';

/** The conditions that these tasks can run under, which of them take each, and a sentence for each gap. */
export function conditionsFor(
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
