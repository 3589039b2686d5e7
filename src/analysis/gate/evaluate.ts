import type { Design, RunRecord } from '../../core/run.ts';
import { audits } from '../audits/index.ts';
import { type AgentCells, arrange, countTrials, everyTrial, notRun } from '../measure/cells.ts';
import { firstRounds, wholeRounds } from '../measure/compare/subsets.ts';
import { violations } from '../measure/failures.ts';
import { type Baseline, matchBaseline, unmatchedRules } from './baseline.ts';
import { type Case, casesOf, failingTailOf, resultOf } from './cases.ts';
import { type CoveredRule, withDoubts } from './doubts.ts';
import { type EarlierRun, earlierRun } from './earlier-run.ts';
import { noFigure } from './gaps.ts';
import { allowingForJudges, neverWithJudgeReliability } from './judge-error.ts';
import { evaluateLimit } from './limit.ts';
import { evaluateNever, unchecked } from './never.ts';
import { pinnedRules } from './pinned.ts';
import { trialsToFail } from './power.ts';
import { evaluateRegression, tooSmallToFail } from './regression.ts';
import { evaluateInRounds, isSequential } from './sequential.ts';
import { coveredBy, type Target } from './targets.ts';
import { ratedTasks, uncoveredRule } from './uncovered.ts';
import { type Finding, type Gate, inconclusive, overall } from './verdict.ts';

interface GateInputs {
  baseline?: EarlierRun;
  /** The `never` rules to evaluate in place of the run's own, and whether its trials checked each. */
  never?: ReadonlyMap<string, boolean>;
  /** Pinned tasks that must pass too, and that the run did not have in their present form. */
  unrun?: readonly string[];
  /** Each way in which the run is not one of the spec that evaluates it, as a clause. */
  unlike?: readonly string[];
}

interface GateContext {
  design: Design;
  baseline: Baseline | undefined;
  failingTail: number;
  /** The whole rounds of an unfinished `--until-decided` run. Null for any other run. */
  rounds: number | null;
}

const earlyNote = 'The verdict allows for stopping early. The other figures and their intervals do not.';

/** Evaluates every `never` rule and every rule under `gate`, for each agent that it covers. */
export function evaluateGate(design: Design, agents: readonly AgentCells[], options: GateInputs = {}): Gate {
  const baseline = options.baseline && matchBaseline(design, agents, options.baseline);
  const cases = casesOf(design, agents, baseline);
  const counts = countTrials(agents.flatMap(({ cells }) => cells));
  const rounds = design.untilDecided && notRun(counts) > 0 ? wholeRounds(agents) : null;
  const context = { design, baseline, failingTail: failingTailOf(cases), rounds };

  let lastRound = 0;
  const gated = cases.map((each): CoveredRule => {
    if (!('targets' in each)) return { result: each };
    const [first, ...others] = each.targets.map((target) => {
      const { round = 0, ...finding } = evaluateTarget(each, target, context);
      lastRound = Math.max(lastRound, round);
      const test = { figure: each.rule.figure, design, failingTail: context.failingTail };
      const agent = design.judges && finding.estimate && coveredBy(each.agent, target);
      return { target, finding: agent ? allowingForJudges(finding, each.rule, { ...test, agent }) : finding };
    });
    if (!first) throw new Error('a gate rule was left with nothing to evaluate');
    return {
      result: resultOf(each.rule, each.agent.name, first, others),
      tasks: new Set(each.targets.flatMap(({ tasks }) => tasks)),
      attacks: new Set(each.targets.flatMap(({ attack }) => attack ?? [])),
    };
  });
  // `never` rules do not hold a run open once the others have passed, but alone they take every planned trial.
  const owedRounds =
    rounds !== null && overall(gated.map(({ result }) => result)) === 'pass' ? lastRound : null;
  const evaluated = [
    ...agents.flatMap((agent) => neverResults(agent, design, owedRounds, options.never)),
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
  const audited = { design, agents, trials: agents.flatMap(everyTrial) };
  const found = audits.flatMap((audit) => audit(audited));
  const { rules, diagnostics } = withDoubts(evaluated, found, design);

  const verdict = overall(rules);
  const stopped = rounds !== null && (verdict === 'pass' || verdict === 'fail');
  const stoppedEarly = stopped ? { trials: counts.planned - notRun(counts), planned: counts.planned } : null;
  const notes = [...(stoppedEarly ? [earlyNote] : []), ...(baseline?.notes ?? [])];
  return { verdict, rules, baseline: baseline?.summary ?? null, stoppedEarly, notes, diagnostics };
}

function otherSpecRule({ name }: AgentCells, unlike: readonly string[] = []): CoveredRule[] {
  if (unlike.length === 0) return [];
  const finding = inconclusive(
    'not-run',
    `${unlike.join('; ')}. Run this spec, or if only checks changed, give it as --recheck`,
  );
  return [{ result: { rule: 'the run is of this spec', metric: null, agent: name, ...finding, cells: [] } }];
}

function evaluateTarget(
  { rule, agent: whole }: Case,
  target: Target,
  context: GateContext,
): Finding & { round?: number } {
  const { figure, limit, maxDrop } = rule;
  const { baseline, failingTail, rounds } = context;
  if (rounds !== null && !isSequential(rule, context.design))
    return inconclusive('ungraded', 'it is evaluated only once every planned trial has run');
  const design = limit === null && baseline ? baseline.design : context.design;
  const agent = coveredBy(whole, target);
  const gap = noFigure(figure, target, agent, design);
  if (gap) return gap;
  if (limit !== null) {
    const test = { figure, limit, agent, design, failingTail };
    return rounds === null ? evaluateLimit(test) : evaluateInRounds(test, rounds);
  }
  const earlier = baseline?.agents.get(agent.name);
  if (!baseline || !earlier) throw new Error('a rule was left with no baseline to compare with');
  const before = coveredBy(earlier, target);
  const test = { figure, maxDrop, agent, before, design, paired: baseline.paired, failingTail };
  const finding = noFigure(figure, target, before, design, 'the baseline') ?? evaluateRegression(test);
  const needed = finding.verdict === 'pass' ? trialsToFail(rule, target, test) : null;
  return needed === null ? finding : tooSmallToFail(test, finding, needed);
}

function neverResults(
  agent: AgentCells,
  design: Design,
  rounds: number | null,
  wanted: GateInputs['never'],
): CoveredRule[] {
  const owed = rounds === null ? agent : firstRounds(agent, () => rounds);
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

/** Whether an `--until-decided` run may stop here. It is the gate's own evaluation, so a stored run agrees with it. */
export function isSettled(record: RunRecord, baseline?: RunRecord): boolean {
  return (
    evaluateGate(record.header.design, arrange(record), {
      baseline: baseline && earlierRun(record, baseline),
    }).stoppedEarly !== null
  );
}
