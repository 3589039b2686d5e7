import { ascending, sum } from '../measure/arithmetic.ts';
import { type Reading, strataOf } from './readings.ts';

/** Of one stratum: its readings and failures in all, and those from a run on. */
interface Split {
  size: number;
  failures: number;
  later: number;
  laterFailures: number;
}

/**
 * The run from which failures are most clearly more common than before it. A reading is 1 for a failure. `p` bounds the
 * chance of so clear a split at any run, had nothing changed. Null if no unit both passed and failed.
 */
export function onsetIn(readings: readonly Reading[]): { run: number; p: number } | null {
  const strata = strataOf(readings).filter((stratum) =>
    stratum.some(({ value }) => value !== stratum[0]?.value),
  );
  const [, ...starts] = ascending(strata.flatMap((stratum) => stratum.map(({ run }) => run)));
  const failing = new Set(readings.filter(({ value }) => value === 1).map(({ run }) => run));
  const [best] = starts
    .map((run) => {
      const splits = strata.map((stratum) => splitAt(stratum, run));
      return { run, splits, fit: failing.has(run) ? fitOf(splits) : 0 };
    })
    .sort((a, b) => b.fit - a.fit);
  if (!best) return null;
  return { run: best.run, p: best.fit > 0 ? Math.min(1, starts.length * upperTail(best.splits)) : 1 };
}

function splitAt(stratum: readonly Reading[], start: number): Split {
  const later = stratum.filter(({ run }) => run >= start);
  const failures = (some: readonly Reading[]): number => sum(some.map(({ value }) => value));
  return {
    size: stratum.length,
    failures: failures(stratum),
    later: later.length,
    laterFailures: failures(later),
  };
}

/** The Mantel–Haenszel z of the later failures. */
function fitOf(splits: readonly Split[]): number {
  const excess = sum(splits.map((s) => s.laterFailures - (s.later * s.failures) / s.size));
  const variance = sum(
    splits.map(
      ({ size, failures, later }) =>
        (later * (size - later) * failures * (size - failures)) / (size ** 2 * (size - 1)),
    ),
  );
  return variance > 0 ? excess / Math.sqrt(variance) : 0;
}

/** The exact chance of at least so many later failures, if each stratum's fell among its runs at random. */
function upperTail(splits: readonly Split[]): number {
  let chances = [1];
  for (const { size, failures, later } of splits) {
    const next = new Array<number>(chances.length + Math.min(failures, later)).fill(0);
    for (let own = Math.max(0, failures + later - size); own <= Math.min(failures, later); own++) {
      const chance = (choose(later, own) * choose(size - later, failures - own)) / choose(size, failures);
      for (const [others, theirs] of chances.entries())
        next[own + others] = (next[own + others] ?? 0) + chance * theirs;
    }
    chances = next;
  }
  return sum(chances.slice(sum(splits.map(({ laterFailures }) => laterFailures))));
}

function choose(size: number, taken: number): number {
  let ways = 1;
  for (let i = 1; i <= taken; i++) ways *= (size - taken + i) / i;
  return ways;
}
