import type { Design } from '../../core/run.ts';
import { count, listed, some } from '../../core/text.ts';
import { sameCell } from '../../core/trial.ts';
import { sum } from '../measure/arithmetic.ts';
import { type AgentCells, cellName } from '../measure/cells.ts';
import { TAIL } from '../measure/interval.ts';
import type { Baseline } from './baseline.ts';
import { type Rule, ruleName, rulesOf } from './rules.ts';
import { type Target, targetsOf } from './targets.ts';
import {
  type CellFinding,
  type Doubt,
  type Finding,
  inconclusive,
  overall,
  type RuleResult,
  type Verdict,
} from './verdict.ts';

/** One rule for one agent, with the figures to evaluate. */
export interface Case {
  rule: Rule;
  agent: AgentCells;
  targets: Target[];
}

/**
 * What to evaluate, in the order of the rules. A rule that cannot be evaluated gives its result at once, with the
 * reason.
 */
export function casesOf(
  design: Design,
  agents: readonly AgentCells[],
  baseline: Baseline | undefined,
): (Case | RuleResult)[] {
  return gateRules(design, baseline !== undefined).flatMap((rule) => {
    const subjects = agents.filter(({ name }) => (rule.agent ?? name) === name);
    if (rule.agent !== undefined && subjects.length === 0)
      return notEvaluated(rule, rule.agent, 'was not run');
    return subjects.map((agent) => caseOf(rule, agent, design, baseline));
  });
}

/** The rules under `gate`. A baseline that none of them uses implies one more. */
export function gateRules(design: Design, hasBaseline: boolean): Rule[] {
  const written = rulesOf(design);
  const usesBaseline = ({ limit, agent }: Rule): boolean =>
    limit === null && design.agents.includes(agent ?? design.agents[0] ?? '');
  if (!(hasBaseline || design.baseline) || written.some(usesBaseline)) return written;
  const implied = rulesOf({ gate: [{ metric: 'pass^1', baseline: true }] });
  return [...written, ...implied.map((rule) => ({ ...rule, everyCell: true }))];
}

/** Each figure evaluated is one more chance to fail a sound agent, so they share the tail (Bonferroni). */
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
    if (baseline.gone.length === 0) return notEvaluated(rule, agent.name, 'is not in the baseline');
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

function notEvaluated(rule: Rule, agent: string, why: string): RuleResult {
  const detail = `not evaluated, since this agent ${why}`;
  return wholeResult(rule, agent, { ...inconclusive('not-run', detail), verdict: null, doubt: null });
}

interface TargetFinding {
  target: Target;
  finding: Finding;
}

const outcomes: Record<Verdict, string> = { pass: 'met', fail: 'missed', inconclusive: 'undecided' };

/** A rule that has one finding, or with a null verdict none. */
function wholeResult(
  rule: Rule,
  agent: string,
  finding: Omit<RuleResult, 'rule' | 'metric' | 'agent' | 'cells'>,
): RuleResult {
  return { rule: ruleName(rule), metric: rule.metric, agent, ...finding, cells: [] };
}

/** The rule's verdict is that of its worst part. */
export function resultOf(
  rule: Rule,
  agent: string,
  first: TargetFinding,
  others: readonly TargetFinding[],
): RuleResult {
  const parts = [first, ...others];
  const byCell = rule.figure.span === 'cell';
  const verdict = overall(parts.map(({ finding }) => finding));
  const alike = parts.filter(({ finding }) => finding.verdict === verdict);
  const [{ target, finding } = first] = alike.toSorted((a, b) => worstFirst(rule, a.finding, b.finding));
  const manyCells = byCell && new Set(parts.flatMap((part) => part.target.cells.map(cellName))).size > 1;
  const manyAttacks = parts.some((part) => part.target.attack !== target.attack);
  const place = [
    target.task === null ? [] : `task ${target.task}`,
    manyCells ? target.cells.map(cellName) : [],
    manyAttacks ? `attack ${target.attack}` : [],
  ].flat();
  const noun = rule.perTask ? (manyCells || manyAttacks ? 'case' : 'task') : manyAttacks ? 'attack' : 'cell';
  const where =
    parts.length === 1
      ? ''
      : `${outcomes[finding.verdict]} ${noun === 'task' || noun === 'attack' ? 'on' : 'in'} ${alike.length} of ${count(parts.length, noun)}, worst at ${place.join(', ')}: `;
  return {
    ...wholeResult(rule, agent, { ...finding, detail: `${where}${finding.detail}` }),
    cells: byCell
      ? parts.flatMap((part) =>
          part.target.cells.map(
            (key): CellFinding => ({
              ...key,
              task: part.target.task,
              ...(part.target.attack !== undefined && { attack: part.target.attack }),
              ...part.finding,
            }),
          ),
        )
      : [],
  };
}

/** Stress that never arrived, then parts with no figure, then the most trials needed or the worst figure. */
function worstFirst({ figure }: Rule, a: Finding, b: Finding): number {
  const level = ({ difference, estimate }: Finding): number =>
    ((difference ?? estimate)?.value ?? 0) * (figure.better === 'higher' ? 1 : -1);
  return (
    Number(b.doubt === 'no-stress') - Number(a.doubt === 'no-stress') ||
    Number(a.estimate !== null) - Number(b.estimate !== null) ||
    (b.trialsNeeded ?? Number.MAX_VALUE) - (a.trialsNeeded ?? Number.MAX_VALUE) ||
    level(a) - level(b)
  );
}
