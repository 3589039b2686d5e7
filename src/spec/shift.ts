import { parseVariable } from '../agents/rewording/variables.ts';
import { type Json, mapValues } from '../core/json.ts';
import { placeholdersIn } from '../core/template.ts';
import type { Trial, Values } from '../core/trial.ts';
import type { Variable } from '../core/variable.ts';
import type { Check, CheckKind } from '../grade/checks/check.ts';
import type { Conversation } from './conversation-schema.ts';
import { nameChecks, type Spec, type Task } from './spec.ts';

type Shift = NonNullable<Conversation['shift']>;
type Vars = Record<string, Variable>;

/** Checks on what is there at the end. One on calls or writes would go on holding after the agent has undone its work. */
const stateSubjects = ['sql', 'http', 'file', 'redis', 's3'];

export function isOnState(check: Check): boolean {
  return stateSubjects.some((subject) => subject in check);
}

export function variablesIn(value: unknown): string[] {
  return placeholdersIn((value ?? null) as Json).flatMap(({ type, name }) =>
    type === 'variable' ? name : [],
  );
}

/** The variables that the shift gives a value they did not have. A new value may itself be another variable, as from a table. */
export function changedBy({ vars: given = {} }: Shift, vars: Vars): Vars {
  const next = mapValues(given, (declared) => {
    const [, other = ''] = (typeof declared === 'string' && /^\{\{\s*([^{}]+?)\s*\}\}$/.exec(declared)) || [];
    return (Object.hasOwn(vars, other) && vars[other]) || parseVariable(declared);
  });
  return Object.fromEntries(Object.entries(next).filter(([name, { text }]) => text !== vars[name]?.text));
}

/** What must no longer hold once the goal has shifted. `expect` is all that the old goal had to meet. */
export function leftoversOf(shift: Shift, vars: Vars, expect: readonly Check[]): Check[] {
  const changed = changedBy(shift, vars);
  return (
    shift.leftovers ??
    expect.filter(
      (check) => isOnState(check) && variablesIn(check).some((name) => Object.hasOwn(changed, name)),
    )
  );
}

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
