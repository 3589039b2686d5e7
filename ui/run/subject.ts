import type { AgentReport } from '../../src/report/agent-report.ts';
import type { Grid } from '../../src/report/document/grid.ts';
import type { AgentPlots } from '../../src/report/view/overview.ts';
import type { RowFilter } from '../../src/report/view/rows.ts';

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
