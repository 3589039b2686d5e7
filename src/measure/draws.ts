import type { Trial } from '../core/trial.ts';

/** How many independent tries the trials hold. Those with one task and repeat share their draws, so count once. */
export function independentDraws(trials: readonly Trial[]): number {
  return new Set(trials.map(({ task, repeat }) => `${repeat} ${task}`)).size;
}
