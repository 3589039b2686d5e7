import type { Trial } from '../../core/trial.ts';
import { gradedIn, tally } from './cells.ts';
import { independentDraws } from './draws.ts';
import { clopperPearson, type Interval } from './interval.ts';
import type { Tally } from './pass-k.ts';

export interface PooledRate extends Interval, Tally {}

/** The pass rate of trials from any cells. Its interval counts each task and repeat once. */
export function pooledRate(trials: readonly Trial[]): PooledRate | null {
  const { passed, graded } = tally(trials);
  if (graded === 0) return null;
  const value = passed / graded;
  return { value, ...clopperPearson(value, independentDraws(gradedIn(trials))), passed, graded };
}
