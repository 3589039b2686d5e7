import type { Trial } from '../../../core/trial.ts';
import { sum } from '../arithmetic.ts';
import { independentDraws } from '../draws.ts';
import { groupBy } from '../grouping.ts';
import { clopperPearson } from '../interval.ts';
import { overTasks, ratio } from './bootstrap.ts';
import type { Measured } from './reading.ts';

export function byTask<Item extends Trial>(trials: readonly Item[]): Item[][] {
  return [...groupBy(trials, ({ task }) => task).values()];
}

/** The mean of a score from 0 to 1 over one or more trials, from any cells. */
export function trialMean<Item extends Trial>(
  trials: readonly Item[],
  score: (trial: Item) => number,
): Measured {
  return overTasks({
    rows: byTask(trials).map((own) => [sum(own.map(score)), own.length]),
    of: ratio,
    atLeast: (value, tail) => clopperPearson(value, independentDraws(trials), tail),
  });
}
