import { digest } from '../../core/digest.ts';
import type { Json } from '../../core/json.ts';
import { placeholdersIn } from '../../core/template.ts';
import type { CheckResult } from '../../core/trial.ts';
import type { Check } from '../../grade/checks/check.ts';
import type { CheckKind, Evidence } from '../../grade/checks/check-kind.ts';
import { evaluate } from '../../grade/checks/evaluate.ts';
import { unknownFor } from '../../grade/checks/evidence.ts';
import type { TrialContext } from './trial-context.ts';

/**
 * Evaluates a check in any trial. In a full replay, one that needs a model or a shared service keeps its recorded
 * result, so long as the agent has done and said the same.
 */
export async function evaluateOrCarry(
  check: Check,
  role: CheckResult['role'],
  evidence: Evidence,
  { run, services }: Pick<TrialContext, 'run' | 'services'>,
): Promise<CheckResult> {
  const { tape } = services;
  if (!tape) return evaluate(check, role, run.kinds.checks, evidence);
  const isFull = tape.recorded.liveFrom === null;
  const addressed = placeholdersIn(check as Json).some(
    ({ type, name }) => type === 'reference' && services.outOfReach(name.split('.')[0] ?? ''),
  );
  const barred = addressed || (isFull && 'judge' in check);
  const refusals = services.refusals;
  const result = await evaluate(
    check,
    role,
    barred ? run.kinds.checks.map(blinded) : run.kinds.checks,
    evidence,
  );
  if (!barred && services.refusals === refusals) return result;

  const { trial } = tape.recorded;
  const recorded = trial?.checks.find(
    (other) =>
      other.role === role && other.name === result.name && (addressed || other.expected === result.expected),
  );
  const sameRubric = !recorded?.judged || recorded.judged.id === digest(check.judge ?? '');
  const kept = isFull && sameRubric && tape.fidelity(evidence.steps).divergence === null;
  if (recorded && kept && ('http' in check || !tape.answerDifference(evidence.answer))) {
    tape.note(
      `The check "${result.name}" needs a model or a shared service, so its recorded result was kept.`,
    );
    return recorded;
  }
  return unknownFor(result, outOfReach);
}

const outOfReach = 'needs a model or a shared service, which this replay leaves alone';

function blinded(kind: CheckKind): CheckKind {
  return { ...kind, observe: () => Promise.reject(new Error(outOfReach)) };
}
