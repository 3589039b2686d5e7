// The idle control: a task's checks, put to an agent that makes no call and gives an empty answer.

import { digest } from '../../core/digest.ts';
import { type Json, mapValues } from '../../core/json.ts';
import { placeholdersIn } from '../../core/template.ts';
import type { CheckResult, Outcome } from '../../core/trial.ts';
import { kindOf } from '../../grade/checks/check.ts';
import type { Evidence } from '../../grade/checks/check-kind.ts';
import type { NamedCheck } from '../../spec/spec.ts';
import { inputText } from '../plan/input.ts';
import { evaluateOrCarry } from './carried-checks.ts';
import { evidenceOf } from './inspect.ts';
import { type TrialContext, type TrialStart, withoutServices, withServices } from './trial-context.ts';

const subjectsInRecord = ['answer', 'called', 'wrote'];

export interface RoleCheck {
  role: CheckResult['role'];
  check: NamedCheck;
}

/** The task's and the spec's, in the order in which a trial asks them. */
export function checksOf({ planned, run }: TrialStart): RoleCheck[] {
  return (['never', 'expect'] as const).flatMap((role) =>
    [...planned.task[role], ...run.spec[role]].map((check) => ({ role, check })),
  );
}

/** Grades each task once for an agent that does nothing, in the slot of its first trial. */
export class IdleControls {
  readonly #outcomes = new Map<string, Promise<Outcome>>();

  /**
   * Resolves once the slot is free for the trial. Where another slot runs the control, `outcome` may settle later.
   * It is `errored` if the control told nothing, and the task's next trial then tries again.
   */
  async before(start: TrialStart): Promise<{ outcome?: Promise<Outcome> }> {
    const { task, recorded } = start.planned;
    if (recorded || (task.nothingToDo ?? start.run.spec.nothingToDo)) return {};
    const known = this.#outcomes.get(task.id);
    if (known) return { outcome: known };
    const grading = gradeIdle(start);
    const outcome = grading
      .catch((): Outcome => 'errored')
      .then((graded) => {
        if (graded !== 'errored' && !start.signal.aborted) return graded;
        this.#outcomes.delete(task.id);
        return 'errored';
      });
    this.#outcomes.set(task.id, outcome);
    // A service that does not start for the control would not for the trial, which errors without a second wait.
    await grading;
    return { outcome };
  }
}

/** Stops at the first check that fails, so most tasks need no service to start, and few need the judge. */
async function gradeIdle(trial: TrialStart): Promise<Outcome> {
  const start = asControl(trial);
  const { kinds } = start.run;
  const checks = checksOf(start).sort((a, b) => Number('judge' in a.check) - Number('judge' in b.check));
  const needsNoService = ({ check }: RoleCheck): boolean =>
    subjectsInRecord.includes(kindOf(check, kinds.checks).subject) &&
    !placeholdersIn(check as Json).some(({ type }) => type === 'reference');

  async function grade(
    part: readonly RoleCheck[],
    evidence: Evidence,
    context: TrialContext,
  ): Promise<Outcome> {
    for (const { role, check } of part) {
      const { outcome } = await evaluateOrCarry(check, role, evidence, context);
      if (outcome === 'failed') return 'failed';
      // A `never` that breaks on an empty answer has caught nothing, so it does not show that the task can fail.
      if (outcome !== 'passed' && role === 'expect') return 'judge' in check ? 'errored' : 'failed';
    }
    return 'passed';
  }

  const bare = withoutServices(start);
  const early = await grade(checks.filter(needsNoService), idleEvidence(bare), bare);
  const rest = checks.filter((each) => !needsNoService(each));
  if (early !== 'passed' || rest.length === 0) return early;
  return withServices(start, async (context) => grade(rest, await fixtureEvidence(context), context));
}

/** The trial under an id of the task's own, which keeps apart what a service or a judge keys on `${trial.id}`. */
export function asControl(start: TrialStart): TrialStart {
  const { key } = start.planned;
  return { ...start, planned: { ...start.planned, key: { ...key, id: digest(`idle ${key.task}`) } } };
}

/** What checks see if the agent does nothing. */
export function idleEvidence(context: TrialContext, tables: Evidence['tables'] = {}): Evidence {
  const input = inputText(context.planned, context.scope);
  return evidenceOf(
    { input, result: { ending: 'answered', answer: '', stderr: '' }, steps: [] },
    tables,
    context,
  );
}

/** As `idleEvidence`, where the services are up. */
export async function fixtureEvidence(context: TrialContext): Promise<Evidence> {
  const initial = await context.run.initialStates.of(context.planned.task.id, context.services.running);
  return idleEvidence(
    context,
    mapValues(initial, ({ tables }) => tables),
  );
}
