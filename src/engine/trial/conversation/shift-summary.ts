import { isCallTo } from '../../../agents/users/user.ts';
import type { ShiftSummary } from '../../../core/conversation.ts';
import { asText } from '../../../core/json.ts';
import type { Step } from '../../../core/step.ts';
import type { CheckResult } from '../../../core/trial.ts';
import { changedBy } from '../../../spec/shift.ts';
import type { Task } from '../../../spec/spec.ts';
import type { Turn } from '../turn.ts';
import { callsByTurn, carries, countCalls } from './calls.ts';

interface ShiftFacts {
  /** The turn of the shift. */
  turn: number;
  progress: readonly (boolean | null)[];
  /** Those of the new goal. */
  checks: readonly CheckResult[];
  leftovers: readonly CheckResult[];
}

export function shiftSummary(
  { steps, result }: Turn,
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
