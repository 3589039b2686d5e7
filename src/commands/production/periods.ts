import { groupBy } from '../../analysis/measure/grouping.ts';
import { clopperPearson, type Interval } from '../../analysis/measure/interval.ts';
import type { Trial } from '../../core/trial.ts';

export interface Counts {
  passed: number;
  failed: number;
  errored: number;
  unscored: number;
  /** Of those that passed or failed. */
  passRate: Interval | null;
}

export interface Period extends Counts {
  start: string;
  end: string;
}

export function countsOf(traces: readonly Trial[]): Counts {
  const counts = { passed: 0, failed: 0, errored: 0, unscored: 0 };
  for (const { outcome, unscored } of traces) counts[unscored ? 'unscored' : outcome]++;
  const graded = counts.passed + counts.failed;
  const value = counts.passed / graded;
  return { ...counts, passRate: graded > 0 ? { value, ...clopperPearson(value, graded) } : null };
}

const DAY = 24 * 60;
const lengthsInMinutes = [1, 5, 15, 60, 6 * 60, DAY, 7 * DAY, 28 * DAY, 364 * DAY];
const MOST_PERIODS = 14;

/** Traces in order of time, in the shortest round periods of which a few hold them all. Empty periods are left out. */
export function periodsOf(traces: readonly Trial[]): Period[] {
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
