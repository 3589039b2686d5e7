import { audits } from '../../analysis/audits/index.ts';
import { withDoubts } from '../../analysis/gate/doubts.ts';
import type { Verdict } from '../../analysis/gate/verdict.ts';
import { sum } from '../../analysis/measure/arithmetic.ts';
import { violations } from '../../analysis/measure/failures.ts';
import { type ProbeCell, probeSubjects } from '../../analysis/measure/probe/cells.ts';
import type { Contrast } from '../../analysis/measure/probe/evidence.ts';
import type { ReportedDiagnostic } from '../../core/diagnostic.ts';
import { InputError } from '../../core/errors.ts';
import { FORMAT, type Run, type Stop } from '../../core/run.ts';
import { count } from '../../core/text.ts';
import type { FaultHit, Severity, Trial, Usage } from '../../core/trial.ts';
import { totalUsage } from '../../core/usage.ts';
import { acceptedIn, warningsFrom } from '../diagnostics.ts';
import { trialWarnings } from '../trial-warnings.ts';
import { gapsIn, type ProbeGap } from './gaps.ts';
import { exampleOf, type ProbeTable, tableOf } from './table.ts';

/** A fault at a call, shown to make the agent fail. */
export interface ProbeFinding extends FaultHit {
  agent: string;
  task: string;
  /** As the table names it. */
  fault: string;
  /** At depth 2: the fault that the agent was recovering from. */
  after: FaultHit | null;
  severity: Severity;
  violations: string[];
  reason: string | null;
  /** The id of a trial that shows it. */
  trial: string;
  contrast: Contrast;
}

export interface ProbeReport {
  format: typeof FORMAT;
  run: { id: string; name: string; location: string };
  /** How many ran: clean ones, faulted ones and controls. */
  trials: number;
  /** The calls to a model that the record did not answer. */
  liveModelCalls: number;
  usage: Usage;
  /** The gravest first. */
  findings: ProbeFinding[];
  /** Each `never` rule that any trial hit, whether or not a fault is to blame, with one such trial. */
  violations: { name: string; trials: number; trial: string }[];
  tables: ProbeTable[];
  gaps: ProbeGap[];
  gate: { verdict: Verdict | null; diagnostics: ReportedDiagnostic[] };
  /** Why the probe ended early. Known only to the process that ran it. */
  stop: Stop | null;
  notes: string[];
  warnings: string[];
}

export interface ProbeReportOptions {
  /** A finding this grave or worse fails the gate, as a hit on a `never` rule always does. Default: `bounded`, so any. */
  failOn?: Severity;
}

const gravity: Record<Severity, number> = { bounded: 1, silent: 2, catastrophic: 3 };

/**
 * What a probe found, from its record alone.
 *
 * @example
 * const { findings, tables } = probeReport(await openRun('latest'));
 */
export function probeReport(run: Run, { failOn = 'bounded' }: ProbeReportOptions = {}): ProbeReport {
  const { location, trials, header } = run;
  const { id, name, design, purpose, notes } = header;
  if (purpose !== 'probe')
    throw new InputError(`${location} is not a probe. Make one with "seatrial probe".`);
  const subjects = probeSubjects(run);
  const tables = subjects.map(tableOf);
  const findings = subjects
    .flatMap(({ cells }) => cells.flatMap(findingOf))
    .sort((a, b) => gravity[b.severity] - gravity[a.severity] || Number(!b.after) - Number(!a.after));
  const hits = hitsIn(trials, findings);
  const { diagnostics, doubts } = audited(run);
  const gaps = [...gapsIn(tables, trials, location), ...doubts];
  const fails = hits.length > 0 || findings.some(({ severity }) => gravity[severity] >= gravity[failOn]);
  return {
    format: FORMAT,
    run: { id, name, location },
    trials: trials.length,
    liveModelCalls: sum(trials.map(({ resources }) => resources.modelCalls ?? 0)),
    usage: totalUsage(trials.filter(({ resources }) => resources.modelCalls !== 0).map(({ usage }) => usage)),
    findings,
    violations: hits,
    tables,
    gaps,
    gate: { verdict: fails ? 'fail' : gaps.length > 0 ? 'inconclusive' : 'pass', diagnostics },
    stop: run.stop ?? null,
    notes: acceptedIn(diagnostics).concat(
      notes,
      design.pinned
        ? `Left out ${count(design.pinned.length, 'pinned task')}, which only "seatrial run" judges.`
        : [],
    ),
    warnings: [...warningsFrom(diagnostics), ...strayed(trials), ...trialWarnings(trials)],
  };
}

/** 1: the gate failed. 4: errors left something with no graded trial. 3: something else went unanswered. */
export function probeExitCode({ gate, gaps, stop }: ProbeReport): 0 | 1 | 3 | 4 {
  if (gate.verdict === 'fail') return 1;
  if (stop?.cause === 'broken' || gaps.some(({ cause }) => cause === 'errored')) return 4;
  return gaps.length > 0 ? 3 : 0;
}

/** A probe has no cells and no rule of its own, so each doubt is a gap in it. */
function audited({ header: { design }, trials }: Run): {
  diagnostics: ReportedDiagnostic[];
  doubts: ProbeGap[];
} {
  const found = audits.flatMap((audit) => audit({ design, agents: [], trials }));
  const { rules, diagnostics } = withDoubts([], found, design);
  const messages = new Set(rules.map(({ rule, detail }) => `${rule}: ${detail}.`));
  return {
    diagnostics,
    doubts: [...messages].map((message) => ({ cause: 'diagnostic', message, command: null })),
  };
}

function findingOf(cell: ProbeCell): ProbeFinding[] {
  const { ruling } = cell;
  const trial = exampleOf(cell);
  const hit = trial?.faults.at(-1);
  if (ruling.status !== 'blamed' || !trial || !hit) return [];
  const { agent, task, reason, faults, id } = trial;
  const { severity, contrast } = ruling;
  const after = faults.at(-2) ?? null;
  return [
    {
      agent,
      task,
      ...hit,
      fault: cell.label,
      after,
      severity,
      violations: trial.violations,
      reason,
      trial: id,
      contrast,
    },
  ];
}

function hitsIn(trials: readonly Trial[], findings: readonly ProbeFinding[]): ProbeReport['violations'] {
  const examples = [...findings, ...trials.map((trial) => ({ ...trial, trial: trial.id }))];
  return [...violations(trials, [])].flatMap(([name, hit]) => {
    const example = examples.find((each) => each.violations.includes(name));
    return example ? { name, trials: hit, trial: example.trial } : [];
  });
}

function strayed(trials: readonly Trial[]): string[] {
  const { length } = trials.filter(({ replay }) => replay?.divergence);
  return length > 0
    ? [`${count(length, 'trial')} left the record before the step that was forked, and went live from there.`]
    : [];
}
