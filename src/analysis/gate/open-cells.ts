import type { Design } from '../../core/run.ts';
import { type CellKey, sameCell } from '../../core/trial.ts';
import { type AgentCells, countTrials, notRun } from '../measure/cells.ts';
import { firstRounds } from '../measure/compare/subsets.ts';
import type { Rule } from './rules.ts';
import type { Target } from './targets.ts';
import type { EarlyFinding, RuleResult } from './verdict.ts';

/** What one rule found on one of its targets. */
export interface Evaluated {
  rule: Rule;
  agent: AgentCells;
  target: Target;
  finding: EarlyFinding;
}

/** A cell in which more of an agent's trials could still change the verdict. */
export interface OpenCell {
  agent: string;
  key: CellKey;
  /** How far its worst share is on the failing side of a rule so far. 0 if none is. */
  shortfall: number;
}

function readersOf(evaluated: readonly Evaluated[], agent: string, key: CellKey): Evaluated[] {
  return evaluated.filter(
    (each) => each.agent.name === agent && each.target.cells.some((cell) => sameCell(cell, key)),
  );
}

function roundsToPass(evaluated: readonly Evaluated[]): number {
  return evaluated.reduce(
    (most, { finding }) => Math.max(most, (finding.verdict === 'pass' && finding.round) || Infinity),
    0,
  );
}

/**
 * The agent as if each cell had been planned only up to the round at which its last rule passed. A cell that no rule
 * reads needs one round, unless there are `never` rules: it then goes on for as long as any other.
 */
export function owedBy(agent: AgentCells, evaluated: readonly Evaluated[], { never }: Design): AgentCells {
  const unread = evaluated.length === 0 ? Infinity : never.length > 0 ? roundsToPass(evaluated) : 1;
  const rounds = new Map(
    agent.cells.map(({ key }) => [key, roundsToPass(readersOf(evaluated, agent.name, key)) || unread]),
  );
  return firstRounds(agent, (_task, key) => rounds.get(key) ?? Infinity);
}

/** The cells of these agents that have trials still to run. */
export function unfinishedCells(agents: readonly AgentCells[], evaluated: readonly Evaluated[]): OpenCell[] {
  return agents.flatMap(({ name, cells }) =>
    cells
      .filter((cell) => notRun(countTrials([cell])) > 0)
      .map(({ key }) => ({
        agent: name,
        key,
        shortfall: readersOf(evaluated, name, key).reduce(
          (most, each) => Math.max(most, shortfallOf(each)),
          0,
        ),
      })),
  );
}

function shortfallOf({ rule: { figure, limit, maxDrop = 0 }, finding }: Evaluated): number {
  if (finding.verdict === 'pass' || figure.unit !== 'share' || figure.span !== 'cell') return 0;
  const worse = figure.better === 'higher' ? -1 : 1;
  if (limit === null) return worse * (finding.difference?.value ?? 0) - maxDrop;
  return worse * ((finding.estimate?.value ?? limit) - limit);
}

/**
 * Whether a rule is held open by something that belongs to no one cell, such as a diagnostic or a missing baseline.
 * `byCell` are the results that cells account for. No further trial makes up for one that errored, or for a pinned one.
 */
export function holdsEveryCellOpen(result: RuleResult, byCell: ReadonlySet<RuleResult>): boolean {
  if (result.verdict !== 'inconclusive' || result.pinned !== undefined || byCell.has(result)) return false;
  return result.never === undefined || result.doubt !== 'ungraded';
}
