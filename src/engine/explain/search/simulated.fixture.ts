import { seededRandom } from '../../../core/random.ts';
import { findCause, type SearchSpace } from './find-cause.ts';
import { type Candidate, untried } from './search.ts';

/** Follows the search on an agent that fails, always in the one way, with the chance that `failure` gives. */
export function simulate(
  subject: SearchSpace,
  failure: (candidate: Candidate) => number,
  seed: number,
  budget = 200,
) {
  const random = seededRandom('simulated', seed);
  const tallies = new Map();
  const search = findCause(subject);
  let reruns = 0;
  let turn = search.next();
  while (!turn.done) {
    turn = search.next(
      turn.value.map(({ candidate, upTo }) => {
        const key = JSON.stringify([candidate.keep.toSorted(), candidate.liveFrom]);
        const tally = { ...(tallies.get(key) ?? untried) };
        for (; tally.reruns < upTo && reruns < budget; tally.reruns++, reruns++)
          tally[random() < failure(candidate) ? 'same' : 'passed']++;
        tallies.set(key, tally);
        return tally;
      }),
    );
  }
  return { ...turn.value, reruns };
}
