import type { Expense } from '../../core/own-model.ts';
import type { Trial } from '../../core/trial.ts';
import { totalUsage, type Usage } from '../../core/usage.ts';
import { sum } from './arithmetic.ts';
import { tally } from './cells.ts';
import { groupBy } from './grouping.ts';

/** In US dollars. What errored trials spent is in every figure, though they are not counted as trials. */
export interface Cost {
  total: number | null;
  perTrial: number | null;
  perSuccess: number | null;
  perThousand: number | null;
}

/** Each trial's cost; null if any is unknown. Among priced trials, one that called no model cost nothing. */
export function costsOf(trials: readonly Trial[]): number[] | null {
  if (trials.every(({ usage }) => usage.usd === null)) return null;
  const costs = trials.map(({ usage, resources }) => usage.usd ?? (resources.modelCalls === 0 ? 0 : null));
  return costs.every((each) => each !== null) ? costs : null;
}

export function cost(trials: readonly Trial[]): Cost {
  const costs = costsOf(trials);
  const total = costs && sum(costs);
  const { passed, graded } = tally(trials);
  const per = (count: number): number | null => (total === null || count === 0 ? null : total / count);
  return { total, perTrial: per(graded), perSuccess: per(passed), perThousand: per(graded / 1000) };
}

/** What the agent's own model calls used over these trials. */
export function agentUsage(trials: readonly Trial[]): Usage {
  function* usages(): Generator<Usage> {
    for (const trial of trials) if (trial.resources.modelCalls !== 0) yield trial.usage;
  }
  return totalUsage(usages());
}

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
