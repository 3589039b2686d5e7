// Decides whose fault a broken check is. It is the agent's if the check breaks twice on what the agent left, and
// works on fresh services.

import { HarnessError } from '../../core/errors.ts';
import type { Step } from '../../core/step.ts';
import type { CheckResult, Trial } from '../../core/trial.ts';
import type { Evidence } from '../../grade/checks/check.ts';
import { grade } from '../../grade/grade.ts';
import type { Task } from '../../spec/spec.ts';
import { checksOf, idleEvidence, runCheck } from './checks.ts';
import { readInitialState, type TrialContext, type TrialStart, withServices, withTask } from './context.ts';

/** Whether only broken checks kept a trial from a grade, and they break again. A brief outage is not the agent's fault. */
export async function checksBreakAgain(
  trial: Trial,
  steps: readonly Step[],
  context: TrialContext,
): Promise<boolean> {
  const broken = trial.checks.filter(({ outcome }) => outcome === 'errored');
  if (trial.outcome !== 'errored' || trial.ending.type !== 'answered' || broken.length === 0) return false;
  if (broken.some(({ kind }) => kind === 'judge')) return false;
  const breaks = await askAgain(trial, context, { input: trial.input, answer: trial.answer ?? '', steps });
  return breaks.filter(Boolean).length === broken.length;
}

/** The trial as a failure of the agent, if its broken checks work on fresh services. Otherwise it stays errored. */
export async function blameBrokenChecks(trial: Trial, task: Task, start: TrialStart): Promise<Trial> {
  const breaks = await withServices(start, (context) => askAgain(trial, withTask(context, task), {})).catch(
    (error: unknown) => {
      if (error instanceof HarnessError) return [true];
      throw error;
    },
  );
  if (breaks.includes(true)) return trial;
  const checks = trial.checks.flatMap((check) => (check.outcome === 'errored' ? asFailure(check) : check));
  return { ...trial, checks, ...grade({ ...trial, checks }) };
}

/** For each of the trial's broken checks, whether it breaks here too. `work` is what the agent did, if anything. */
async function askAgain(trial: Trial, context: TrialContext, work: Partial<Evidence>): Promise<boolean[]> {
  await readInitialState(context);
  const evidence = { ...idleEvidence(context), ...work };
  const breaks: boolean[] = [];
  for (const each of checksOf(context)) {
    if (trial.checks.some(({ name, outcome }) => name === each.check.name && outcome === 'errored'))
      breaks.push((await runCheck(each, evidence, context)).outcome === 'errored');
  }
  return breaks;
}

/** A `never` rule that cannot be read was neither hit nor kept, so it is unknown, and the failure is a result of its own. */
function asFailure(check: CheckResult): CheckResult[] {
  const found = `that the agent's work broke the check: ${check.found}`;
  if (check.role === 'expect') return [{ ...check, outcome: 'failed', found }];
  const name = `a verdict on "${check.name}"`;
  return [
    { ...check, outcome: 'unknown' },
    { ...check, name, role: 'expect', outcome: 'failed', expected: name, found },
  ];
}
