import type { Expense } from '../../core/own-model.ts';
import type { Trial } from '../../core/trial.ts';
import { totalUsage } from '../../core/usage.ts';
import { groupBy } from './grouping.ts';

/** What Seatrial's own models used over these trials, for each role that was asked. */
export function ownUsage(trials: readonly Trial[]): NonNullable<Trial['ownUsage']> {
  const bills = trials.flatMap((trial) => Object.entries(trial.ownUsage ?? {}));
  return Object.fromEntries(
    [...groupBy(bills, ([role]) => role as Expense)].map(([role, own]) => [
      role,
      totalUsage(own.map(([, usage]) => usage)),
    ]),
  );
}
