import { groupBy } from '../../analysis/measure/grouping.ts';
import { InputError } from '../../core/errors.ts';
import type { RunRecord } from '../../core/run.ts';
import { count, figure } from '../../core/text.ts';
import type { Trial } from '../../core/trial.ts';
import { viewCommand } from '../data/commands.ts';
import { type History, history } from '../data/history.ts';
import type { ProbeReport, ReportedProbe } from '../data/probe.ts';
import { isSweep, type Report, type ReportedRun } from '../data/report.ts';
import { type ComparisonView, comparisonView } from './comparison.ts';
import { type Overview, overviewOf } from './overview.ts';
import { rowsOf, type TrialRow } from './rows.ts';
import { entryOf, isInHistory, type RunEntry } from './runs.ts';
import { type ShownState, type TrialView, viewWithoutSteps } from './trial.ts';

/** The trials whose steps an HTML file holds, and their first states by hash. */
export interface Embedded {
  trials: TrialView[];
  states: Record<string, ShownState>;
  /** Of traces whose suite is in the file too: by the suite's agent, what `production` gives, or why it cannot. */
  besideSuite?: Record<string, object | string>;
  /** The same for the probe that followed a sweep. */
  ofProbe?: Embedded;
}

export interface PackedRun extends Embedded {
  entry: RunEntry;
  /** A sweep has this, and a probe the next. */
  overview?: Overview;
  probe?: ProbeReport;
  rows: TrialRow[];
}

/** What the viewer reads in an HTML file, where it has no server. */
export interface Packed {
  history?: History;
  opensAtHistory?: boolean;
  runs: PackedRun[];
  /** By the keys of the runs, joined with commas. A text says why they cannot be compared. */
  comparisons: Record<string, ComparisonView | string>;
}

/** Of each run, a file lists this many trials and holds the steps of this many. `megabytes` is for all of its steps. */
export const fileLimits = { listed: 5000, trials: 300, megabytes: 8 };

/** With `opening`, the file opens at that history of the runs. */
export function pack(reported: readonly (ReportedRun | ReportedProbe)[], opening?: History): Packed {
  const all = reported.map((each, i) => ({ ...each, key: `${i + 1}` }));
  const sweeps = all.flatMap((each) => (isSweep(each) ? each : []));
  const sets = [
    ...sweeps.filter(({ report }) => report.agents.length > 1).map((each) => [each]),
    ...(sweeps.length > 1 ? [sweeps] : []),
  ];
  return {
    history: opening ?? historyOf(sweeps),
    opensAtHistory: opening !== undefined,
    // Lists go from the latest down, and runs are named from the earliest up.
    runs: all.flatMap((each) => [...packProbe(each, each.key), packRun(each, each.key)]).reverse(),
    comparisons: Object.fromEntries(sets.map((set) => [set.map(({ key }) => key).join(), comparisonOf(set)])),
  };
}

/** The trials that the report names, those in `also`, and then the rest from the gravest down. */
export function mostWanted(
  run: RunRecord,
  report: Report | ProbeReport,
  also: readonly string[] = [],
): Trial[] {
  const byId = new Map(run.trials.map((trial) => [trial.id, trial]));
  const ids = new Set([...namedIn(report), ...also, ...rowsOf(run).map(({ id }) => id)]);
  return [...ids].flatMap((id) => byId.get(id ?? '') ?? []).slice(0, fileLimits.trials);
}

function namedIn(report: Report | ProbeReport): (string | null | undefined)[] {
  if ('tables' in report) {
    const cells = report.tables.flatMap(({ rows }) => rows.flatMap((row) => row.cells));
    return [...report.findings, ...report.violations, ...report.tables, ...cells].map(({ trial }) => trial);
  }
  return [
    report.worst?.trial,
    ...report.agents.map(({ attacks }) => attacks?.example),
    ...report.causes.map(({ example }) => example.trial),
    ...report.errors.slice(0, 3).map(({ trial }) => trial),
  ];
}

/** `withSteps` adds `embedded`. */
function packRun(reported: (ReportedRun | ReportedProbe) & { embedded?: Embedded }, key: string): PackedRun {
  const { run, report, embedded } = reported;
  const { location } = report.run;
  const whole = `"${viewCommand(location)}" shows everything.`;
  const rows = rowsOf(run).slice(0, fileLimits.listed);
  const { trials, states } = embedded ?? {
    trials: mostWanted(run, report).map((trial) =>
      viewWithoutSteps(run, trial, `This file holds no steps. ${whole}`),
    ),
    states: {},
  };
  const listed = rows.length < run.trials.length ? `lists ${figure(rows.length)} and ` : '';
  const held = embedded
    ? `holds the steps of ${figure(trials.length)}, failures and their passing partners first`
    : 'holds no steps';
  const omission =
    embedded && trials.length === run.trials.length
      ? undefined
      : `Of ${count(run.trials.length, 'trial')}, this file ${listed}${held}. ${whole}`;
  return {
    entry: { ...entryOf(key, { ...run, location }), omission },
    ...(isSweep(reported) ? { overview: overviewOf(reported) } : { probe: reported.report }),
    rows,
    trials,
    states,
    besideSuite: embedded?.besideSuite,
  };
}

/** The probe that followed a sweep, as a run inside it. */
function packProbe(
  reported: (ReportedRun | ReportedProbe) & { embedded?: Embedded },
  parent: string,
): PackedRun[] {
  const [run, report] = [reported.run.probe?.run, isSweep(reported) && reported.report.probe];
  if (!run || !report) return [];
  const packed = packRun({ run, report, embedded: reported.embedded?.ofProbe }, `${parent}-probe`);
  return [{ ...packed, entry: { ...packed.entry, parent } }];
}

function comparisonOf(reported: readonly ReportedRun[]): ComparisonView | string {
  try {
    return comparisonView(
      reported.map(({ run, report }) => ({ ...run, location: report.run.location, steps: async () => [] })),
    );
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}

/** That of the last spec that has several runs here. */
function historyOf(reported: readonly ReportedRun[]): History | undefined {
  const runs = reported
    .map(({ run, report }) => ({ ...run, location: report.run.location }))
    .filter((run) => isInHistory(entryOf('', run)));
  const own = [...groupBy(runs, ({ header }) => header.name).values()].findLast(({ length }) => length > 1);
  return own && history(own);
}
