import type { Step } from '../../core/step.ts';
import type { Condition, FaultHit, Perturbation, Trial } from '../../core/trial.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { pinsFor } from './pins.ts';
import { rewordedBy } from './rewording.ts';
import type { Case } from './search/inquiry.ts';
import type { Candidate } from './search/search.ts';

/** Everything that set a trial apart from a clean one. */
export interface Stresses {
  faults: FaultHit[];
  perturbations: Perturbation[];
  /** A stress beside the grid, which is kept or dropped whole. */
  condition: Condition | null;
}

/** A failed trial, with all that it takes to run it again. */
export interface Subject {
  loaded: LoadedSpec;
  trial: Trial;
  steps: Step[];
  planned: PlannedTrial;
  /** The same in the grid, for a trial from beside it. */
  plain: PlannedTrial;
}

/** The searches know stresses by position: the faults, then the perturbations, then any condition. */
export function caseOf(subject: Subject): Case {
  const { trial, steps, planned, plain } = subject;
  const others = perturbationsOf(subject).length + Number(planned !== plain);
  const stresses = [...trial.faults.map(({ step }) => step), ...Array<null>(others).fill(null)];
  const mishandled = (at: number): number => Number(stresses[at] === trial.signs?.mishandled?.step);
  const calls = steps.filter(({ kind, request }) => request && kind !== 'session').map(({ index }) => index);
  return {
    stresses,
    suspects: stresses.map((_, at) => at).sort((a, b) => mishandled(b) - mishandled(a)),
    forkAt: [...calls, steps.length + 1],
  };
}

export function stressesIn(keep: readonly number[], subject: Subject): Stresses {
  const [{ faults }, { key }, perturbations] = [subject.trial, subject.planned, perturbationsOf(subject)];
  return {
    faults: faults.filter((_, at) => keep.includes(at)),
    perturbations: perturbations.filter((_, at) => keep.includes(faults.length + at)),
    condition: keep.includes(faults.length + perturbations.length) ? key.condition : null,
  };
}

/** The trial that tries a candidate, but for its weather. */
export function plannedFor({ keep, liveFrom }: Candidate, subject: Subject): PlannedTrial {
  const { loaded, steps, planned, plain } = subject;
  const { faults, perturbations, condition } = stressesIn(keep, subject);
  const base = condition ? planned : plain;
  return {
    ...base,
    ...(perturbations.length < perturbationsOf(subject).length && rewordedBy(perturbations, loaded, base)),
    pins: pinsFor(faults, steps, planned.pins),
    recorded: liveFrom === undefined ? undefined : { steps, liveFrom, resendsShared: true },
  };
}

/** The input's are as today's spec gives them, and those of later messages as far as the conversation got. */
function perturbationsOf({ trial, planned }: Subject): Perturbation[] {
  return [...planned.perturbations, ...trial.perturbations.filter(({ turn }) => turn)];
}
