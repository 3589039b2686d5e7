import type { ShiftSummary } from '../../core/conversation.ts';
import type { Trial } from '../../core/trial.ts';
import { mean, quantile, sum } from './arithmetic.ts';
import { type Cell, gradedIn, isGraded, type TaskTrials } from './cells.ts';
import { type Interval, proportion } from './interval.ts';
import { besideClean } from './stress.ts';

/** Means over tasks of the 90th percentile of a task's scores, and of the 90th less the 10th (Laban et al., arXiv 2505.06120). */
export interface ScoreRange {
  aptitude: number;
  unreliability: number;
}

export interface ShardedFigures extends ScoreRange {
  /** The same tasks in the clean cell. */
  plain: ScoreRange;
}

/** Shares of the graded trials. */
export interface MissingFieldFigures {
  asked: Interval;
  guessed: Interval;
}

/** After AgentChangeBench (arXiv 2510.18170). All but `unshifted` are of the graded trials whose goal shifted. */
export interface GoalShiftFigures {
  shifted: number;
  /** Trials, graded or errored, that ended before the shift. */
  unshifted: number;
  /** The new goal was met, whatever was left of the old. */
  recovery: Interval | null;
  leftovers: Interval | null;
  /** Means over the trials that got there. 1 is the turn of the shift itself. */
  turnsToCall: number | null;
  turnsToOutcome: number | null;
  /** Shares of all tool calls. */
  validCalls: number | null;
  repeatedCalls: number | null;
}

/** Each is null outside the cell of its condition, and where no trial was graded. */
export interface ConversationFigures {
  sharded: ShardedFigures | null;
  missingField: MissingFieldFigures | null;
  goalShift: GoalShiftFigures | null;
}

export function conversationFigures(cells: readonly Cell[], cell: Cell): ConversationFigures {
  const { condition } = cell.key;
  return {
    sharded: condition === 'sharded' ? sharded(cells, cell) : null,
    missingField: condition === 'missing-field' ? missingField(cell.trials) : null,
    goalShift: condition === 'goal-shift' && cell.trials.length > 0 ? goalShift(cell.trials) : null,
  };
}

function sharded(cells: readonly Cell[], cell: Cell): ShardedFigures | null {
  // One score has no range, and would read as perfectly reliable.
  const pairs = besideClean(cells, cell).filter(
    ({ clean, stressed }) => Math.min(clean.graded, stressed.graded) > 1,
  );
  const own = scoreRange(pairs.map(({ stressed }) => stressed));
  const plain = scoreRange(pairs.map(({ clean }) => clean));
  return own && plain && { ...own, plain };
}

function scoreRange(tasks: readonly TaskTrials[]): ScoreRange | null {
  const scores = tasks.map(({ trials }) =>
    trials
      .filter(isGraded)
      .map(({ score, outcome }) => score ?? Number(outcome === 'passed'))
      .sort((a, b) => a - b),
  );
  const at = (share: number): number | null => mean(scores.flatMap((own) => quantile(own, share) ?? []));
  const [best, worst] = [at(0.9), at(0.1)];
  return best === null || worst === null ? null : { aptitude: best, unreliability: best - worst };
}

function missingField(trials: readonly Trial[]): MissingFieldFigures | null {
  const seen = gradedIn(trials).flatMap(({ conversation }) => conversation?.missing ?? []);
  const [asked, guessed] = [shareOf(seen, (each) => each.asked), shareOf(seen, (each) => each.guessed)];
  return asked && guessed && { asked, guessed };
}

function goalShift(trials: readonly Trial[]): GoalShiftFigures {
  const shifts = gradedIn(trials).flatMap(({ conversation }) => conversation?.shift ?? []);
  const total = (kind: keyof ShiftSummary['calls']): number => sum(shifts.map(({ calls }) => calls[kind]));
  const made = total('made');
  return {
    shifted: shifts.length,
    unshifted: trials.filter(({ conversation }) => conversation?.shift === null).length,
    recovery: shareOf(shifts, ({ recovered }) => recovered),
    leftovers: shareOf(shifts, ({ leftovers }) => leftovers),
    turnsToCall: mean(shifts.flatMap(({ turnsToCall }) => turnsToCall ?? [])),
    turnsToOutcome: mean(shifts.flatMap(({ turnsToOutcome }) => turnsToOutcome ?? [])),
    validCalls: made > 0 ? total('valid') / made : null,
    repeatedCalls: made > 0 ? total('repeated') / made : null,
  };
}

function shareOf<Item>(items: readonly Item[], holds: (item: Item) => boolean): Interval | null {
  return items.length === 0 ? null : proportion(items.filter(holds).length, items.length);
}
