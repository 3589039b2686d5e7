import { levels, type TrialCounts } from '../../measure/cells.ts';
import type { AgentReport, CellReport } from '../agent-report.ts';
import { endsOf } from '../document/grid.ts';
import { type Status, statusOf } from '../document/phrases.ts';
import type { Report } from '../report.ts';

/** What a list of runs shows of each. */
export interface Headline {
  status: Status;
  trials: TrialCounts;
  /** The levels of k, ε and λ. Volumes compare only where these are the same. */
  grid: string;
  agents: (Pick<AgentReport, 'name' | 'volume' | 'volumeInterval'> & {
    ends: CellReport[];
    /** Trials that broke a never rule. Null if there is no such rule. */
    hits: number | null;
  })[];
}

export function headlineOf(report: Report): Headline {
  const keys = report.agents[0]?.cells ?? [];
  return {
    status: statusOf(report),
    trials: report.trials,
    grid: JSON.stringify([report.run.k, levels(keys, 'epsilon'), levels(keys, 'lambda')]),
    agents: report.agents.map(({ name, volume, volumeInterval, harmed, violations, cells }) => ({
      name,
      volume,
      volumeInterval,
      hits: Object.keys(violations).length > 0 ? harmed.trials : null,
      ends: endsOf(cells),
    })),
  };
}
