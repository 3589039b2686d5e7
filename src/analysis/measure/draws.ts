import type { Trial } from '../../core/trial.ts';

/** Repeats up to here are each a bit of one small integer, since a set for each task would outweigh its trials. */
const BITS = 30;

/** How many independent tries the trials hold. Those with one task and repeat share their draws, so count once. */
export function independentDraws(trials: readonly Trial[]): number {
  const [early, late] = [new Map<string, number>(), new Map<string, Set<number>>()];
  let draws = 0;
  for (const { task, repeat } of trials) {
    if (repeat <= BITS) {
      const [seen, bit] = [early.get(task) ?? 0, 1 << (repeat - 1)];
      if ((seen & bit) === 0) draws++;
      early.set(task, seen | bit);
    } else {
      const seen = late.get(task) ?? new Set();
      if (!seen.has(repeat)) draws++;
      late.set(task, seen.add(repeat));
    }
  }
  return draws;
}
