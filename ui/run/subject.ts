import type { AgentReport } from '../../src/present/data/agent-report.ts';
import type { Grid } from '../../src/present/document/grid.ts';
import type { AgentPlots } from '../../src/present/view/overview.ts';
import type { RowFilter } from '../../src/present/view/rows.ts';
import type { Selection, Selections } from '../../src/present/view/selections.ts';
import type { ListLink } from '../route.ts';

/** The agent that a run's page is showing. */
export interface Subject {
  /** The run's key. */
  run: string;
  running: boolean;
  agent: AgentReport;
  grid: Grid;
  plots: AgentPlots;
  ks: number[];
  /** The trials behind each of its figures. */
  behind: Selections;
  link(selection: Selection): ListLink;
  /** The address of those of its trials that fit, for a mark that is no figure. */
  trials(filter: RowFilter): string;
}
