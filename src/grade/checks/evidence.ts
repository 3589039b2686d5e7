import type { Step } from '../../core/step.ts';
import type { CheckResult } from '../../core/trial.ts';
import type { Check } from './check.ts';
import { matcherOf } from './matchers.ts';

/** What a check can need of a trial, besides the state of its services. `tool-calls` go by name, and `requests` by route. */
export type Need =
  'answer' | 'tool-calls' | 'requests' | 'arguments' | 'changes' | 'live-service' | 'program' | 'judge';

export type Verdict = Pick<CheckResult, 'role' | 'outcome'>;

/** Something that a trial's evidence cannot show. A check that needs it gives `unknown`. */
export interface Gap {
  of: Need;
  /** It can follow "it": `needs the answer, which is not recorded`. */
  reason: string;
  /** True if none of it is there, so that the check is not even tried. */
  total?: true;
  /** For a gap that bears on only some of the checks with that need. */
  bearsOn?(check: Check, verdict: Verdict): boolean;
}

/** The result of a check that lacks its evidence. `reason` can follow "it". */
export function unknownFor(check: Omit<CheckResult, 'outcome' | 'found'>, reason: string): CheckResult {
  const { name, role, kind, expected } = check;
  return { name, role, kind, outcome: 'unknown', expected, found: `it ${reason}`, lacks: reason };
}

/** A model's reply that we could not read may have asked for any tool inside the agent. */
export function gapsInSteps(steps: readonly Step[]): Gap[] {
  const step = steps.find(({ unread }) => unread !== undefined);
  if (!step) return [];
  return [
    {
      of: 'tool-calls',
      reason: `needs every tool call, and ${step.name} had something that could not be read (${step.unread})`,
      // Calls to a service that the check names are seen on their way there.
      bearsOn: ({ service }) => service === undefined || service === step.service || step.service === null,
    },
  ];
}

/** The first gap that could change this verdict. `lists` is the check kind's. */
export function gapUnder<Own extends Gap>(
  check: Check,
  verdict: Verdict,
  { needs, lists }: { needs: readonly Need[]; lists?: boolean },
  gaps: readonly Own[],
): Own | undefined {
  if (lists && isSettled(check, verdict)) return undefined;
  // Code of the user's, or a judge, that finds fault with part of a trial would find it in the whole.
  const failureStands = !lists && verdict.outcome === 'failed' && !('answer' in check);
  return gaps.find(
    (gap) =>
      needs.includes(gap.of) && (gap.total || !failureStands) && (gap.bearsOn?.(check, verdict) ?? true),
  );
}

export function held({ role, outcome }: Verdict): boolean {
  return outcome === (role === 'expect' ? 'passed' : 'failed');
}

/** Whether the verdict rests on something that was found, so that a longer list would give the same. */
function isSettled(check: Check, verdict: Verdict): boolean {
  if ('before' in check || 'after' in check || verdict.outcome === 'errored') return false;
  const { name = 'exists', operand = true } = matcherOf(check) ?? {};
  const seeksNone = name === 'atMost' || (['exists', 'count'].includes(name) && !operand);
  return seeksNone
    ? !held(verdict)
    : ['exists', 'atLeast', 'contains', 'matches'].includes(name) && held(verdict);
}
