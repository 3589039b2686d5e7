import { chanceOfLead, type Search, SIGNIFICANT, type Tally, tallyOf, untried } from './search.ts';

export interface Blame {
  /** True if the failure is clearly more common under the stresses than without them. */
  blamed: boolean;
  /** True if the reruns ran out before that was settled. */
  spent: boolean;
  stressed: Tally;
  control: Tally;
}

/** Five against five is the least that can be significant. */
const LOOKS = [5, 10, 20, 30, 40];
/** A failure that has not come back after this many reruns is too rare to shrink. */
const PATIENCE = 20;

/** Reruns a trial with these stresses and with none, until it is clear whether they matter. */
export function* blame(keep: readonly number[]): Search<Blame> {
  let [stressed, control] = [untried, untried];
  for (const upTo of LOOKS) {
    stressed = yield* tallyOf({ keep }, upTo);
    if (stressed.same > 0) control = yield* tallyOf({ keep: [] }, upTo);
    const chance = chanceOfLead(stressed, control, 'same');
    if (chance <= SIGNIFICANT) return { blamed: true, spent: false, stressed, control };
    if (Math.min(stressed.reruns, stressed.same > 0 ? control.reruns : upTo) < upTo)
      return { blamed: false, spent: true, stressed, control };
    // Bisection needs reruns too, and can still find a fault that is given up on here.
    const unlikely = control.same >= 3 && chance > (upTo < PATIENCE ? 0.4 : 0.05);
    const hopeless = stressed.same === 0 ? upTo >= PATIENCE : unlikely;
    if (hopeless) break;
  }
  return { blamed: false, spent: false, stressed, control };
}
