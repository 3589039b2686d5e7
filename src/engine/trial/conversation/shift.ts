import { mapValues } from '../../../core/json.ts';
import type { CheckResult } from '../../../core/trial.ts';
import { type Check, kindOf } from '../../../grade/checks/check.ts';
import type { Evidence } from '../../../grade/checks/check-kind.ts';
import { evaluate } from '../../../grade/checks/evaluate.ts';
import { isOnState, leftoversOf, shiftedTask } from '../../../spec/shift.ts';
import { nameChecks } from '../../../spec/spec.ts';
import { evidenceOf } from '../inspect.ts';
import type { TrialContext } from '../trial-context.ts';

/** The trial as it stands once the goal has shifted: the same services, with new variables and checks. */
export function withNewGoal(context: TrialContext): TrialContext {
  const { planned, run, scope } = context;
  if (!planned.task.shift) return context;
  const task = shiftedTask(planned.task, run.spec, run.kinds.checks);
  return {
    ...context,
    planned: { ...planned, task },
    scope: { ...scope, values: mapValues(task.vars, ({ value }) => value) },
  };
}

/** Whether the new goal is met so far. Null if one of its checks runs code or a model, which could change the trial. */
export async function meetsNewGoal(
  soFar: Parameters<typeof evidenceOf>[0],
  context: TrialContext,
): Promise<boolean | null> {
  const goal = withNewGoal(context);
  const { planned, run, services } = goal;
  const checks = [...planned.task.expect, ...run.spec.expect];
  const onlyLooks = (check: Check): boolean =>
    isOnState(check) || ['answer', 'called', 'wrote'].includes(kindOf(check, run.kinds.checks).subject);
  if (!checks.every(onlyLooks)) return null;
  const initial = await run.initialStates.of(planned.task.id, services.running);
  const evidence = evidenceOf(
    soFar,
    mapValues(initial, ({ tables }) => tables),
    goal,
  );
  for (const check of checks)
    if ((await evaluate(check, 'expect', run.kinds.checks, evidence)).outcome !== 'passed') return false;
  return true;
}

/** A leftover fails the trial as a missed `expect` does. It is no `never` rule, which would fail the run. */
export async function leftoverResults(
  evidence: Evidence,
  { planned: { task }, run }: TrialContext,
): Promise<CheckResult[]> {
  if (!task.shift) return [];
  const leftovers = leftoversOf(task.shift, task.vars, [...task.expect, ...run.spec.expect]);
  // Earlier replies were rightly about the old goal.
  const atEnd = { ...evidence, steps: evidence.steps.filter(({ kind }) => kind !== 'reply') };
  const results: CheckResult[] = [];
  for (const check of nameChecks(leftovers, run.kinds.checks, new Set())) {
    const result = await evaluate(check, 'never', run.kinds.checks, atEnd);
    results.push({
      ...result,
      name: `no leftover: ${check.name}`,
      role: 'expect',
      expected: `nothing left of the first goal (${result.expected.replace(/^never: /, '')})`,
    });
  }
  return results;
}
