import { inconclusive, overall, type RuleResult } from '../../analysis/gate/verdict.ts';
import { count, listed } from '../../core/text.ts';
import type { CheckResult, Trial } from '../../core/trial.ts';
import type { Report } from '../../present/report.ts';

export interface Recheck {
  /** The names of the checks that were worked out anew. The others kept the results that they had in the run. */
  applied: string[];
  /** Checks that the record cannot answer, with the number of trials in which it cannot. */
  needsLive: { name: string; role: CheckResult['role']; reason: string; trials: number }[];
  /** Trials whose outcome is not what it was. */
  changed: { trial: string; from: Trial['outcome']; to: Trial['outcome'] }[];
}

export function tallied(all: readonly CheckResult[]): Recheck['needsLive'] {
  const byCheck = new Map<string, Recheck['needsLive'][number]>();
  for (const { name, role, found, lacks: reason = `gave no verdict (${found})` } of all) {
    const key = `${role} ${name}`;
    const known = byCheck.get(key) ?? { name, role, reason, trials: 0 };
    byCheck.set(key, { ...known, trials: known.trials + 1 });
  }
  return [...byCheck.values()];
}

export function noteOn({ applied, changed }: Recheck, imported: boolean): string {
  const names =
    applied.length > 5 ? count(applied.length, 'check') : listed(applied.map((name) => `"${name}"`));
  return [
    applied.length > 0 ? `Regraded from the record by ${names}.` : 'No new check was applied.',
    `The outcome changed in ${count(changed.length, 'trial')}.`,
    imported ? 'A trial that failed in its source still fails.' : [],
    'The stored run is as it was, and other commands show its own grades.',
  ]
    .flat()
    .join(' ');
}

/** Names each check that was not made, and keeps a gate from passing without it. */
export function withGaps(whole: Report, recheck: Recheck): Report & { recheck: Recheck } {
  const { applied, needsLive } = recheck;
  const warnings = needsLive.map(({ name, reason, trials }) =>
    applied.includes(name)
      ? `"${name}" could not be applied to ${count(trials, 'trial')}, since it ${reason}.`
      : `"${name}" was not applied, since it ${reason}. These figures leave it out: run the spec to check it.`,
  );
  const owed = needsLive.filter(({ name, role }) => role === 'expect' && !applied.includes(name));
  const doubts = (whole.gate.verdict === null ? [] : whole.agents).flatMap((agent) =>
    owed.map(
      ({ name, reason }): RuleResult => ({
        rule: `expect ${name}`,
        metric: null,
        agent: agent.name,
        ...inconclusive('no-data', `it ${reason}`),
        cells: [],
      }),
    ),
  );
  const rules = [...whole.gate.rules, ...doubts];
  return {
    ...whole,
    gate: { ...whole.gate, rules, verdict: overall(rules) },
    warnings: [...warnings, ...whole.warnings],
    recheck,
  };
}
