import { count, dollars, figure } from '../core/text.ts';
import type { Severity, Usage } from '../core/trial.ts';
import { broken, notRun, type TrialCounts } from '../measure/cells.ts';

// Wording that more than one view uses.

export const severityMeanings: Record<Severity, string> = {
  catastrophic: 'it broke a never rule',
  silent: 'it failed and did not say so',
  bounded: 'it said so, crashed or timed out',
};

/** `17 of 17 trials passed, 183 not run`. As in the rates, only graded trials could have passed. */
export function passedText(trials: TrialCounts): string {
  const { passed, failed, unscored } = trials;
  return [
    unscored && passed + failed === 0
      ? 'no graded trial'
      : `${figure(passed)} of ${count(passed + failed, 'trial')} passed`,
    broken(trials) > 0 ? `${figure(broken(trials))} errored` : [],
    unscored ? `${figure(unscored)} unscored` : [],
    notRun(trials) > 0 ? `${figure(notRun(trials))} not run` : [],
  ]
    .flat()
    .join(', ');
}

/** Tokens and cost, as far as they are known. The buckets are disjoint, so each is named. */
export function usageItems(usage: Usage): string[] {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, reasoningTokens, usd } = usage;
  const cached = (cacheReadTokens ?? 0) + (cacheWriteTokens ?? 0);
  return [
    inputTokens === null ? [] : `${count(inputTokens, 'token')} in`,
    cached === 0 ? [] : `${figure(cached)} cached`,
    outputTokens === null ? [] : `${figure(outputTokens)} out`,
    reasoningTokens ? `${figure(reasoningTokens)} reasoning` : [],
    usd === null ? [] : dollars(usd),
  ].flat();
}
