import type { CauseName } from '../../analysis/causes/catalogue.ts';
import { causeFinder } from '../../analysis/causes/groups.ts';
import { gateRules } from '../../analysis/gate/cases.ts';
import type { RuleName } from '../../analysis/gate/rule-names.ts';
import { ruleName } from '../../analysis/gate/rules.ts';
import { coveredBy, targetsOf } from '../../analysis/gate/targets.ts';
import type { Gate, RuleResult } from '../../analysis/gate/verdict.ts';
import { type AgentCells, everyTrial } from '../../analysis/measure/cells.ts';
import { worstFailure } from '../../analysis/measure/failures.ts';
import type { Design, Run } from '../../core/run.ts';
import { sameCell, type Trial } from '../../core/trial.ts';
import { showCommand } from './commands.ts';

/** A failed trial that counts against a rule which did not pass. */
export interface RuleExample extends RuleName {
  trial: string;
  reason: string | null;
  /** Its group among the report's `causes`. */
  cause: CauseName | null;
  command: string;
}

/** At most one for each rule. A rule on cost or time has none, since a failure is not what it counts. */
export function ruleExamples(run: Run, agents: readonly AgentCells[], gate: Gate): RuleExample[] {
  const { design } = run.header;
  return gate.rules.flatMap((result) => {
    const agent = agents.find(({ name }) => name === result.agent);
    if (!agent || result.verdict === 'pass' || result.verdict === null) return [];
    const worst = worstFailure(countedBy(result, agent, design, gate.baseline !== null), design.never);
    if (!worst) return probeExample(run, result);
    const peers = everyTrial(agent).filter(({ task }) => task === worst.task);
    return {
      agent: agent.name,
      rule: result.rule,
      trial: worst.id,
      reason: worst.reason,
      cause: worst.outcome === 'failed' ? causeFinder(peers)(worst).cause : null,
      command: showCommand(run.location, worst.id, run.flags),
    };
  });
}

/** For a `never` rule that only the run's probe hit. */
function probeExample({ probe }: Run, { agent, rule, never }: RuleResult): RuleExample[] {
  if (!probe?.run || never === undefined) return [];
  const hit = probe.run.trials.find((trial) => trial.agent === agent && trial.violations.includes(never));
  if (!hit) return [];
  const command = showCommand(probe.run.location, hit.id);
  return [{ agent, rule, trial: hit.id, reason: hit.reason, cause: null, command }];
}

/** The trials behind a rule, less those of any cell or task in which it did better. */
function countedBy(result: RuleResult, agent: AgentCells, design: Design, hasBaseline: boolean): Trial[] {
  const { never, pinned, cells } = result;
  if (never !== undefined) return everyTrial(agent).filter(({ violations }) => violations.includes(never));
  if (pinned !== undefined) return agent.pinned?.find(({ id }) => id === pinned)?.trials ?? [];
  const rule = gateRules(design, hasBaseline).find((each) => ruleName(each) === result.rule);
  if (rule?.figure.unit !== 'share') return [];
  const unmet = cells.filter(({ verdict }) => verdict === result.verdict);
  return targetsOf(rule, design)
    .filter(
      (target) =>
        cells.length === 0 ||
        unmet.some(
          (cell) =>
            cell.task === target.task &&
            cell.attack === target.attack &&
            target.cells.some((key) => sameCell(key, cell)),
        ),
    )
    .flatMap((target) => coveredBy(agent, target).trials);
}
