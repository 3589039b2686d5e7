import type { Design } from '../../core/run.ts';
import { gateRules } from './cases.ts';
import { ruleName } from './rules.ts';
import type { RuleResult } from './verdict.ts';

export type RuleName = Pick<RuleResult, 'agent' | 'rule'>;

/** The rules that a run of this design will report, whatever its trials show. What they show may add others. */
export function plannedRules(design: Design, hasBaseline: boolean): RuleName[] {
  const forEach = (rules: string[]): RuleName[] =>
    design.agents.flatMap((agent) => rules.map((rule) => ({ agent, rule })));
  return [
    ...forEach([...new Set(design.never.map(({ name }) => `never ${name}`))]),
    ...forEach((design.pinned ?? []).map(({ id }) => `pinned ${id}`)),
    ...gateRules(design, hasBaseline).flatMap((rule) =>
      rule.agent === undefined ? forEach([ruleName(rule)]) : { agent: rule.agent, rule: ruleName(rule) },
    ),
  ];
}
