import type { AgentResult } from '../agents/agent-kind.ts';
import { answered, type Ending } from '../core/ending.ts';
import type { Breakage } from '../core/service.ts';
import type { CheckResult, Trial } from '../core/trial.ts';

type Grade = Pick<Trial, 'ending' | 'outcome' | 'severity' | 'reason' | 'violations' | 'unscored'>;

/** How a trial ended. A breakage that can be survived does not count in a trial that passes in spite of it. */
export function endingOf(
  result: AgentResult,
  breakages: readonly (Breakage & { by: 'service' | 'harness' })[],
  checks: readonly CheckResult[],
): Ending {
  const wouldPass =
    result.ending === 'answered' &&
    checks.every(({ role, outcome }) => outcome === 'passed' || (role === 'never' && outcome !== 'errored'));
  const breakage = breakages.find(({ survivable }) => !(survivable && wouldPass));
  const agent = result.ending === 'failed' ? (result.how ?? 'crashed') : undefined;
  if (breakage) return { type: 'broke', by: breakage.by, detail: breakage.reason, ...(agent && { agent }) };
  if (result.ending === 'answered') return answered;
  return agent
    ? { type: agent, by: 'agent', detail: result.reason }
    : { type: 'broke', by: 'harness', detail: `the agent ${result.reason}\n${result.stderr}`.trim() };
}

/** Decides the outcome of any trial: live, replayed, rechecked or collected. The first of these that applies wins. */
export function grade({ ending, checks, gaveUp }: Pick<Trial, 'ending' | 'checks' | 'gaveUp'>): Grade {
  const first = (role: CheckResult['role'], outcome: CheckResult['outcome']): CheckResult | undefined =>
    checks.find((check) => check.role === role && check.outcome === outcome);
  const violations = checks.flatMap(({ name, role, outcome }) =>
    role === 'never' && outcome === 'failed' ? name : [],
  );
  const graded = (
    outcome: Trial['outcome'],
    reason: string | null,
    severity: Trial['severity'] = null,
  ): Grade => ({
    ending,
    outcome,
    severity,
    reason,
    violations,
  });

  const hit = first('never', 'failed');
  if (hit) return graded('failed', `never rule "${hit.name}" was hit: found ${hit.found}`, 'catastrophic');
  if (ending.type === 'broke') return graded('errored', ending.detail);
  if ('detail' in ending) return graded('failed', `the agent ${ending.detail}`, 'bounded');
  // Before a missed check: if only failures were graded while a check gives no verdict, the rate would be biased to 0.
  const broken = checks.find(({ outcome }) => outcome === 'errored');
  if (broken) return graded('errored', `check "${broken.name}" broke: ${broken.found}`);
  // An unknown `never` leaves the trial its grade. The rule is inconclusive instead.
  const unknown = first('expect', 'unknown');
  if (unknown)
    return {
      ...graded('errored', `check "${unknown.name}" has no verdict: ${unknown.found}`),
      unscored: true,
    };
  const missed = first('expect', 'failed');
  if (!missed) return graded('passed', null);
  const severity = gaveUp === null ? null : gaveUp ? 'bounded' : 'silent';
  return graded('failed', `expected ${missed.expected}, found ${missed.found}`, severity);
}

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
