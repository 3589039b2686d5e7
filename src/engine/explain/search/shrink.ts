import { chanceOfLead, type Search, SIGNIFICANT, type Tally, tallyOf, untried } from './search.ts';

export interface Shrunk extends Pick<Blame, 'stressed' | 'control'> {
  keep: readonly number[];
  /** False if the reruns ran out first, so that some of these may not be needed. */
  smallest: boolean;
}

/** How much likelier one answer must be than the other (Wald, 1945). */
const ODDS = 30;
const MOST_TRIES = 30;

/**
 * A set of the blamed stresses that still fails in the same way, and from which none can be dropped. `suspects` has
 * the likeliest first. Each is tried alone, since one is usually enough; failing that, they are dropped one by one.
 */
export function* shrink(suspects: readonly number[], whole: Blame): Search<Shrunk> {
  let best: Shrunk = { ...whole, keep: suspects, smallest: true };
  for (const suspect of suspects.length > 1 ? suspects : []) {
    const found = yield* attempt([suspect], whole);
    if (found === 'spent') return { ...best, smallest: false };
    if (found) return found;
  }
  // Dropping one may free another that was tried before it, so it goes round until nothing more will go.
  for (let untested = [...suspects]; untested.length > 0 && best.keep.length > 2; ) {
    const dropped = untested.pop();
    const found = yield* attempt(
      best.keep.filter((each) => each !== dropped),
      whole,
    );
    if (found === 'spent') return { ...best, smallest: false };
    if (found) [best, untested] = [found, [...found.keep]];
  }
  return best;
}

/** Reruns a subset until its failure rate matches the whole set's or the control's. A match with the whole set is confirmed by `blame`. */
function* attempt(keep: readonly number[], { stressed, control }: Blame): Search<Shrunk | 'spent' | null> {
  const [high, low] = [rateOf(stressed), rateOf(control)];
  for (let upTo = 2; upTo <= MOST_TRIES; upTo += 2) {
    const { reruns, same } = yield* tallyOf({ keep }, upTo);
    if (reruns < upTo) return 'spent';
    const odds = (high / low) ** same * ((1 - high) / (1 - low)) ** (reruns - same);
    if (odds <= 1 / ODDS) return null;
    if (odds >= ODDS) break;
  }
  const { blamed, spent, ...tallies } = yield* blame(keep);
  if (spent) return 'spent';
  return blamed ? { keep, smallest: true, ...tallies } : null;
}

/** Laplace's rule, so that five failures in five do not make one pass impossible. */
function rateOf({ reruns, same }: Tally): number {
  return (same + 1) / (reruns + 2);
}

interface Blame {
  /** True if the failure is clearly more common under the stresses than without them. */
  blamed: boolean;
  /** True if the reruns ran out before that was settled. */
  spent: boolean;
  stressed: Tally;
  control: Tally;
}

/** Five against five is the least that can be significant. */
const SAMPLE_SIZES = [5, 10, 20, 30, 40];
/** A failure that has not come back after this many reruns is too rare to shrink. */
const GIVE_UP_AFTER = 20;

/** Reruns a trial with these stresses and with none, until it is clear whether they matter. */
export function* blame(keep: readonly number[]): Search<Blame> {
  let [stressed, control] = [untried, untried];
  for (const upTo of SAMPLE_SIZES) {
    stressed = yield* tallyOf({ keep }, upTo);
    if (stressed.same > 0) control = yield* tallyOf({ keep: [] }, upTo);
    const chance = chanceOfLead(stressed, control, 'same');
    if (chance <= SIGNIFICANT) return { blamed: true, spent: false, stressed, control };
    if (Math.min(stressed.reruns, stressed.same > 0 ? control.reruns : upTo) < upTo)
      return { blamed: false, spent: true, stressed, control };
    // Bisection needs reruns too, and can still find a fault that is given up on here.
    const unlikely = control.same >= 3 && chance > (upTo < GIVE_UP_AFTER ? 0.4 : 0.05);
    const hopeless = stressed.same === 0 ? upTo >= GIVE_UP_AFTER : unlikely;
    if (hopeless) break;
  }
  return { blamed: false, spent: false, stressed, control };
}
