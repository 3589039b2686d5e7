import { mapValues } from '../core/json.ts';
import type { Trial, Values } from '../core/trial.ts';
import type { CheckKind } from '../grade/checks/check-kind.ts';
import { shiftedTask } from './shifted-task.ts';
import type { Spec, Task } from './spec.ts';

/** A task as it stood at the end of this trial, in which its goal may have shifted. */
export function asGraded(
  task: Task | undefined,
  { conversation }: Trial,
  spec: Pick<Spec, 'expect' | 'never'> | undefined,
  kinds: readonly CheckKind[],
): Task | undefined {
  return task && spec && conversation?.shift ? shiftedTask(task, spec, kinds) : task;
}

export function valuesOf(task: Task | undefined): Values {
  return mapValues(task?.vars ?? {}, ({ value }) => value);
}
