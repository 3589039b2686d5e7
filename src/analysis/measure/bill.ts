import type { RunRecord } from '../../core/run.ts';
import type { Paid } from '../../core/shared-replies.ts';
import { paidFor, type Trial, unsharedBill } from '../../core/trial.ts';
import { noUsage, totalUsage } from '../../core/usage.ts';
import { sum } from './arithmetic.ts';
import { ownUsage } from './cost.ts';

/** What a run really spent. Each agent's `cost` and `usage` are what its trials would have taken alone. */
export interface Bill {
  /** In all, with Seatrial's own models. Null if some part of it is not known. */
  usd: number | null;
  /** The agents' models, in the sweep. */
  sweep: Paid;
  /** The same, had no reply been shared. */
  unshared: Paid;
  probe: Paid | null;
}

/** Null for a run in which no agent is known to have called a model. */
export function billOf({ trials, probe }: RunRecord): Bill | null {
  const unshared = totalOf(trials, unsharedBill);
  if (!unshared.modelCalls) return null;
  const probed = probe?.run?.trials;
  const parts = { sweep: totalOf(trials, paidFor), probe: probed ? totalOf(probed, paidFor) : null };
  const own = [trials, probed ?? []].flatMap((each) => Object.values(ownUsage(each)));
  const { usd } = totalUsage([parts.sweep.usage, parts.probe?.usage ?? noUsage, ...own]);
  return { usd, unshared, ...parts };
}

function totalOf(trials: readonly Trial[], partOf: (trial: Trial) => Paid): Paid {
  const parts = trials.filter((trial) => partOf(trial).modelCalls !== 0);
  return {
    modelCalls: sum(parts.map((trial) => partOf(trial).modelCalls ?? 0)),
    usage: parts.length > 0 ? totalUsage(parts.map((trial) => partOf(trial).usage)) : noUsage,
  };
}
