import { nearMisses } from '../../analysis/audits/near-misses.ts';
import { isGraded } from '../../analysis/measure/cells.ts';
import { byText, groupBy } from '../../analysis/measure/grouping.ts';
import { type Interval, proportion } from '../../analysis/measure/interval.ts';
import { InputError, suggest } from '../../core/errors.ts';
import { FORMAT, type Run } from '../../core/run.ts';
import { count } from '../../core/text.ts';
import type { Trial } from '../../core/trial.ts';
import { regraded } from '../../grade/grade.ts';
import { type LeftOut, leftOutOf, omissionsOf } from '../../ingest/collect/collected-run.ts';
import { type SuiteRate, suiteRate, watchRate } from './alarm.ts';
import { type Staleness, stalenessOf } from './staleness.ts';

export interface ProductionOptions {
  /** The suite's agent that is in production, where it has several. */
  agent?: string | undefined;
  /** Leaves out traces from before this date or time, and so starts the alarm afresh. */
  since?: string | undefined;
}

export interface Production {
  format: typeof FORMAT;
  run: { id: string; location: string };
  suite: { id: string; location: string } & { [Key in keyof SuiteRate]: SuiteRate[Key] | null };
  traces: Counts;
  periods: Period[];
  /** Null where either side has no graded trial. */
  alarm: { raised: boolean; drop: Alarm | null } | null;
  /** The checks that gave no verdict on some traces, which were graded without them. */
  unchecked: LeftOut[];
  /** Why the lack of an alarm shows nothing, as a sentence. Null if it can be trusted. */
  doubt: string | null;
  /** Traces by the `never` rule that they hit. */
  violations: Record<string, number>;
  staleness: Staleness;
  notes: string[];
}

interface Alarm {
  /** When the drop most likely began, and when it was beyond chance. */
  beganAt: string | null;
  raisedAt: string | null;
  /** The number of graded traces by then. */
  afterTraces: number;
  /** From its beginning until now. */
  since: Counts;
  example: string;
}

/**
 * Compares production traces with a run of the test suite: their pass rate over time, and what the tasks miss.
 *
 * @example
 * const { alarm, staleness } = production(await openRun('production'), await openRun('latest'));
 */
export function production(run: Run, baseline: Run, { agent, since }: ProductionOptions = {}): Production {
  const { agents } = baseline.header.design;
  if (run.header.id === baseline.header.id)
    throw new InputError(
      `${run.location} would be compared with itself. Name the test suite's run with --baseline.`,
    );
  if (agent === undefined ? agents.length > 1 : !agents.includes(agent))
    throw new InputError(
      `name the agent of ${baseline.location} that is in production, with --agent. ${suggest(agent ?? '', agents)}`,
    );
  const stored = from(run, since).sort(
    (a, b) => byText(a.startedAt ?? '', b.startedAt ?? '') || byText(a.id, b.id),
  );
  const checked = new Set(
    stored.flatMap(({ checks }) => checks.flatMap(({ name, lacks }) => (lacks ? [] : name))),
  );
  const traces = stored.map((trace) => gradedBy(checked, trace));
  const suite = suiteRate(baseline, checked, agent);
  const graded = traces.filter(isGraded);
  const staleness = stalenessOf(
    traces,
    baseline.trials.filter((trial) => trial.agent === (agent ?? trial.agent)),
  );
  const warnings = groupBy(
    traces.flatMap((trace) => trace.warnings ?? []),
    (warning) => warning,
  );
  const hits = groupBy(
    traces.flatMap(({ violations }) => violations),
    (name) => name,
  );
  const alarm = suite && graded.length > 0 ? alarmOn(graded, suite.heldTo.low) : null;
  const unchecked = leftOutOf(traces);
  const typos = nearMisses({ trials: traces })
    .filter(
      ({ code, subject }) =>
        !run.header.design.accept?.some((entry) => entry.code === code && entry.subject === subject),
    )
    .map(({ message }) => message);
  return {
    format: FORMAT,
    run: { id: run.header.id, location: run.location },
    suite: {
      id: baseline.header.id,
      location: baseline.location,
      ...(suite ?? { agent: null, passRate: null, heldTo: null, sharedChecks: null }),
    },
    traces: countsOf(traces),
    periods: periodsOf(traces),
    alarm,
    unchecked,
    doubt:
      suite && alarm?.raised === false
        ? (doubtOfBacklog(run) ??
          typos[0] ??
          doubtOfChecks(unchecked, checked, run) ??
          doubtOfRate(traces, suite.heldTo.low))
        : null,
    violations: Object.fromEntries([...hits].map(([name, { length }]) => [name, length])),
    staleness,
    notes: [
      ...run.header.notes,
      ...typos,
      ...[...warnings].map(([warning, { length }]) => `In ${count(length, 'trace')}: ${warning}`),
      ...(suite?.sharedChecks.length === 0 && graded.length > 0
        ? ['The two sides have no check in common, so their pass rates may measure different things.']
        : []),
    ],
  };
}

function from({ trials, location }: Run, since: string | undefined): Trial[] {
  if (since !== undefined && (!/^\d{4}-\d\d-\d\d/.test(since) || Number.isNaN(Date.parse(since))))
    throw new InputError('--since must be a date or a time, such as 2026-05-04 or 2026-05-04T09:00Z.');
  // Times are printed in UTC, so one that is copied from there must be read so.
  const sinceMs = since && Date.parse(/[T ][\d:.]+$/.test(since) ? `${since}Z` : since);
  const kept = trials.filter(({ startedAt }) => !sinceMs || Date.parse(startedAt ?? '') >= sinceMs);
  if (kept.length === 0)
    throw new InputError(
      `${location} has no trace${since ? ` since ${since}` : ' yet'}. Send some to "seatrial collect".`,
    );
  return kept;
}

function alarmOn(graded: readonly Trial[], floor: number): Production['alarm'] {
  const drop = watchRate(
    graded.map(({ outcome }) => outcome === 'passed'),
    floor,
  );
  if (!drop) return { raised: false, drop: null };
  const last = graded[drop.raisedAt - 1];
  return {
    raised: true,
    drop: {
      beganAt: graded[drop.from - 1]?.startedAt ?? null,
      raisedAt: last?.startedAt ?? null,
      afterTraces: drop.raisedAt,
      since: countsOf(graded.slice(drop.from - 1)),
      example: last?.id ?? '',
    },
  };
}

/** A check that no trace can answer must not silence the alarm on the others. It still keeps the result from passing. */
function gradedBy(checked: ReadonlySet<string>, trace: Trial): Trial {
  const checks = trace.unscored ? trace.checks.filter(({ name }) => checked.has(name)) : [];
  return checks.some(isGraded) ? { ...regraded(trace, checks, false), checks: trace.checks } : trace;
}

function doubtOfBacklog({ header: { design }, trials }: Run): string | undefined {
  const waiting = design.collecting === undefined ? 0 : design.tasks.length - trials.length;
  return waiting > 0
    ? `${count(waiting, 'trace')} arrived and went unscored when the collector ended.`
    : undefined;
}

function doubtOfChecks(
  unchecked: readonly LeftOut[],
  checked: ReadonlySet<string>,
  { header }: Run,
): string | undefined {
  const unused = unchecked.find(({ name }) => !checked.has(name));
  if (unused) return `"${unused.name}" is applied to no trace, so the alarm cannot see it fail.`;
  const rule = unchecked.find(({ name }) => header.design.never.some((other) => other.name === name));
  return rule && `The never rule "${rule.name}" may have been hit where it could not be checked.`;
}

/**
 * A trace that could not be fully graded may have failed, so the alarm is tested again with all such traces counted as
 * failures.
 */
function doubtOfRate(traces: readonly Trial[], floor: number): string | null {
  const isOpen = (trace: Trial): boolean =>
    trace.outcome !== 'failed' &&
    (omissionsOf(trace).length > 0 || (trace.outcome === 'errored' && !trace.unscored));
  const open = new Set(traces.filter(isOpen));
  const atWorst = traces
    .filter((trace) => isGraded(trace) || open.has(trace))
    .map((trace) => trace.outcome === 'passed' && !open.has(trace));
  return open.size > 0 && watchRate(atWorst, floor)
    ? `${count(open.size, 'trace')} errored or went without a check. Counted as failed, that would raise the alarm.`
    : null;
}

/** 1 for an alarm or a `never` rule that was hit, and 3 where there is no pass rate to watch, or one could be hidden. */
export function productionExitCode({ alarm, violations, doubt }: Production): 0 | 1 | 3 {
  if (alarm?.raised || Object.keys(violations).length > 0) return 1;
  return alarm && !doubt ? 0 : 3;
}

export interface Counts {
  passed: number;
  failed: number;
  errored: number;
  unscored: number;
  /** Of those that passed or failed. */
  passRate: Interval | null;
}

interface Period extends Counts {
  start: string;
  end: string;
}

function countsOf(traces: readonly Trial[]): Counts {
  const counts = { passed: 0, failed: 0, errored: 0, unscored: 0 };
  for (const { outcome, unscored } of traces) counts[unscored ? 'unscored' : outcome]++;
  const graded = counts.passed + counts.failed;
  return { ...counts, passRate: graded > 0 ? proportion(counts.passed, graded) : null };
}

const DAY = 24 * 60;
const lengthsInMinutes = [1, 5, 15, 60, 6 * 60, DAY, 7 * DAY, 28 * DAY, 364 * DAY];
const MOST_PERIODS = 14;

/** Traces in order of time, in the shortest round periods of which a few hold them all. Empty periods are left out. */
function periodsOf(traces: readonly Trial[]): Period[] {
  const timed = traces
    .map((trace) => ({ trace, ms: Date.parse(trace.startedAt ?? '') }))
    .filter(({ ms }) => !Number.isNaN(ms));
  const fits = (minutes: number): boolean =>
    new Set(timed.map(({ ms }) => Math.floor(ms / 60_000 / minutes))).size <= MOST_PERIODS;
  const lengthMs = 60_000 * (lengthsInMinutes.find(fits) ?? 364 * DAY);
  return [...groupBy(timed, ({ ms }) => Math.floor(ms / lengthMs) * lengthMs)].map(([startMs, members]) => ({
    start: new Date(startMs).toISOString(),
    end: new Date(startMs + lengthMs).toISOString(),
    ...countsOf(members.map(({ trace }) => trace)),
  }));
}
