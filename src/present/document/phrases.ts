import { broken, notRun, type TrialCounts } from '../../analysis/measure/cells.ts';
import { signed } from '../../analysis/measure/compare/difference.ts';
import { type Interval, rateText } from '../../analysis/measure/interval.ts';
import { count, dollars, figure } from '../../core/text.ts';
import type { Severity, Trial } from '../../core/trial.ts';
import type { Usage } from '../../core/usage.ts';
import type { AgentReport } from '../data/agent-report.ts';
import type { Report } from '../data/report.ts';
import type { Status } from '../data/status.ts';
import { type Inline, type ListItem, styled, type Tone } from './model.ts';

// Wording that several documents and the viewer share.

export const severityMeanings: Record<Severity, string> = {
  catastrophic: 'it broke a never rule',
  silent: 'it failed and did not say so',
  bounded: 'it said so, crashed or timed out',
};

const statusTones: Record<Exclude<Status, 'no gate'>, Tone> = {
  pass: 'green',
  fail: 'red',
  inconclusive: 'yellow',
  broken: 'yellow',
  unscored: 'yellow',
};

/** The word that opens a report. */
export function statusWord(status: Status): Inline {
  return status === 'no gate' ? status : styled(statusTones[status], status.toUpperCase());
}

/** The word for how a trial ended. */
export function outcomeWord({ outcome, unscored }: Pick<Trial, 'outcome' | 'unscored'>): string {
  return unscored ? 'unscored' : outcome;
}

/** `17 of 17 trials passed, 183 not run`. As in the rates, only graded trials could have passed. */
export function passedText(trials: TrialCounts, running = false): string {
  const { passed, failed, unscored } = trials;
  return [
    unscored && passed + failed === 0
      ? 'no graded trial'
      : `${figure(passed)} of ${count(passed + failed, 'trial')} passed`,
    broken(trials) > 0 ? `${figure(broken(trials))} errored` : [],
    unscored ? `${figure(unscored)} unscored` : [],
    notRun(trials) > 0 ? `${figure(notRun(trials))} ${running ? 'still to come' : 'not run'}` : [],
  ]
    .flat()
    .join(', ');
}

/** Tokens and cost, as far as they are known. No token is counted twice, so cached and reasoning tokens are added on. */
export function usageItems(usage: Usage): string[] {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, reasoningTokens, usd } = usage;
  const cached = (cacheReadTokens ?? 0) + (cacheWriteTokens ?? 0);
  const plus = (tokens: number | null, kind: string): string =>
    tokens ? ` + ${figure(tokens)} ${kind}` : '';
  return [
    inputTokens === null ? [] : `${count(inputTokens, 'token')} in${plus(cached, 'cached')}`,
    outputTokens === null ? [] : `${figure(outputTokens)} out${plus(reasoningTokens, 'reasoning')}`,
    usd === null ? [] : dollars(usd),
  ].flat();
}

/** A drop as a signed change: a drop of 0.12 is `−0.120`. */
export function dropText(drop: number): string {
  return signed(-drop, rateText);
}

/** The same, with its interval. */
export function dropEstimate({ value, low, high }: Interval): Inline {
  return { kind: 'estimate', value: dropText(value), interval: `${dropText(high)} to ${dropText(low)}` };
}

export function caveatItems({ warnings, notes }: Pick<Report, 'warnings' | 'notes'>): ListItem[] {
  return [
    ...warnings.map((text) => ({ label: styled('yellow', 'Warning'), text })),
    ...notes.map((text) => ({ label: 'Note', text })),
  ];
}

/** What the count of trials that broke a `never` rule rests on, and what the probe adds to it. */
export function harmedNote(rules: number, { graded, distinct, probed }: AgentReport['harmed']): string {
  return [
    `${count(rules, 'rule')}, every cell`,
    distinct < graded ? count(distinct, 'distinct execution') : [],
    probed > 0 ? `${count(probed, 'hit')} in the probe` : [],
  ]
    .flat()
    .join(' · ');
}
