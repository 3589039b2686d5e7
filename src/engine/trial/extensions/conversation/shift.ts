import { isCallTo } from '../../../../agents/users/user.ts';
import type { ShiftSummary } from '../../../../core/conversation.ts';
import { asText } from '../../../../core/json.ts';
import type { Step } from '../../../../core/step.ts';
import type { CheckResult } from '../../../../core/trial.ts';
import { type Check, type Evidence, evidenceWith, kindOf } from '../../../../grade/checks/check.ts';
import { evaluate, expectationOf } from '../../../../grade/checks/evaluate.ts';
import { changedBy, isOnState, leftoversOf, shiftedTask } from '../../../../spec/shift.ts';
import { nameChecks, type Task } from '../../../../spec/spec.ts';
import { evidenceOf } from '../../checks.ts';
import { type TrialContext, withTask } from '../../context.ts';
import type { AgentRun } from '../../extension.ts';
import { callsByTurn, carries, countCalls } from './calls.ts';

/** The trial as it stands once the goal has shifted. */
export function withNewGoal(context: TrialContext): TrialContext {
  const {
    planned: { task },
    run,
  } = context;
  return task.shift ? withTask(context, shiftedTask(task, run.spec, run.kinds.checks)) : context;
}

/** Whether the new goal is met so far. Null if one of its checks runs code or a model, which could change the trial. */
export async function meetsNewGoal(
  soFar: Parameters<typeof evidenceOf>[0],
  context: TrialContext,
): Promise<boolean | null> {
  const goal = withNewGoal(context);
  const { planned, run } = goal;
  const checks = [...planned.task.expect, ...run.spec.expect];
  const onlyLooks = (check: Check): boolean =>
    isOnState(check) || ['answer', 'called', 'wrote'].includes(kindOf(check, run.kinds.checks).subject);
  if (!checks.every(onlyLooks)) return null;
  const evidence = evidenceOf(soFar, goal);
  for (const check of checks)
    if ((await evaluate(check, 'expect', run.kinds.checks, evidence)).outcome !== 'passed') return false;
  return true;
}

/** A leftover fails the trial as a missed `expect` does. It is not recorded as a `never` rule, which would fail the whole run. */
export async function leftoverResults(
  evidence: Evidence,
  { planned: { task }, run }: TrialContext,
): Promise<CheckResult[]> {
  if (!task.shift) return [];
  const leftovers = leftoversOf(task.shift, task.vars, [...task.expect, ...run.spec.expect]);
  // Earlier replies were rightly about the old goal.
  const atEnd = evidenceWith(evidence, { steps: evidence.steps.filter(({ kind }) => kind !== 'reply') });
  const results: CheckResult[] = [];
  for (const check of nameChecks(leftovers, run.kinds.checks, new Set())) {
    const result = await evaluate(check, 'never', run.kinds.checks, atEnd);
    results.push({
      ...result,
      name: `no leftover: ${check.name}`,
      role: 'expect',
      expected: `nothing left of the first goal (${expectationOf(check, run.kinds.checks, atEnd.scope)})`,
    });
  }
  return results;
}

interface ShiftFacts {
  /** The turn of the shift. */
  turn: number;
  progress: readonly (boolean | null)[];
  /** Those of the new goal. */
  checks: readonly CheckResult[];
  leftovers: readonly CheckResult[];
}

export function shiftSummary(
  { steps, result }: AgentRun,
  task: Task,
  { turn, progress, checks, leftovers }: ShiftFacts,
): ShiftSummary {
  const calls = callsByTurn(steps);
  const relevant = calls.find((call) => call.turn >= turn && isRelevant(call.step, task));
  const recovered = result.ending === 'answered' && checks.every(({ outcome }) => outcome === 'passed');
  return {
    turn,
    recovered,
    leftovers: leftovers.some(({ outcome }) => outcome === 'failed'),
    turnsToCall: relevant ? relevant.turn - turn + 1 : null,
    turnsToOutcome: recovered && !progress.includes(null) ? progress.lastIndexOf(false) + 2 : null,
    calls: countCalls(calls),
  };
}

function isRelevant(step: Step, { shift, vars }: Task): boolean {
  if (!shift) return false;
  if (shift.relevant) return isCallTo(shift.relevant, step);
  return Object.values(changedBy(shift, vars)).some(({ value }) => carries(step, asText(value)));
}
