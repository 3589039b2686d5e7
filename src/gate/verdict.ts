import type { CellKey } from '../core/trial.ts';
import type { Interval } from '../measure/interval.ts';

export type Verdict = 'pass' | 'fail' | 'inconclusive';

/** Why a verdict is inconclusive. */
export type Doubt = 'no-stress' | 'not-run' | 'ungraded' | 'too-few-trials';

export interface Finding {
  verdict: Verdict;
  doubt: Doubt | null;
  /** What the verdict rests on, in words. */
  detail: string;
}

export interface CellFinding extends CellKey, Finding {
  /** From the graded trials, as in the report's grid. */
  estimate: Interval | null;
  /** About how many trials of each task would decide it, if the estimate held. */
  trialsNeeded: number | null;
}

/** One rule, for one agent. */
export interface RuleResult extends Omit<Finding, 'verdict'> {
  /** `pass^1 ≥ 0.8 at λ 0.2`, or `never double-refund`. */
  rule: string;
  agent: string;
  /** Null for a rule whose agent was left out of the run. */
  verdict: Verdict | null;
  /** Empty for a rule that is not judged cell by cell. */
  cells: CellFinding[];
}

export interface Gate {
  /** Null when no rule was judged. */
  verdict: Verdict | null;
  rules: RuleResult[];
}

/** One failure fails the whole, and the whole passes only if every part does. */
export function overall(parts: readonly { verdict: Verdict | null }[]): Verdict | null {
  const gravestFirst: Verdict[] = ['fail', 'inconclusive', 'pass'];
  return gravestFirst.find((verdict) => parts.some((part) => part.verdict === verdict)) ?? null;
}

export function decided(verdict: 'pass' | 'fail', detail: string): Finding {
  return { verdict, doubt: null, detail };
}

export function inconclusive(doubt: Doubt, detail: string): Finding {
  return { verdict: 'inconclusive', doubt, detail };
}
