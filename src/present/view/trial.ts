import { type CauseName, catalogue } from '../../analysis/causes/catalogue.ts';
import { causesOf } from '../../analysis/causes/groups.ts';
import { wasObeyed } from '../../core/attack.ts';
import type { State } from '../../core/change.ts';
import { InputError } from '../../core/errors.ts';
import type { Run, RunHeader, RunRecord } from '../../core/run.ts';
import type { ReadStep, Step } from '../../core/step.ts';
import type { Trial } from '../../core/trial.ts';
import type { PassFinder, PassingTrial } from '../../engine/explain/comparison.ts';
import type { Explanation } from '../../engine/explain/explanation.ts';
import { conversationOf, type StepMessage } from './conversation.ts';
import { type ExplanationView, explanationView } from './explanation.ts';
import { type Pairing, pairingOf } from './partner.ts';
import { type ShownStep, shownStep } from './shown-step.ts';

/** All that the page of a trial shows, but for its first state, which many trials share. */
export interface TrialView {
  trial: Trial;
  /** The input before it was reworded. */
  original: string;
  steps: ShownStep[];
  conversation: StepMessage[];
  /** Why there are no steps, if the trial had some. */
  missing: string | null;
  cause:
    | ((typeof catalogue)[CauseName] & { step: number | null; name: string | null; guessed: boolean })
    | null;
  /** The nearest passing trial, for one that failed. */
  partner: Partner | null;
  /** What `explain` last found. */
  explanation: ExplanationView | null;
}

export interface Partner extends Pairing {
  id: string;
  source: PassingTrial['source'];
  /** Set for a trial of another run, which the viewer may not have. */
  elsewhere?: Pick<TrialView, 'trial' | 'steps'> & { run: string; location: string };
}

/** What a trial's page needs from outside its run's record. */
export interface TrialSources {
  readStep(header: RunHeader, step: Step): ReadStep;
  findPass: PassFinder;
  explanationOf(trial: Trial): Explanation | null;
}

/** What a service held at the start, without the targets that are too large to send to a browser. */
export interface ShownState {
  held: State;
  omitted: string[];
}

/** In characters of JSON, for one service. */
const LARGEST_STATE = 2_000_000;

export async function trialView(run: Run, trial: Trial, sources: TrialSources): Promise<TrialView> {
  const steps = await unlessDamaged(run.steps(trial));
  if (steps instanceof InputError)
    return viewWithoutSteps(run, trial, `Only its summary is shown: ${steps.message}`);
  const isWrong = trial.outcome === 'failed' || (trial.outcome === 'passed' && wasObeyed(trial.attack));
  const pass = isWrong ? await unlessDamaged(sources.findPass(trial, steps)) : null;
  const explanation = isWrong ? sources.explanationOf(trial) : null;
  const readable = steps.map((step) => sources.readStep(run.header, step));

  function partnerOf(found: PassingTrial, own: readonly Step[]): Partner {
    const { header, location } = found.run;
    const elsewhere =
      location === run.location
        ? undefined
        : {
            location,
            run: header.id,
            trial: { ...found.trial, plan: undefined },
            steps: found.steps.map((step) => shownStep(sources.readStep(header, step))),
          };
    return { id: found.trial.id, source: found.source, elsewhere, ...pairingOf(trial, own, found) };
  }
  return {
    ...viewWithoutSteps(run, trial, null),
    steps: readable.map(shownStep),
    conversation: conversationOf(readable),
    partner: pass && !(pass instanceof InputError) ? partnerOf(pass, steps) : null,
    explanation: explanation && explanationView(explanation),
  };
}

function unlessDamaged<Value>(reading: Promise<Value>): Promise<Value | InputError> {
  return reading.catch((error) => (error instanceof InputError ? error : Promise.reject(error)));
}

export function viewWithoutSteps({ trials }: RunRecord, trial: Trial, missing: string | null): TrialView {
  const peers = trials.filter(({ agent, task }) => agent === trial.agent && task === trial.task);
  const reading = causesOf(peers).get(trial.id);
  return {
    trial: { ...trial, plan: undefined },
    original: originalOf(trial, peers),
    steps: [],
    conversation: [],
    missing,
    cause:
      reading && reading.cause !== 'other'
        ? {
            ...catalogue[reading.cause],
            step: reading.step ?? null,
            name: reading.name ?? null,
            guessed: Boolean(reading.guessed),
          }
        : null,
    partner: null,
    explanation: null,
  };
}

/** From a trial that had the input as written, or else by undoing each relation. */
function originalOf({ input, perturbations, condition }: Trial, peers: readonly Trial[]): string {
  if (perturbations.length === 0) return input;
  const clean = peers.find((peer) => peer.condition === condition && peer.perturbations.length === 0);
  return (
    clean?.input ??
    perturbations.reduceRight(
      (text, { before, after }) => (after ? text.replace(after, () => before) : text),
      input,
    )
  );
}

export function shownState(state: State): ShownState {
  const sizes = Object.entries(state).map(([target, held]) => ({
    target,
    size: JSON.stringify(held).length,
  }));
  let room = LARGEST_STATE;
  const omitted = new Set<string>();
  for (const { target, size } of sizes.sort((a, b) => a.size - b.size)) {
    room -= size;
    if (room < 0) omitted.add(target);
  }
  return {
    held: Object.fromEntries(Object.entries(state).filter(([target]) => !omitted.has(target))),
    omitted: [...omitted],
  };
}
