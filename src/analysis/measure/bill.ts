import type { RunRecord } from '../../core/run.ts';
import type { Paid } from '../../core/shared-replies.ts';
import { paidFor, type Trial, unsharedBill } from '../../core/trial.ts';
import { noUsage, totalUsage, type Usage } from '../../core/usage.ts';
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
  let modelCalls = 0;
  // One at a time, since a list of a million would be most of a report's memory.
  function* usages(): Generator<Usage> {
    yield noUsage;
    for (const trial of trials) {
      const part = partOf(trial);
      modelCalls += part.modelCalls ?? 0;
      if (part.modelCalls !== 0) yield part.usage;
    }
  }
  const usage = totalUsage(usages());
  return { modelCalls, usage };
}
