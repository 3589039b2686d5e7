import type { Design, RunRecord } from '../../core/run.ts';
import { audits } from '../audits/index.ts';
import { type AgentCells, arrange, countTrials, everyTrial, notRun, trialsOf } from '../measure/cells.ts';
import { violations } from '../measure/failures.ts';
import { matchBaseline, unmatchedRules } from './baseline.ts';
import { type Case, casesOf, failingTailOf, resultOf } from './cases.ts';
import { type CoveredRule, withDoubts } from './doubts.ts';
import type { EarlierRun } from './earlier-run.ts';
import { evaluateTarget, type GateContext } from './evaluate-target.ts';
import { neverWithJudgeReliability } from './judge-error.ts';
import { evaluateNever, unchecked } from './never.ts';
import { type Evaluated, holdsEveryCellOpen, type OpenCell, owedBy, unfinishedCells } from './open-cells.ts';
import { pinnedRules } from './pinned.ts';
import { ratedTasks, uncoveredRule } from './uncovered.ts';
import { type Gate, inconclusive, overall, type RuleResult } from './verdict.ts';

interface GateInputs {
  baseline?: EarlierRun;
  /** The `never` rules to evaluate in place of the run's own, and whether its trials checked each. */
  never?: ReadonlyMap<string, boolean>;
  /** Pinned tasks that must pass too, and that the run did not have in their present form. */
  unrun?: readonly string[];
  /** Each way in which the run is not one of the spec that evaluates it, as a clause. */
  unlike?: readonly string[];
}

const earlyNote = 'The verdict allows for stopping early. The other figures and their intervals do not.';
const fittedNote =
  'The budget did not cover every planned trial. Bounds are evaluated on the rounds that it did cover.';

/** Evaluates every `never` rule and every rule under `gate`, for each agent that it covers. */
export function evaluateGate(design: Design, agents: readonly AgentCells[], options: GateInputs = {}): Gate {
  return conclude(evaluateCases(design, agents, options), options).gate;
}

/**
 * The cells in which an `--until-decided` run must go on. It is the gate's own evaluation, so a stored run agrees
 * with it.
 */
export function openCells(record: RunRecord, baseline?: EarlierRun): OpenCell[] {
  const cases = evaluateCases(record.header.design, arrange(record), { baseline });
  const open = unfinishedCells(cases.owed, cases.evaluated);
  // The audits are slow, and matter only to a run that might end here.
  const mayEnd =
    open.length === 0 ||
    cases.gated.some(({ result }) => result.verdict === 'fail') ||
    cases.agents.some((agent) => hasSureFailure(agent, record.header.design));
  return mayEnd ? conclude(cases, { baseline }).open : open;
}

function hasSureFailure(agent: AgentCells, design: Design): boolean {
  return (
    everyTrial(agent).some(({ violations }) => violations.length > 0) ||
    pinnedRules(agent, design).some(({ result }) => result.verdict === 'fail')
  );
}

/** The rules under `gate`, evaluated before any audit. */
interface Cases extends GateContext {
  agents: readonly AgentCells[];
  baseline: ReturnType<typeof matchBaseline> | undefined;
  cases: (Case | RuleResult)[];
  evaluated: Evaluated[];
  gated: CoveredRule[];
  /** Each agent, with only the trials planned that the verdict must wait for. */
  owed: readonly AgentCells[];
}

function evaluateCases(design: Design, agents: readonly AgentCells[], options: GateInputs): Cases {
  const baseline = options.baseline && matchBaseline(design, agents, options.baseline);
  const cases = casesOf(design, agents, baseline);
  const isShort = notRun(countTrials(agents.flatMap(({ cells }) => cells))) > 0;
  const context = {
    design,
    baseline,
    failingTail: failingTailOf(cases),
    isEarly: isShort && design.untilDecided === true,
    isFitted: isShort && design.fittedToBudget === true,
  };
  const evaluated: Evaluated[] = [];
  const gated = cases.map((each): CoveredRule => {
    if (!('targets' in each)) return { result: each };
    const [first, ...others] = each.targets.map((target) => {
      const { round, ...finding } = evaluateTarget(each, target, context);
      evaluated.push({ rule: each.rule, agent: each.agent, target, finding: { ...finding, round } });
      return { target, finding };
    });
    if (!first) throw new Error('a gate rule was left with nothing to evaluate');
    return {
      result: resultOf(each.rule, each.agent.name, first, others),
      tasks: new Set(each.targets.flatMap(({ tasks }) => tasks)),
      attacks: new Set(each.targets.flatMap(({ attack }) => attack ?? [])),
    };
  });
  const owed = context.isEarly ? agents.map((agent) => owedBy(agent, evaluated, design)) : agents;
  return { ...context, agents, cases, evaluated, gated, owed };
}

function conclude(
  { design, agents, baseline, cases, evaluated, gated, owed, isEarly, isFitted }: Cases,
  options: GateInputs,
): { gate: Gate; open: OpenCell[] } {
  const covered = [
    ...agents.flatMap((agent, at) => neverResults(agent, owed[at] ?? agent, design, options.never)),
    ...agents.flatMap((agent) => pinnedRules(agent, design, options.unrun)),
    ...agents.flatMap((agent) => {
      const rated = ratedTasks(agent, cases);
      return [
        ...otherSpecRule(agent, options.unlike),
        ...uncoveredRule(agent, design, rated),
        ...(baseline ? unmatchedRules(agent, design, baseline, rated) : []),
      ];
    }),
    ...gated,
  ];
  const audited = {
    design,
    agents,
    trials: trialsOf(agents.map((agent) => ({ trials: everyTrial(agent) }))),
  };
  const found = audits.flatMap((audit) => audit(audited));
  const { rules, diagnostics } = withDoubts(covered, found, design);
  const verdict = overall(rules);

  const byCell = new Set(gated.flatMap(({ result, tasks }) => (tasks ? result : [])));
  const isHeldOpen = rules.some((result) => holdsEveryCellOpen(result, byCell));
  const open = isEarly && verdict !== 'fail' ? unfinishedCells(isHeldOpen ? agents : owed, evaluated) : [];
  const arePinnedRun = agents.every(({ pinned = [] }) =>
    pinned.every(({ planned, trials }) => trials.length >= planned),
  );
  const stopped =
    verdict === 'pass' || verdict === 'fail'
      ? isEarly || isFitted
      : isEarly && open.length === 0 && arePinnedRun;
  const counts = countTrials(agents.flatMap(({ cells }) => cells));
  const stoppedEarly = stopped ? { trials: counts.planned - notRun(counts), planned: counts.planned } : null;
  const notes = [...(isFitted ? [fittedNote] : stoppedEarly ? [earlyNote] : []), ...(baseline?.notes ?? [])];
  return {
    gate: { verdict, rules, baseline: baseline?.summary ?? null, stoppedEarly, notes, diagnostics },
    open,
  };
}

function otherSpecRule({ name }: AgentCells, unlike: readonly string[] = []): CoveredRule[] {
  if (unlike.length === 0) return [];
  const finding = inconclusive(
    'not-run',
    `${unlike.join('; ')}. Run this spec, or if only checks changed, give it as --recheck`,
  );
  return [{ result: { rule: 'the run is of this spec', metric: null, agent: name, ...finding, cells: [] } }];
}

function neverResults(
  agent: AgentCells,
  owed: AgentCells,
  design: Design,
  wanted: GateInputs['never'],
): CoveredRule[] {
  return [...(wanted ?? violations(everyTrial(agent), design.never)).keys()].map((name) => ({
    never: name,
    result: {
      rule: `never ${name}`,
      never: name,
      metric: null,
      agent: agent.name,
      ...(wanted?.get(name) === false
        ? unchecked
        : neverWithJudgeReliability(evaluateNever(name, agent, owed), name, everyTrial(agent), design)),
      cells: [],
    },
  }));
}
