import type { Design } from '../../core/run.ts';
import { count, some } from '../../core/text.ts';
import { type AgentCells, countTrials, notRun } from '../measure/cells.ts';
import { firstRounds, wholeRounds } from '../measure/compare/subsets.ts';
import { TAIL } from '../measure/interval.ts';
import type { Baseline } from './baseline.ts';
import type { Case } from './cases.ts';
import { jsonInterval } from './figure.ts';
import { absentStress, noFigure, stillToRun } from './gaps.ts';
import { allowingForJudges } from './judge-error.ts';
import { evaluateLimit } from './limit.ts';
import { limitAtLooks, regressionAtLooks } from './looks.ts';
import { isBaselineTooLow, trialsToFail } from './power.ts';
import { changeIn, evaluateRegression, tooSmallToFail } from './regression.ts';
import type { Rule } from './rules.ts';
import { holdsForFewerRounds, isSequential, limitInRounds } from './sequential.ts';
import { coveredBy, type Target } from './targets.ts';
import { type EarlyFinding, type Finding, inconclusive } from './verdict.ts';

export interface GateContext {
  design: Design;
  baseline: Baseline | undefined;
  failingTail: number;
  /** Whether some planned trials have not run, under `--until-decided`. */
  isEarly: boolean;
  /** Whether some have not, because the run was fitted to its budget. */
  isFitted: boolean;
}

/** What one rule finds in one cell, task or grid. */
export function evaluateTarget(
  { rule, agent: whole }: Case,
  target: Target,
  context: GateContext,
): EarlyFinding {
  const { design, failingTail } = context;
  const planned = coveredBy(whole, target);
  const agent = context.isFitted ? fitted(planned, rule, design) : planned;
  const found =
    rule.limit === null
      ? againstBaseline(rule, target, agent, context)
      : againstLimit(rule, rule.limit, target, agent, context);
  const left = notRun(countTrials(planned.cells));
  // It passes for lack of a proven drop, which a smaller run would only make easier.
  if (agent !== planned && left > 0 && found.verdict === 'pass' && isMetByNoEvidence(rule))
    return {
      ...found,
      verdict: 'inconclusive',
      doubt: 'ungraded',
      detail: `${found.detail}, and ${stillToRun(left)}`,
    };
  if (!design.judges || !found.estimate) return found;
  return allowingForJudges(found, rule, { figure: rule.figure, design, failingTail, agent });
}

export function isMetByNoEvidence({ limit, maxDrop }: Rule): boolean {
  return limit === null && maxDrop === undefined;
}

/**
 * The trials as if only the rounds that began had been planned, where that leaves the rule's figure what it was. A round
 * that the budget cut short is kept, since costly failures may be what cut it, and its gaps count against both verdicts.
 */
function fitted(agent: AgentCells, rule: Rule, design: Design): AgentCells {
  const begun = new Map(
    agent.cells.map(({ key, trials }) => [
      key,
      trials.reduce((last, { repeat }) => Math.max(last, repeat), 0),
    ]),
  );
  const isEnough = [...begun.values()].every((rounds) => rounds >= rule.figure.k(design));
  return isEnough && holdsForFewerRounds(rule, [...begun.keys()])
    ? firstRounds(agent, (_task, key) => begun.get(key) ?? Infinity)
    : agent;
}

function againstLimit(
  rule: Rule,
  limit: number,
  target: Target,
  agent: AgentCells,
  { design, failingTail, isEarly }: GateContext,
): EarlyFinding {
  const { figure } = rule;
  const test = { figure, limit, agent, design, failingTail };
  const settle = figure.counts ? limitInRounds : limitAtLooks;
  return (
    noFigure(figure, target, agent, design) ??
    (isEarly
      ? (isSequential(rule, target.cells, design) && settle(test)) || unsettled(rule, target, agent, design)
      : undefined) ??
    evaluateLimit(test)
  );
}

function againstBaseline(
  rule: Rule,
  target: Target,
  agent: AgentCells,
  { baseline, failingTail, isEarly }: GateContext,
): EarlyFinding {
  const earlier = baseline?.agents.get(agent.name);
  if (!baseline || !earlier) throw new Error('a rule was left with no baseline to compare with');
  const { figure, maxDrop } = rule;
  const { design, paired } = baseline;
  const before = coveredBy(earlier, target);
  const test = { figure, maxDrop, agent, before, design, paired, failingTail };
  const soFar = (): Finding | undefined => {
    const open = unsettled(rule, target, agent, design);
    return open && { ...open, difference: open.estimate && jsonInterval(changeIn(test, 'graded', TAIL)) };
  };
  const finding =
    noFigure(figure, target, agent, design) ??
    noFigure(figure, target, before, design, 'the baseline') ??
    (isEarly
      ? (isSequential(rule, target.cells, design) && regressionAtLooks(test)) || soFar()
      : undefined) ??
    evaluateRegression(test);
  if (finding.verdict !== 'pass') return finding;
  const { droppedFaults = [] } = baseline;
  // Taking a fault out of the spec must not hide that the agent now fails under it.
  if (droppedFaults.length > 0 && target.cells.some(({ lambda }) => lambda > 0)) {
    const detail = `${finding.detail}, but only the baseline was tried with ${some(droppedFaults)}. Make a new baseline`;
    return { ...finding, verdict: 'inconclusive', doubt: 'nothing-shared', detail };
  }
  const needed = trialsToFail(rule, target, test);
  if (needed !== null) return tooSmallToFail(test, finding, needed);
  if (!isBaselineTooLow(rule, target, test)) return finding;
  const detail = `${finding.detail}, and the baseline passed so seldom that no result could fail it. Add trials to both runs, or use a floor`;
  return { ...finding, verdict: 'inconclusive', doubt: 'too-few-trials', detail };
}

/** For a target that no early look has settled. Undefined once all of its trials have run, and the ordinary test applies. */
function unsettled(rule: Rule, target: Target, agent: AgentCells, design: Design): Finding | undefined {
  if (notRun(countTrials(agent.cells)) === 0) return undefined;
  if (!isSequential(rule, target.cells, design))
    return inconclusive('ungraded', 'it is evaluated only once every planned trial has run');
  const absent = absentStress(agent.cells);
  return {
    ...(absent
      ? inconclusive('no-stress', absent)
      : inconclusive('ungraded', `not settled after ${count(wholeRounds([agent]), 'round')}`)),
    estimate: jsonInterval(rule.figure.read(agent, design, 'graded', TAIL)),
  };
}
