import { mapValues } from '../../../core/json.ts';
import type { CheckResult } from '../../../core/trial.ts';
import { type Check, kindOf } from '../../../grade/checks/check.ts';
import type { Scene } from '../../../grade/checks/check-kind.ts';
import { evaluate } from '../../../grade/checks/evaluate.ts';
import { nameChecks } from '../../../spec/names.ts';
import { isOnState, leftoversOf } from '../../../spec/shift.ts';
import { shiftedTask } from '../../../spec/shifted-task.ts';
import { sceneOf } from '../inspect.ts';
import type { Setting } from '../setting.ts';

/** The trial as it stands once the goal has shifted: the same world, with new variables and checks. */
export function withNewGoal(setting: Setting): Setting {
  const { planned, stage, scope } = setting;
  if (!planned.task.shift) return setting;
  const task = shiftedTask(planned.task, stage.spec, stage.kinds.checks);
  return {
    ...setting,
    planned: { ...planned, task },
    scope: { ...scope, values: mapValues(task.vars, ({ value }) => value) },
  };
}

/** Whether the new goal is met so far. Null if one of its checks runs code or a model, which could change the trial. */
export async function meetsNewGoal(
  soFar: Parameters<typeof sceneOf>[0],
  setting: Setting,
): Promise<boolean | null> {
  const goal = withNewGoal(setting);
  const { planned, stage, world } = goal;
  const checks = [...planned.task.expect, ...stage.spec.expect];
  const onlyLooks = (check: Check): boolean =>
    isOnState(check) || ['answer', 'called', 'wrote'].includes(kindOf(check, stage.kinds.checks).subject);
  if (!checks.every(onlyLooks)) return null;
  const initial = await stage.initialStates.of(planned.task.id, world.running);
  const scene = sceneOf(
    soFar,
    mapValues(initial, ({ tables }) => tables),
    goal,
  );
  for (const check of checks)
    if ((await evaluate(check, 'expect', stage.kinds.checks, scene)).outcome !== 'passed') return false;
  return true;
}

/** A leftover fails the trial as a missed `expect` does. It is no `never` rule, which would fail the run. */
export async function leftoverResults(
  scene: Scene,
  { planned: { task }, stage }: Setting,
): Promise<CheckResult[]> {
  if (!task.shift) return [];
  const leftovers = leftoversOf(task.shift, task.vars, [...task.expect, ...stage.spec.expect]);
  // Earlier replies were rightly about the old goal.
  const atEnd = { ...scene, steps: scene.steps.filter(({ kind }) => kind !== 'reply') };
  const results: CheckResult[] = [];
  for (const check of nameChecks(leftovers, stage.kinds.checks, new Set())) {
    const result = await evaluate(check, 'never', stage.kinds.checks, atEnd);
    results.push({
      ...result,
      name: `no leftover: ${check.name}`,
      role: 'expect',
      expected: `nothing left of the first goal (${result.expected.replace(/^never: /, '')})`,
    });
  }
  return results;
}
