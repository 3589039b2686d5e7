import type { TrialCounts } from '../../analysis/measure/cells.ts';
import type { Interval } from '../../analysis/measure/interval.ts';
import type { Commit, Purpose, Run } from '../../core/run.ts';
import { holdsTraces } from '../../core/run.ts';
import type { AgentReport, CellReport } from '../data/agent-report.ts';
import type { Report } from '../data/report.ts';
import { type Status, statusOf } from '../data/status.ts';
import { endsOf } from '../document/grid.ts';

/** A run as the viewer lists it, before any trial is read. */
export interface RunEntry {
  /** Its name in URLs. */
  key: string;
  id: string;
  name: string;
  location: string;
  /** Whether the user chose its folder's name, which then tells it from other runs of its spec. */
  placed: boolean;
  /** What a command needs beside `location` to read it the same way. */
  flags: string[];
  /** Null for an import, whose own date is when it was read. */
  createdAt: string | null;
  commit: Commit | null;
  purpose: Purpose | null;
  /** The key of the run that this one looks into. */
  parent: string | null;
  /** Whether it has a spec, and so an agent that can run again. */
  runnable: boolean;
  /** Whether its trials are traces, as from production. */
  traces: boolean;
  running: boolean;
  /** Changes whenever its record does. */
  stamp: string;
  /** In the HTML file: what was left out of it. */
  omission?: string;
}

export function entryOf(
  key: string,
  { location, header, flags = [] }: Pick<Run, 'location' | 'header' | 'flags'>,
): RunEntry {
  const { id, name, createdAt, purpose, source, design } = header;
  return {
    key,
    id,
    name,
    location,
    placed: !purpose && !location.endsWith(id) && !location.endsWith(name),
    flags,
    createdAt: source.type === 'import' && design.collecting === undefined ? null : createdAt,
    commit: header.commit ?? null,
    purpose: purpose ?? null,
    parent: null,
    runnable: source.type === 'spec',
    traces: holdsTraces({ header }),
    running: false,
    stamp: '',
  };
}

/** What a list of runs shows of each. */
export interface Headline {
  status: Status;
  trials: TrialCounts;
  agents: (Pick<AgentReport, 'name' | 'volume' | 'volumeInterval'> & {
    ends: CellReport[];
    /** The condition that it passes least often. */
    weakest: CellReport | undefined;
    attackSuccess: Interval | null;
    /** Trials that broke a never rule. Null if there is no such rule. */
    hits: number | null;
    /** The same, of the probe's trials. */
    probeHits: number;
  })[];
}

export function headlineOf(report: Report): Headline {
  return {
    status: statusOf(report),
    trials: report.trials,
    agents: report.agents.map(({ name, volume, volumeInterval, harmed, violations, cells, attacks }) => ({
      name,
      volume,
      volumeInterval,
      hits: Object.keys(violations).length > 0 ? harmed.trials : null,
      probeHits: harmed.probed,
      ends: endsOf(cells),
      weakest: weakestCondition(cells),
      attackSuccess: attacks?.success ?? null,
    })),
  };
}

/** The condition with the lowest pass^1, of those whose stress arrived. An attack has a figure of its own. */
export function weakestCondition(cells: readonly CellReport[]): CellReport | undefined {
  return cells
    .filter(
      ({ condition, passHat, stress }) =>
        !['plain', 'attack'].includes(condition) && passHat[1] && stress.absent.length === 0,
    )
    .sort((a, b) => (a.passHat[1]?.value ?? 0) - (b.passHat[1]?.value ?? 0))[0];
}

/** The sweeps of the same spec that come before a run, of `entries` from the latest down. */
export function entriesBefore({ key, name }: RunEntry, entries: readonly RunEntry[]): RunEntry[] {
  const at = entries.findIndex((each) => each.key === key);
  return entries.slice(at + 1).filter((each) => each.name === name && !each.purpose);
}

/**
 * The run that traces are set beside, of `entries` from the latest down: that of the spec which collected them, or else
 * the latest of any spec.
 */
export function suiteFor(traces: RunEntry, entries: readonly RunEntry[]): RunEntry | undefined {
  const sweeps = traces.traces ? entries.filter(({ runnable, purpose }) => runnable && !purpose) : [];
  return sweeps.find(({ name }) => traces.name === `${name} in production`) ?? sweeps[0];
}

/** Whether a run has a place in a history. */
export function isInHistory({ purpose, createdAt, traces, running }: RunEntry): boolean {
  return !purpose && createdAt !== null && !traces && !running;
}

/** Whether some spec has two such runs. */
export function hasHistory(entries: readonly RunEntry[]): boolean {
  const names = entries.filter(isInHistory).map(({ name }) => name);
  return new Set(names).size < names.length;
}
