import { InputError } from '../../core/errors.ts';
import type { Design } from '../../core/run.ts';
import { plannedCount } from './trials.ts';

// A run's header names every task, and its report holds a summary of every trial.
const mostTasks = 200_000;
const mostTrials = 10_000_000;

export function refuseOversized(design: Design): void {
  for (const [amount, most, what, fix] of [
    [design.tasks.length, mostTasks, 'tasks', 'Split them over several specs'],
    [plannedCount(design), mostTrials, 'trials', 'Lower "trials", or choose fewer cells or tasks'],
  ] as const) {
    if (amount > most)
      throw new InputError(
        `this run would have ${amount.toLocaleString('en-US')} ${what}, and the limit is ${most.toLocaleString('en-US')}. ${fix}.`,
      );
  }
}
