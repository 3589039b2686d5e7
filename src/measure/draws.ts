import type { Trial } from '../core/trial.ts';
import { sum } from './arithmetic.ts';

/** How many independent tries the trials hold. Those with one task and repeat share their draws, so count once. */
export function independentDraws(trials: readonly Trial[]): number {
  const repeats = new Map<string, Set<number>>();
  for (const { task, repeat } of trials) {
    const seen = repeats.get(task);
    if (seen) seen.add(repeat);
    else repeats.set(task, new Set([repeat]));
  }
  return sum([...repeats.values()].map(({ size }) => size));
}
