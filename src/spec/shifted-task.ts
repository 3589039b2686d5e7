import type { CheckKind } from '../grade/checks/check-kind.ts';
import { nameChecks } from './names.ts';
import { changedBy } from './shift.ts';
import type { Spec, Task } from './spec.ts';

/** A task once its goal has shifted: with the new variables and checks. */
export function shiftedTask(
  task: Task,
  spec: Pick<Spec, 'expect' | 'never'>,
  kinds: readonly CheckKind[],
): Task {
  const { shift } = task;
  if (!shift) return task;
  const taken = new Set([...spec.expect, ...spec.never, ...task.never].map(({ name }) => name));
  return {
    ...task,
    vars: { ...task.vars, ...changedBy(shift, task.vars) },
    expect: shift.expect ? nameChecks(shift.expect, kinds, taken) : task.expect,
  };
}
