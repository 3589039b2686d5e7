import { InputError } from '../../core/errors.ts';
import type { Step } from '../../core/step.ts';
import { count, dollars, listed } from '../../core/text.ts';
import type { Trial } from '../../core/trial.ts';
import { totalUsage } from '../../core/usage.ts';
import { traitsOf } from '../../env/services/index.ts';
import { planOf } from '../plan/plan.ts';
import type { FailedTrial } from './stresses.ts';

export interface BudgetOptions {
  /** The most reruns. 0 only compares records. Default: 200, or 100 on a real model. */
  reruns?: number;
  /** The most to spend on a real model. Default: the spec's `budget.usd`, or else $5 if the model's prices are known. */
  usd?: number;
}

/** The most that an explanation may take. It stops as soon as it is sure. */
export interface Budget {
  reruns: number;
  realModel: boolean;
  /** Null for no limit in money. */
  usd: number | null;
  /** What the trial itself cost, as a guide to each rerun. */
  usdPerRerun: number | null;
  /** The spec's `budget.time`. */
  time: string | null;
  /** Services that were already running. Unlike a replay, each rerun writes to them. */
  shared: string[];
}

export const noBudget: Budget = {
  reruns: 0,
  realModel: false,
  usd: null,
  usdPerRerun: null,
  time: null,
  shared: [],
};

export function checkBudget({ reruns = 0, usd = 1 }: BudgetOptions): void {
  if (!Number.isInteger(reruns) || reruns < 0)
    throw new InputError(`--reruns must be a whole number, 0 or more, and not ${reruns}.`);
  if (!(usd > 0))
    throw new InputError(`--usd must be above 0, and not ${usd}. To spend nothing, use --reruns 0.`);
}

/** What a trial costs when it runs alone, with its judge and its model-played user. */
export function rerunPrice({ usage, resources, ownUsage = {} }: Trial): number | null {
  return totalUsage([...(resources.modelCalls === 0 ? [] : [usage]), ...Object.values(ownUsage)]).usd;
}

/** A probe's trial pays nothing for the replies that it takes from a record, but its reruns pay for each. */
function withReplayed(usd: number | null, steps: readonly Step[]): number | null {
  const answered = steps.filter(({ completion }) => completion);
  const live = answered.filter(({ replayed }) => !replayed).length;
  if (usd === null || live === answered.length) return usd;
  return live === 0 ? null : (usd * answered.length) / live;
}

export function budgetFor({ loaded, trial, steps }: FailedTrial, options: BudgetOptions): Budget {
  const realModel = planOf(loaded, {}).metered;
  const { budget, services } = loaded.spec;
  const price = realModel ? rerunPrice(trial) : null;
  return {
    reruns: options.reruns ?? (realModel ? 100 : 200),
    realModel,
    usd: realModel ? (options.usd ?? budget?.usd ?? (price === null ? null : 5)) : null,
    usdPerRerun: withReplayed(price, steps),
    time: budget?.time ?? null,
    shared: Object.entries(traitsOf(services)).flatMap(([name, { shared }]) => (shared ? name : [])),
  };
}

/** A sentence or two, to show before anything runs. */
export function describeBudget({ reruns, realModel, usd, usdPerRerun, time, shared }: Budget): string {
  if (reruns === 0) return 'Budget: no reruns. Only records are compared.';
  const limits = [count(reruns, 'rerun'), usd === null ? [] : dollars(usd), time ?? []].flat().join(' or ');
  const price =
    usdPerRerun === null ? 'at a cost that is not known' : `at about ${dollars(usdPerRerun)} each`;
  const writes =
    shared.length > 0
      ? ` Each rerun sends real writes to ${listed(shared.map((name) => `"${name}"`))}, which trials share; --reruns 0 sends none.`
      : '';
  return `Budget: at most ${limits}${realModel ? `, on a real model ${price}` : ''}. It stops as soon as it is sure.${writes}`;
}
