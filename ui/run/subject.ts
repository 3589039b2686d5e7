import type { AgentReport } from '../../src/present/data/agent-report.ts';
import type { Grid } from '../../src/present/document/grid.ts';
import type { AgentPlots } from '../../src/present/view/overview.ts';
import type { RowFilter } from '../../src/present/view/rows.ts';

/** The agent that a run's page is showing. */
export interface Subject {
  /** The run's key. */
  run: string;
  running: boolean;
  agent: AgentReport;
  grid: Grid;
  plots: AgentPlots;
  ks: number[];
  /** The link to those of its trials that fit. */
  trials(filter?: RowFilter): string;
}
