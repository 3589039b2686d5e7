import { overall, type Verdict } from '../../analysis/gate/verdict.ts';
import { arrange } from '../../analysis/measure/cells.ts';
import { type Bin, histogram } from '../../analysis/measure/histogram.ts';
import { type CalibrationBin, calibrationBins } from '../../analysis/measure/metrics/predictability.ts';
import type { Quantity } from '../../analysis/measure/spread.ts';
import type { AgentReport } from '../agent-report.ts';
import { plainText } from '../document/model.ts';
import type { Status } from '../document/phrases.ts';
import { openQuestions, runDocument } from '../document/run.ts';
import { setupOf } from '../formats/conditions.ts';
import type { ReportedRun } from '../formats/format.ts';
import type { Report } from '../report.ts';
import { type TaskRow, taskGrid } from './task-grid.ts';

/** What the viewer draws of one agent, beside its report. */
export interface AgentPlots {
  /** That of its own rules. */
  verdict: Verdict | null;
  grid: TaskRow[];
  calibration: CalibrationBin[];
  histograms: Record<Quantity, Bin[] | null>;
  /** What the run cannot vouch for. */
  gaps: string[];
  /** The rows of `report --full`. */
  summary: { label: string; lines: string[] }[];
}

/** All that the page of a run shows. */
export interface Overview {
  status: Status;
  conditions: { label: string; value: string }[];
  shortfalls: string[];
  report: Report;
  /** In the order of the report's agents. */
  plots: AgentPlots[];
}

export function overviewOf({ run, report }: ReportedRun): Overview {
  const arranged = arrange(run);
  const document = runDocument(report, { full: true });
  const plotsOf = (agent: AgentReport, i: number): AgentPlots[] =>
    arranged
      .filter(({ name }) => name === agent.name)
      .map((own) => ({
        verdict: overall(report.gate.rules.filter((rule) => rule.agent === agent.name)),
        grid: taskGrid(own, agent.tasks),
        calibration: calibrationBins(own.trials),
        histograms: {
          cost: histogram(own.trials, 'cost'),
          time: histogram(own.trials, 'time'),
          steps: histogram(own.trials, 'steps'),
        },
        gaps: openQuestions(agent),
        summary: (document.agents[i]?.summary ?? [])
          .filter(({ items }) => items.length > 0)
          .map(({ label, items }) => ({ label, lines: items.map(plainText) })),
      }));
  return {
    status: document.status,
    conditions: setupOf(run.header),
    shortfalls: document.shortfalls,
    report,
    plots: report.agents.flatMap(plotsOf),
  };
}
