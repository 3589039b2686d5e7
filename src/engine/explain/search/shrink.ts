import { type Blame, blame } from './blame.ts';
import { type Search, type Tally, tallyOf } from './search.ts';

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

/** Repeats a candidate until it looks like the whole set or like none, and then holds it to the whole set's test. */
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
