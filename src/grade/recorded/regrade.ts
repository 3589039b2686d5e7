import type { Ending } from '../../core/ending.ts';
import type { CheckResult, Trial } from '../../core/trial.ts';
import { grade } from '../grade.ts';

const unchecked: Ending = { type: 'broke', by: 'harness', detail: 'no check could be applied to its record' };

/** A trial, graded by other checks. `imported`: its outcome was another tool's verdict, which still counts. */
export function regraded(trial: Trial, checks: CheckResult[], imported: boolean): Trial {
  const ending = checks.length === 0 && !imported && trial.ending.type !== 'broke' ? unchecked : trial.ending;
  // Another tool may pass a trial that missed some of its checks, so those are not graded again.
  const counted = imported ? checks.filter((check) => !trial.checks.includes(check)) : checks;
  const verdict = grade({ ending, checks: counted, gaveUp: trial.gaveUp });
  // A trial that its source never graded gets no pass from `never` rules alone.
  const ungraded = trial.unscored && !checks.some(({ role }) => role === 'expect');
  if (imported && (trial.outcome === 'failed' || ungraded) && verdict.violations.length === 0)
    return { ...trial, checks };
  const { unscored: _, ...rest } = trial;
  return { ...rest, checks, ...verdict };
}
