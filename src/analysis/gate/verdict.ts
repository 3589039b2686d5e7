import type { ReportedDiagnostic } from '../../core/diagnostic.ts';
import type { CellKey } from '../../core/trial.ts';

export type Verdict = 'pass' | 'fail' | 'inconclusive';

/** Why a verdict is inconclusive. */
export type Doubt =
  | 'no-stress'
  | 'not-run'
  | 'no-data'
  | 'no-baseline'
  | 'nothing-shared'
  | 'partial-baseline'
  | 'ungraded'
  | 'judge'
  | 'diagnostic'
  | 'too-few-trials';

/** A figure with its 95% bounds, in US dollars, milliseconds, steps or as a share. Null where one side has none. */
export interface JsonInterval {
  value: number;
  low: number | null;
  high: number | null;
}

export interface Finding {
  verdict: Verdict;
  doubt: Doubt | null;
  /** What the verdict rests on, in words. */
  detail: string;
  /** From the graded trials, as in the report. A pass^1 that a judge has a part in is the corrected one, if there is any. */
  estimate: JsonInterval | null;
  /** This run minus the baseline, for a rule against one. */
  difference: JsonInterval | null;
  /** About how many trials of each task would decide it, if the estimate held. */
  trialsNeeded: number | null;
}

/** A finding, with the round that settled it if that came before the last. */
export interface EarlyFinding extends Finding {
  round?: number;
}

export interface CellFinding extends CellKey, Finding {
  /** Set when the rule evaluates each task apart. */
  task: string | null;
  /** Set for `attackSuccess`, which is evaluated for each attack apart. */
  attack?: string;
}

/** One rule, for one agent. Its figures belong to the cell or task that `detail` describes. */
export interface RuleResult extends Omit<Finding, 'verdict'> {
  /** `pass^1 ≥ 0.8 at λ 0.2`, or `never double-refund`. */
  rule: string;
  /** The name of the `never` rule, or the id of the pinned task, that it judges. */
  never?: string;
  pinned?: string;
  /** As written in the rule. Null for a `never` rule. */
  metric: string | null;
  agent: string;
  /** Null for a rule whose agent is not in the run, or not in the baseline. */
  verdict: Verdict | null;
  /** Empty for a rule that is not evaluated cell by cell. */
  cells: CellFinding[];
}

export interface Gate {
  /** Null when no rule was evaluated. */
  verdict: Verdict | null;
  rules: RuleResult[];
  /** The run compared against, and how many tasks and cells the two share. */
  baseline: { id: string; name: string; tasks: number; cells: number; paired: boolean } | null;
  /** Set when the verdict needs none of the planned trials that have not run, under `--until-decided` or a budget. */
  stoppedEarly: { trials: number; planned: number } | null;
  /** What a reader of the verdict must know. Whole sentences. */
  notes: string[];
  diagnostics: ReportedDiagnostic[];
}

/** One failure fails the whole, and the whole passes only if every part does. */
export function overall(parts: readonly { verdict: Verdict | null }[]): Verdict | null {
  const gravestFirst: Verdict[] = ['fail', 'inconclusive', 'pass'];
  return gravestFirst.find((verdict) => parts.some((part) => part.verdict === verdict)) ?? null;
}

const noFigures = { estimate: null, difference: null, trialsNeeded: null };

export function decided(verdict: 'pass' | 'fail', detail: string): Finding {
  return { verdict, doubt: null, detail, ...noFigures };
}

export function inconclusive(doubt: Doubt, detail: string): Finding {
  return { verdict: 'inconclusive', doubt, detail, ...noFigures };
}
