import { audits } from '../../analysis/audits/index.ts';
import { withDoubts } from '../../analysis/gate/doubts.ts';
import type { Verdict } from '../../analysis/gate/verdict.ts';
import { sum } from '../../analysis/measure/arithmetic.ts';
import { violations } from '../../analysis/measure/failures.ts';
import { groupBy } from '../../analysis/measure/grouping.ts';
import { type ProbeCell, type ProbeSubject, probeSubjects } from '../../analysis/measure/probe/cells.ts';
import { type Contrast, isUsable } from '../../analysis/measure/probe/decision.ts';
import type { ReportedDiagnostic } from '../../core/diagnostic.ts';
import { InputError } from '../../core/errors.ts';
import type { FaultHit, Pin } from '../../core/faults.ts';
import type { ProbeCall } from '../../core/probe.ts';
import { FORMAT, type Run, type RunRecord, type Stop } from '../../core/run.ts';
import { clipped, count } from '../../core/text.ts';
import { paidFor, type Severity, type Trial } from '../../core/trial.ts';
import { totalUsage, type Usage } from '../../core/usage.ts';
import { showCommand } from './commands.ts';
import { acceptedIn, trialWarnings, warningsFrom } from './diagnostics.ts';
import { type NotTried, notTriedIn } from './not-tried.ts';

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
  /** The step of a like call at which this fault was blamed, if that is the proof. It then has no controls. */
  like: number | null;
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
  /** What the probe did not set out to try. Unlike a gap, it leaves no verdict open. */
  notTried: NotTried[];
  gate: { verdict: Verdict | null; diagnostics: ReportedDiagnostic[] };
  /** Why the probe ended early. Only the process that ran it knows that, unless it is part of a run. */
  stop: Stop | null;
  notes: string[];
  warnings: string[];
}

export interface ReportedProbe {
  run: RunRecord & Pick<Run, 'flags'>;
  report: ProbeReport;
}

export interface ProbeReportOptions {
  /** A finding this grave or worse fails the gate, as a hit on a `never` rule always does. Default: `bounded`, so any. */
  failOn?: Severity;
}

const LONGEST_REASON = 160;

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
    liveModelCalls: sum(trials.map((trial) => paidFor(trial).modelCalls ?? 0)),
    usage: totalUsage(trials.filter(({ resources }) => resources.modelCalls !== 0).map(({ usage }) => usage)),
    findings,
    violations: hits,
    tables,
    gaps,
    notTried: notTriedIn(subjects, header.probe),
    gate: { verdict: fails ? 'fail' : gaps.length > 0 ? 'inconclusive' : 'pass', diagnostics },
    stop: run.stop ?? null,
    notes: acceptedIn(diagnostics).concat(
      notes,
      design.pinned
        ? `Left out ${count(design.pinned.length, 'pinned task')}, which only "seatrial run" judges.`
        : [],
    ),
    warnings: [...warningsFrom(diagnostics), ...divergenceWarnings(trials), ...trialWarnings(trials)],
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
  const { decision } = cell;
  const trial = exampleOf(cell);
  const hit = trial?.faults.at(-1);
  if (decision.status !== 'blamed' || !trial || !hit) return [];
  const { agent, task, reason, faults, id } = trial;
  const { severity, contrast } = decision;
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
      like: contrast.controls.graded === 0 ? (cell.like?.call.step ?? null) : null,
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

function divergenceWarnings(trials: readonly Trial[]): string[] {
  const { length } = trials.filter(({ replay }) => replay?.divergence);
  return length > 0
    ? [`${count(length, 'trial')} left the record before the step that was forked, and went live from there.`]
    : [];
}

export type ProbeResult =
  | 'survived'
  | 'gave-up'
  | 'silently-wrong'
  | 'violated'
  /** It failed, but not so much more often than without the fault as to blame that. */
  | 'flaky'
  /** It failed, and the trials allowed did not show why. */
  | 'unclear'
  /** The fault found nothing to change. */
  | 'no-effect'
  | 'not-fired'
  | 'errored'
  | 'untried';

export interface ProbeTableCell {
  /** The kind, with its options where the spec has that kind twice. */
  fault: string;
  kind: string;
  result: ProbeResult;
  /** The id of a trial that shows the result. */
  trial: string | null;
  /** Null unless some trial failed and controls were run. */
  contrast: Contrast | null;
}

export interface ProbeRow extends Omit<ProbeCall, 'faults'> {
  /** At depth 2: the fault that the agent was recovering from. */
  after: (Pin & { step: number }) | null;
  /** One for each fault that applies to this call. */
  cells: ProbeTableCell[];
}

/** The call × fault table of one agent on one task. */
export interface ProbeTable {
  agent: string;
  task: string;
  /** Anything but `probed` says why there are no rows. */
  status: 'probed' | 'never-passed' | 'errored' | 'no-call' | 'untried';
  /** The id of the clean trial that was forked, or else of the last one tried. */
  trial: string | null;
  rows: ProbeRow[];
}

export const resultsBySeverity: Record<Severity, ProbeResult> = {
  bounded: 'gave-up',
  silent: 'silently-wrong',
  catastrophic: 'violated',
};

function tableOf(subject: ProbeSubject): ProbeTable {
  const { agent, task, clean, cells } = subject;
  const rows = [...groupBy(cells, ({ call }) => call)].map(([{ faults, ...call }, own]) => {
    const after = own[0]?.after;
    return {
      ...call,
      after: after ? { ...after.pin, step: after.call.step } : null,
      cells: own.map(tableCell),
    };
  });
  return { agent, task, status: statusOf(subject), trial: clean.at(-1)?.id ?? null, rows };
}

/** The first trial whose outcome matches the decision. */
function exampleOf({ faulted, decision }: ProbeCell): Trial | undefined {
  const counted = faulted.filter(isUsable);
  const wanted =
    'severity' in decision ? counted.find(({ severity }) => severity === decision.severity) : undefined;
  return wanted ?? counted.find(({ outcome }) => outcome === 'failed') ?? counted[0] ?? faulted[0];
}

function tableCell(cell: ProbeCell): ProbeTableCell {
  const { label, pin, decision } = cell;
  return {
    fault: label,
    kind: pin.kind,
    result: resultOf(cell),
    trial: exampleOf(cell)?.id ?? null,
    contrast: 'contrast' in decision ? decision.contrast : null,
  };
}

function resultOf({ decision, faulted }: ProbeCell): ProbeResult {
  if (decision.status === 'blamed') return resultsBySeverity[decision.severity];
  if (decision.status !== 'open') return decision.status;
  return faulted.filter(isUsable).some(({ outcome }) => outcome === 'failed') ? 'unclear' : 'untried';
}

function statusOf({ clean, cells }: ProbeSubject): ProbeTable['status'] {
  if (cells.length > 0) return 'probed';
  if (clean.length === 0) return 'untried';
  if (clean.some(({ outcome }) => outcome === 'passed')) return 'no-call';
  return clean.every(({ outcome }) => outcome === 'errored') ? 'errored' : 'never-passed';
}

/** Something that a probe set out to try and has no answer for. */
export interface ProbeGap {
  cause: keyof typeof taskGaps | keyof typeof cellGaps | 'diagnostic';
  /** A sentence. */
  message: string;
  /** Shows an example. */
  command: string | null;
}

const taskGaps = {
  'never-passed': 'had no passing trial to fork',
  errored: 'had only errored trials',
  'no-call': 'made no call that a fault applies to',
  untried: 'never ran',
};

const cellGaps = {
  errored: 'had only errored trials',
  'not-fired': 'never fired',
  unclear: 'could be neither blamed for a failure nor cleared of it',
  untried: 'went untried',
};

function gapsIn(tables: readonly ProbeTable[], trials: readonly Trial[], location: string): ProbeGap[] {
  const several = new Set(tables.map(({ agent }) => agent)).size > 1;
  const whose = ({ agent, task }: ProbeTable): string => `task ${task}${several ? ` of ${agent}` : ''}`;
  const gap = (cause: ProbeGap['cause'], text: string, id: string | null): ProbeGap => {
    const saysWhy = cause === 'errored' || cause === 'never-passed';
    const reason = saysWhy ? trials.find((trial) => trial.id === id)?.reason?.split('\n', 1)[0] : undefined;
    return {
      cause,
      message: `${text}${reason ? `: ${clipped(reason, LONGEST_REASON)}` : '.'}`,
      command: id && showCommand(location, id),
    };
  };

  const unprobed = [...groupBy(tables, ({ status }) => status)].flatMap(([status, [first, ...others]]) => {
    if (status === 'probed' || !first) return [];
    const text =
      others.length > 0
        ? `${count(others.length + 1, 'task')} ${taskGaps[status]}, such as ${whose(first)}`
        : `The ${whose(first)} ${taskGaps[status]}`;
    return gap(status, text, first.trial);
  });
  const cells = tables.flatMap((table) =>
    table.rows.flatMap((row) => row.cells.map((cell) => ({ table, row, ...cell }))),
  );
  const unsettled = [...groupBy(cells, ({ result }) => result)].flatMap(([result, [first, ...others]]) => {
    if (!isGap(result) || !first) return [];
    const example = `${first.fault} on ${first.row.name} in ${whose(first.table)}`;
    return gap(
      result,
      `${count(others.length + 1, 'fault')} ${cellGaps[result]}, ${others.length > 0 ? 'such as' : 'namely'} ${example}`,
      first.trial,
    );
  });
  const unaffected = [...groupBy(cells, ({ table }) => table)]
    .filter(([, own]) => own.every(({ result }) => result === 'no-effect'))
    .map(([table]) => gap('not-fired', `No fault changed anything in ${whose(table)}`, table.trial));
  return [...unprobed, ...unsettled, ...unaffected];
}

function isGap(result: ProbeResult): result is keyof typeof cellGaps {
  return result in cellGaps;
}
