import type { Design } from '../../../core/run.ts';
import type { CellKey, Condition, Trial } from '../../../core/trial.ts';
import type { AgentCells } from '../../measure/cells.ts';
import type { Parts } from '../../measure/compare/difference.ts';
import type { Interval } from '../../measure/interval.ts';

/** What to make of trials that errored or never ran: leave them out, or count them against or for the agent. */
export type Lean = 'graded' | 'worst' | 'best';

/** Something that a rule can be about. Each function gets only the cells and tasks that the rule covers. */
export interface Figure {
  /** Whether there is one for each cell, one for the grid, or one for the whole run. */
  span: 'cell' | 'grid' | 'run';
  /** For a figure that only one condition's cell has. */
  condition?: Condition;
  better: 'higher' | 'lower';
  unit: 'share' | 'cost' | 'time' | 'steps';
  /** True if it measures how often tasks pass. */
  isPassRate?: true;
  /** The trials of each task that it takes. */
  k(design: Design): number;
  /** Which cells it depends on, if not all of those that it spans. */
  reads?(key: CellKey): boolean;
  /** Why these trials cannot give it, however many there are, as a clause. */
  lacks?(agent: AgentCells, design: Design): string | null;
  /** `high` is infinite where there is no upper bound. */
  read(agent: AgentCells, design: Design, lean: Lean, tail: number): Interval | null;
  /** For a mean over tasks, whose differences can be paired. */
  parts?(agent: AgentCells, design: Design, lean: Lean): Parts | null;
  /** For a rate with Clopper–Pearson bounds. When k is 1, it is the share of trials for which this holds. */
  counts?(trial: Trial): boolean;
  /** For a percentile: the trials of each task that would show it to be under `limit`, if the rest went alike. */
  trialsUnder?(agent: AgentCells, limit: number): number | null;
}
