import { type Bisection, bisect } from './bisect.ts';
import {
  type Candidate,
  chanceOfLead,
  type Search,
  SIGNIFICANT,
  type Tally,
  tallyOf,
  untried,
} from './search.ts';
import { blame, shrink } from './shrink.ts';

export interface SearchSpace {
  /** For each stress of the trial, the step of a fault, or null for one that holds from the start. */
  stresses: readonly (number | null)[];
  /** Their positions, the likeliest first. */
  suspects: readonly number[];
  /** The steps at which the trial can be forked, in order, and then the one after its last. */
  forkAt: readonly number[];
}

export interface Finding {
  /** `stress`: those in `keep` bring the failure about. `step`: the trial went wrong at `step`, whatever the stresses. */
  blames: 'stress' | 'step' | null;
  keep: readonly number[];
  /** False if some of `keep` may not be needed. */
  smallest: boolean;
  /** Where the chance of passing falls, if that was looked for and found. */
  step: number | null;
  /** Reruns from the start with `keep`, and with no stress. */
  stressed: Tally;
  control: Tally;
  forks: (Tally & { liveFrom: number })[];
}

/** The whole of the search: shrinks the stresses if they are to blame, and otherwise bisects the steps. */
export function* findCause({ stresses, suspects, forkAt }: SearchSpace): Search<Finding> {
  const whole = suspects.length > 0 ? yield* blame(suspects) : undefined;
  if (whole?.blamed) return { ...(yield* shrink(suspects, whole)), blames: 'stress', step: null, forks: [] };

  const upTo = (step: number): number[] => suspects.filter((at) => (stresses[at] ?? 0) < step);
  // The first fork replays nothing, so it is a rerun like any other.
  const forks = forkAt.map(
    (liveFrom, i): Candidate => ({ keep: upTo(liveFrom), ...(i > 0 && { liveFrom }) }),
  );
  const { tallies, fallsAfter }: Bisection = yield* bisect(forks);
  const step = fallsAfter === null ? null : (forkAt[fallsAfter] ?? null);
  const control = yield* tallyOf({ keep: [] }, 5);
  const tried = forkAt.flatMap((liveFrom, i) => (tallies[i]?.reruns ? [{ liveFrom, ...tallies[i] }] : []));
  const found = { smallest: true, step, control, forks: tried };

  // A fault may be fatal only on a path that the agent seldom takes, and a fork forces that path.
  const fault = step === null ? -1 : stresses.indexOf(step);
  if (step !== null && fault >= 0) {
    const spared = tallies[fallsAfter ?? 0] ?? untried;
    const struck = yield* tallyOf({ keep: upTo(step + 1), liveFrom: step }, spared.reruns);
    if (chanceOfLead(struck, spared, 'same') <= SIGNIFICANT)
      return { ...found, blames: 'stress', keep: [fault], stressed: yield* tallyOf({ keep: [fault] }, 20) };
  }
  const blames = step === null ? null : 'step';
  // Keep the stresses if the failure came back with them and never without them.
  return whole && whole.stressed.same > 0 && control.same === 0
    ? { ...found, blames, keep: suspects, smallest: false, stressed: whole.stressed }
    : { ...found, blames, keep: [], stressed: control };
}
