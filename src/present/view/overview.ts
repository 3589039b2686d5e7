import { overall, type Verdict } from '../../analysis/gate/verdict.ts';
import { arrange } from '../../analysis/measure/cells.ts';
import { type CalibrationBin, calibrationBins } from '../../analysis/measure/metrics/predictability.ts';
import type { Quantity } from '../../analysis/measure/spread.ts';
import { type Bin, histogram } from '../../analysis/measure/spread.ts';
import type { AgentReport } from '../data/agent-report.ts';
import type { Report, ReportedRun } from '../data/report.ts';
import { setupOf } from '../data/setup.ts';
import type { Status } from '../data/status.ts';
import { plainText } from '../document/model.ts';
import { openQuestions, runDocument } from '../document/run.ts';
import { billFacts } from '../document/run-probe.ts';
import { type Grounds, groundsOf } from './grounds.ts';
import { type TaskRow, taskGrid } from './task-grid.ts';

/** What the viewer draws of one agent, beside its report. */
export interface AgentPlots {
  /** The verdict of this agent's rules alone. */
  verdict: Verdict | null;
  grounds: Grounds;
  grid: TaskRow[];
  calibration: CalibrationBin[];
  histograms: Record<Quantity, Bin[] | null>;
  /** The stresses that were not tried, and the figures that had no data. */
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
  const bill = billFacts(report).join(' · ');
  const plotsOf = (agent: AgentReport, i: number): AgentPlots[] =>
    arranged
      .filter(({ name }) => name === agent.name)
      .map((own) => ({
        verdict: overall(report.gate.rules.filter((rule) => rule.agent === agent.name)),
        grounds: groundsOf(own, run.header.design, report.gate.rules),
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
    conditions: [...setupOf(run.header), ...(bill ? [{ label: 'Bill', value: bill }] : [])],
    shortfalls: document.shortfalls,
    report,
    plots: report.agents.flatMap(plotsOf),
  };
}
