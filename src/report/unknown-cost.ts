import { atPointer, isObject } from '../core/json.ts';
import type { Source } from '../core/run.ts';
import { count } from '../core/text.ts';
import type { Trial } from '../core/trial.ts';

/** Why a run's tokens or cost are not known, and what would provide them. */
export function unknownCost(source: Source, trials: readonly Trial[]): string[] {
  if (source.type !== 'spec') return [];
  const called = trials.filter(({ resources }) => resources.modelCalls);
  const uncounted = called.filter(({ usage }) => usage.inputTokens === null).length;
  const unpriced = called.filter(({ usage }) => usage.inputTokens !== null && usage.usd === null).length;
  // Nobody expects a script to have a price.
  const hasRealModel = Object.values(atPointer(source.spec, '/services') ?? {}).some(
    (service) => isObject(service) && service.type === 'model' && service.upstream,
  );
  const warnings: string[] = [];
  if (uncounted > 0) {
    warnings.push(
      `Tokens and cost are unknown in ${count(uncounted, 'trial')}: a model's reply was unfinished or gave no usage. A Chat Completions stream gives it when the agent sends stream_options: { include_usage: true }.`,
    );
  }
  if (unpriced > 0 && hasRealModel) {
    warnings.push(
      `Cost is unknown in ${count(unpriced, 'trial')}: a model has no known price. Give it one under the service's "prices".`,
    );
  }
  return warnings;
}
