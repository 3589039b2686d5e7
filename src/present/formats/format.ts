import type { Run, RunRecord } from '../../core/run.ts';
import type { ProbeReport } from '../probe/report.ts';
import type { Report } from '../report.ts';
import type { Embedded } from '../view/packed.ts';

/** A run and its report. The report has the figures, and the run has the trials and how they were made. */
export interface ReportedRun {
  run: RunRecord & Pick<Run, 'flags'>;
  report: Report;
  /** @internal For the HTML file, from `withSteps`. */
  embedded?: Embedded;
}

/** Of the formats, only the HTML file takes one. */
export interface ReportedProbe extends Omit<ReportedRun, 'report'> {
  report: ProbeReport;
}

export function isSweep(reported: ReportedRun | ReportedProbe): reported is ReportedRun {
  return 'agents' in reported.report;
}

export interface FormatOptions {
  /** As for the exit code: too few trials to decide is not an error. */
  allowInconclusive?: boolean;
}

/** Writes one document for any number of runs. It ends with a line break. */
export type Render = (runs: readonly ReportedRun[], options?: FormatOptions) => string;
