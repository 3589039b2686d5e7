import type { Trial } from '../core/trial.ts';

/** The audit of near misses reports these. This goes with its last caller. */
export function misspeltCalls(_trials: readonly Trial[]): string[] {
  return [];
}
