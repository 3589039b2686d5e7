import type { Design } from '../../core/run.ts';
import { listed, some } from '../../core/text.ts';
import { sameCell } from '../../core/trial.ts';
import { sum } from '../measure/arithmetic.ts';
import type { AgentCells } from '../measure/cells.ts';
import { TAIL } from '../measure/interval.ts';
import type { Baseline } from './baseline.ts';
import { wholeResult } from './rule-result.ts';
import { type Rule, rulesOf } from './rules.ts';
import { type Target, targetsOf } from './targets.ts';
import { type Doubt, inconclusive, type RuleResult } from './verdict.ts';

/** One rule for one agent, with the figures to judge. */
export interface Case {
  rule: Rule;
  agent: AgentCells;
  targets: Target[];
}

/** What there is to judge, in the order of the rules. Where there is nothing, the result that says why. */
export function casesOf(
  design: Design,
  agents: readonly AgentCells[],
  baseline: Baseline | undefined,
): (Case | RuleResult)[] {
  const written = rulesOf(design);
  const implied = baseline ? rulesOf({ gate: [{ metric: 'pass^1', baseline: true }] }) : [];
  const judgesBaseline = ({ limit, agent }: Rule): boolean =>
    limit === null && design.agents.includes(agent ?? design.agents[0] ?? '');
  const rules = written.some(judgesBaseline)
    ? written
    : [...written, ...implied.map((rule) => ({ ...rule, everyCell: true }))];
  return rules.flatMap((rule) => {
    const subjects = agents.filter(({ name }) => (rule.agent ?? name) === name);
    if (rule.agent !== undefined && subjects.length === 0) return notJudged(rule, rule.agent, 'was not run');
    return subjects.map((agent) => caseOf(rule, agent, design, baseline));
  });
}

/** Each figure judged is one more chance to fail a sound agent, so they share the tail (Bonferroni). */
export function failingTailOf(cases: readonly (Case | RuleResult)[]): number {
  return TAIL / sum(cases.map((each) => ('targets' in each ? each.targets.length : 0)));
}

function caseOf(
  rule: Rule,
  agent: AgentCells,
  design: Design,
  baseline: Baseline | undefined,
): Case | RuleResult {
  const open = (doubt: Doubt, detail: string): RuleResult =>
    wholeResult(rule, agent.name, inconclusive(doubt, detail));
  if (design.pinned && design.tasks.length === 0)
    return open('not-run', 'only pinned tasks were run, and they make no rate. Run the other tasks too');
  const targets = targetsOf(rule, design);
  if (targets.length === 0) return open('not-run', 'the run has none of the tasks or cells that it covers');
  if (rule.limit !== null) return { rule, agent, targets };
  if (!baseline) return open('no-baseline', 'it needs a baseline. Name one with --baseline RUN');
  if (baseline.isSameRun)
    return open('no-baseline', 'the baseline is this very run, or a copy of it. Name an earlier run');
  if (!baseline.agents.has(agent.name)) {
    const absent = `the baseline has no agent called ${agent.name}`;
    if (rule.agent !== undefined || baseline.agents.size === 0) return open('nothing-shared', absent);
    if (baseline.gone.length === 0) return notJudged(rule, agent.name, 'is not in the baseline');
    return open(
      'nothing-shared',
      `${absent}, and this run lacks its ${listed(baseline.gone)}, so a new name could hide a regression. Keep the old name, or make a new baseline`,
    );
  }
  const edited =
    baseline.changed.length > 0
      ? `: it has other input, fixtures or checks for ${some(baseline.changed)}. Make a new baseline, or if only checks changed, use "gate --recheck"`
      : '';
  if (baseline.design.tasks.length === 0)
    return open('nothing-shared', `the baseline has none of these tasks${edited}`);
  const shared = targetsOf(rule, baseline.design).filter(
    ({ cells }) =>
      rule.figure.span !== 'cell' ||
      cells.every((key) => baseline.design.cells.some((cell) => sameCell(cell, key))),
  );
  if (shared.length === 0)
    return open('nothing-shared', `the baseline has none of the tasks or cells that it covers${edited}`);
  return { rule, agent, targets: shared };
}

function notJudged(rule: Rule, agent: string, why: string): RuleResult {
  const detail = `not judged, since this agent ${why}`;
  return wholeResult(rule, agent, { ...inconclusive('not-run', detail), verdict: null, doubt: null });
}
