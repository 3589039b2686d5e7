import type { Design } from '../core/run.ts';
import { count } from '../core/text.ts';
import { sum } from '../measure/arithmetic.ts';
import { type AgentCells, cellAt, cellName } from '../measure/cells.ts';
import { violations } from '../measure/failures.ts';
import { TAIL } from '../measure/interval.ts';
import { judgeFloor } from './floor.ts';
import { judgeNever } from './never.ts';
import { cellsCovered, type Rule, ruleName, rulesOf } from './rules.ts';
import { type CellFinding, type Gate, overall, type RuleResult } from './verdict.ts';

/** Judges every `never` rule and every rule under `gate`, for each agent that it covers. */
export function judge(design: Design, agents: readonly AgentCells[]): Gate {
  const rules = rulesOf(design);
  const subjects = (rule: Rule): AgentCells[] => agents.filter(({ name }) => (rule.agent ?? name) === name);
  // Each cell judged is one more chance to fail a sound agent, so they share the tail (Bonferroni).
  const comparisons = sum(rules.map((rule) => subjects(rule).length * cellsCovered(rule, design).length));
  const results = [
    ...agents.flatMap((agent) => neverResults(agent, design)),
    ...rules.flatMap((rule) =>
      rule.agent !== undefined && subjects(rule).length === 0
        ? notJudged(rule, rule.agent)
        : subjects(rule).map((agent) => floorResult(rule, agent, design, TAIL / comparisons)),
    ),
  ];
  return { verdict: overall(results), rules: results };
}

function neverResults(agent: AgentCells, design: Design): RuleResult[] {
  return [...violations(agent.trials, design.never)].map(([name, hits]) => ({
    rule: `never ${name}`,
    agent: agent.name,
    ...judgeNever(name, hits, agent),
    cells: [],
  }));
}

function notJudged(rule: Rule, agent: string): RuleResult {
  const detail = 'not judged, since this agent was not run';
  return { rule: ruleName(rule), agent, verdict: null, doubt: null, detail, cells: [] };
}

/** The rule's verdict is that of its worst cell. */
function floorResult(rule: Rule, agent: AgentCells, design: Design, failingTail: number): RuleResult {
  const cells = cellsCovered(rule, design).map(
    (key): CellFinding => ({
      ...key,
      ...judgeFloor(rule, cellAt(agent.cells, key.epsilon, key.lambda), failingTail),
    }),
  );
  const named = { rule: ruleName(rule), agent: agent.name };
  const verdict = overall(cells);
  const alike = cells.filter((cell) => cell.verdict === verdict);
  const [worst] = alike.toSorted(tellingFirst);
  if (!worst)
    return { ...named, verdict: 'inconclusive', doubt: 'not-run', detail: 'the run has no grid', cells };
  const share = `${alike.length} of ${count(cells.length, 'cell')}`;
  const where = cells.length === 1 ? '' : `${share}, worst at ${cellName(worst)}: `;
  return { ...named, verdict, doubt: worst.doubt, detail: `${where}${worst.detail}`, cells };
}

/** Stress that never arrived, then cells with no figure, then the most trials needed or the lowest figure. */
function tellingFirst(a: CellFinding, b: CellFinding): number {
  return (
    Number(b.doubt === 'no-stress') - Number(a.doubt === 'no-stress') ||
    Number(a.estimate !== null) - Number(b.estimate !== null) ||
    (b.trialsNeeded ?? Number.MAX_VALUE) - (a.trialsNeeded ?? Number.MAX_VALUE) ||
    (a.estimate?.value ?? 0) - (b.estimate?.value ?? 0)
  );
}
