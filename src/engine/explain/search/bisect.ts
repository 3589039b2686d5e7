import { sum } from '../../../analysis/measure/arithmetic.ts';
import { type Candidate, chanceOfLead, type Search, SIGNIFICANT, type Tally, untried } from './search.ts';

export interface Bisection {
  /** For each fork; those that were never tried have no reruns. */
  tallies: Tally[];
  /** The fork after which the chance of passing falls. Null if no fall was shown. */
  fallsAfter: number | null;
}

const BATCH = 4;
/** The belief in one place that ends the search, once the fall there is significant too. */
const SURE = 0.95;
/** No fork is tried more often. */
const MOST_TRIES = 48;

/**
 * Finds where the chance of passing falls, among forks that replay more and more of a failed trial. It keeps a belief
 * over the places, and reruns where that is most evenly split: bisection for noisy answers (Horstein, 1963).
 */
export function* bisect(forks: readonly Candidate[]): Search<Bisection> {
  const tallies = forks.map(() => untried);
  function* more(...places: number[]): Search<boolean> {
    const requests = places.map((at) => ({ candidate: forks[at] as Candidate, upTo: tries(at) + BATCH }));
    const results = yield requests;
    for (const [i, at] of places.entries()) tallies[at] = results[i] ?? untried;
    return places.every((at, i) => tries(at) >= (requests[i]?.upTo ?? 0));
  }
  const tries = (at: number): number => tallies[at]?.reruns ?? 0;
  const last = forks.length - 1;

  let going = last > 0 && (yield* more(0));
  // Bisection needs an agent that sometimes passes, so give up if none of the first reruns does.
  while (going && tallies[0]?.passed === 0) going = tries(0) < MOST_TRIES / 2 && (yield* more(0));
  while (going) {
    const belief = beliefOver(tallies);
    const best = belief.indexOf(Math.max(...belief));
    const [before = untried, after = untried] = tallies.slice(best);
    const sure = (belief[best] ?? 0) >= SURE;
    if (sure && chanceOfLead(before, after, 'passed') <= SIGNIFICANT) return { tallies, fallsAfter: best };
    // A trial that passes again from its very end did not fail because of any one step.
    if (best === last - 1 && after.reruns >= 2 * BATCH && after.passed > after.reruns / 2) break;
    // The even split may lie on one side of the likeliest place for ever, so try both sides of that place.
    const thinner = before.reruns < after.reruns ? best : best + 1;
    const next = sure ? [best, best + 1] : [(belief[best] ?? 0) > 0.5 ? thinner : middleOf(belief)];
    const open = next.filter((at) => tries(at) < MOST_TRIES);
    going = open.length > 0 && (yield* more(...open));
  }
  return { tallies, fallsAfter: null };
}

/**
 * For each place, the chance that the fall is just after it. The forks up to there share one rate, about which nothing
 * is assumed, and the later ones another, which is likely to be near 0 since the trial did fail.
 */
function beliefOver(tallies: readonly Tally[]): number[] {
  const logs = tallies
    .slice(1)
    .map(
      (_, at) => logEvidence(tallies.slice(0, at + 1), 1, 1) + logEvidence(tallies.slice(at + 1), 0.25, 3),
    );
  const weights = logs.map((log) => Math.exp(log - Math.max(...logs)));
  return weights.map((weight) => weight / sum(weights));
}

/** The log of the chance of these results, for one rate with a Beta(a, b) prior. */
function logEvidence(tallies: readonly Tally[], a: number, b: number): number {
  const passed = sum(tallies.map((tally) => tally.passed));
  const reruns = sum(tallies.map((tally) => tally.reruns));
  let log = 0;
  for (let i = 0; i < reruns; i++) log += Math.log((i < passed ? a + i : b + i - passed) / (a + b + i));
  return log;
}

/** The fork that has nearest to half of the belief before it. */
function middleOf(belief: readonly number[]): number {
  const gaps = belief.map((_, at) => Math.abs(sum(belief.slice(0, at)) - 0.5));
  return gaps.indexOf(Math.min(...gaps));
}
