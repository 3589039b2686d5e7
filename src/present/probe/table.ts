import { groupBy } from '../../analysis/measure/grouping.ts';
import type { ProbeCell, ProbeSubject } from '../../analysis/measure/probe/cells.ts';
import type { Contrast } from '../../analysis/measure/probe/evidence.ts';
import { counts } from '../../analysis/measure/probe/ruling.ts';
import type { ProbeCall } from '../../core/probe.ts';
import type { Pin, Severity, Trial } from '../../core/trial.ts';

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

export function tableOf(subject: ProbeSubject): ProbeTable {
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

/** The first trial that went as the ruling says. */
export function exampleOf({ faulted, ruling }: ProbeCell): Trial | undefined {
  const told = faulted.filter(counts);
  const wanted = 'severity' in ruling ? told.find(({ severity }) => severity === ruling.severity) : undefined;
  return wanted ?? told.find(({ outcome }) => outcome === 'failed') ?? told[0] ?? faulted[0];
}

function tableCell(cell: ProbeCell): ProbeTableCell {
  const { label, pin, ruling } = cell;
  return {
    fault: label,
    kind: pin.kind,
    result: resultOf(cell),
    trial: exampleOf(cell)?.id ?? null,
    contrast: 'contrast' in ruling ? ruling.contrast : null,
  };
}

function resultOf({ ruling, faulted }: ProbeCell): ProbeResult {
  if (ruling.status === 'blamed') return resultsBySeverity[ruling.severity];
  if (ruling.status !== 'open') return ruling.status;
  return faulted.filter(counts).some(({ outcome }) => outcome === 'failed') ? 'unclear' : 'untried';
}

function statusOf({ clean, cells }: ProbeSubject): ProbeTable['status'] {
  if (cells.length > 0) return 'probed';
  if (clean.length === 0) return 'untried';
  if (clean.some(({ outcome }) => outcome === 'passed')) return 'no-call';
  return clean.every(({ outcome }) => outcome === 'errored') ? 'errored' : 'never-passed';
}
