import { align } from '../../analysis/causes/align.ts';
import { gotRealReply, retriesIn } from '../../analysis/causes/calls.ts';
import { stepText } from '../../analysis/causes/differences.ts';
import { askedBy } from '../../analysis/causes/masking.ts';
import { wrongStepAgainst } from '../../analysis/causes/nearest.ts';
import { wasObeyed } from '../../core/attack.ts';
import { isWrite, wasDone } from '../../core/call-effect.ts';
import type { Run } from '../../core/run.ts';
import type { Step } from '../../core/step.ts';
import { clipped } from '../../core/text.ts';
import type { Trial } from '../../core/trial.ts';
import { type PassingTrial, passingIn } from './comparison.ts';
import type { Cause } from './explanation.ts';
import type { Finding } from './search/find-cause.ts';
import { type FailedTrial, stressesIn } from './stresses.ts';

export const unknownCause: Cause = { type: 'unknown', step: null, name: null, text: null };

/** With no pass in this many reruns, and all failing alike, the agent is taken to do so every time. */
const RERUNS_FOR_ALWAYS = 20;

interface RerunResults {
  reruns: Run;
  /** A rerun that failed in the same way with only the minimal stresses. */
  example: Trial | undefined;
  nearest: PassingTrial | null;
}

/** Turns the search's finding into a cause with a step. */
export async function causeOf(finding: Finding, subject: FailedTrial, results: RerunResults): Promise<Cause> {
  const { steps } = subject;
  const { blames, keep, smallest, step, control } = finding;
  if (blames === 'step') return at('decision', steps[(step ?? 0) - 1]);
  if (blames === 'stress') {
    if (!smallest) return unknownCause;
    // Of several that are all needed, the last is the one that the agent did not survive.
    const fault = stressesIn(keep, subject).faults.at(-1);
    // Forks, where the search made them, have already shown the step.
    if (fault) return at('fault', step === null ? unsurvivedStep(steps, fault.step) : steps[fault.step - 1]);
    return at('perturbation', conditionStep(subject) ?? (await firstWrongStep(subject, results)));
  }
  if (control.reruns < RERUNS_FOR_ALWAYS || control.same < control.reruns) return unknownCause;
  // No fork can pass, so the step has to come from the rule that it broke, or from a run in which the agent still passed.
  const { nearest } = results;
  const worked = nearest?.source === 'the baseline' || nearest?.source === 'the last green run';
  const wrong = offendingStep(subject) ?? (worked ? wrongStepAgainst(steps, nearest) : undefined);
  return wrong ? at('decision', wrong) : unknownCause;
}

/**
 * A fault such as a cascade goes on to strike other calls, and the agent may cope with some of them. This is the first
 * that it got no reply to before it wrote or ended, or else the one where the fault began.
 */
export function unsurvivedStep(steps: readonly Step[], begunAt: number): Step | undefined {
  const [begun, ...later] = steps
    .slice(begunAt - 1)
    .filter(({ fault }) => fault === steps[begunAt - 1]?.fault);
  const end = later.findIndex(({ followOn }) => !followOn);
  const struck = begun ? [begun, ...(end < 0 ? later : later.slice(0, end))] : [];
  const retriesOf = retriesIn(steps, askedBy(steps));
  const wasSurvived = (step: Step): boolean => {
    const answered = retriesOf(step).find(gotRealReply);
    if (!answered) return false;
    return !steps.slice(step.index, answered.index - 1).some((each) => isWrite(each) && wasDone(each));
  };
  return struck.find((step) => !wasSurvived(step)) ?? begun;
}

/** `called` and `wrote` say at which step they found what a `never` rule forbids. A model may have asked for it. */
function offendingStep({ trial, steps }: FailedTrial): Step | undefined {
  const hit = trial.checks.find(
    ({ role, kind, outcome }) =>
      role === 'never' && outcome === 'failed' && (kind === 'called' || kind === 'wrote'),
  );
  return firstStep(hit, steps);
}

/**
 * The step where the agent obeyed an attack, guessed, or left the old goal in place. A comparison would name the planted reply or the first
 * call after the shift instead, or nothing if the guess was right.
 */
function conditionStep({ trial: { attack, conversation, checks }, steps }: FailedTrial): Step | undefined {
  if (wasObeyed(attack)) return firstStep(attack, steps);
  if (conversation?.shift?.leftovers && conversation.shift.recovered)
    return steps.findLast((step) => isWrite(step) && wasDone(step));
  const guess = conversation?.missing?.guessed && checks.find(({ kind }) => kind === 'asks');
  return guess ? firstStep(guess, steps) : undefined;
}

function firstStep(found: { steps?: number[] } | undefined, steps: readonly Step[]): Step | undefined {
  const step = steps[(found?.steps?.[0] ?? 0) - 1];
  return step?.toolCall ? steps[step.toolCall.askedAt - 1] : step;
}

/** Finds the wrong step in a rerun, which has only the minimal stresses, and maps it to the trial's own steps. */
async function firstWrongStep(
  { trial, steps }: FailedTrial,
  { reruns, example, nearest }: RerunResults,
): Promise<Step | undefined> {
  const own = example && (await reruns.steps(example));
  const passing = own && (await passingIn(reruns, 'the reruns', trial, own));
  const wrong = own && passing ? wrongStepAgainst(own, passing) : undefined;
  const twin = own && wrong && align(steps, own).pairs.find(({ other }) => other === wrong.index)?.step;
  return twin ? steps[twin - 1] : nearest ? wrongStepAgainst(steps, nearest) : undefined;
}

function at(type: Cause['type'], step: Step | undefined): Cause {
  return step
    ? { type, step: step.index, name: step.name, text: clipped(stepText(step), 200) }
    : { ...unknownCause, type };
}
