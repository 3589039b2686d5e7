import { sum } from '../../analysis/measure/arithmetic.ts';
import { groupBy } from '../../analysis/measure/grouping.ts';
import type { ProbeSubject } from '../../analysis/measure/probe/cells.ts';
import type { ProbeSettings } from '../../core/probe.ts';
import { count, listed } from '../../core/text.ts';

/** Faults that a probe left out, for one reason. */
export interface NotTried {
  kinds: string[];
  /** A sentence that names them, and says why. */
  message: string;
}

export function notTriedIn(
  subjects: readonly ProbeSubject[],
  settings: ProbeSettings | undefined,
): NotTried[] {
  const met = new Set(subjects.flatMap(({ cells }) => cells.map(({ pin }) => pin.kind)));
  if (!settings || met.size === 0) return [];
  const { kinds, unlisted } = settings;
  const unmet = groupBy(
    kinds.filter(({ kind }) => !met.has(kind)),
    ({ needs }) => needs,
  );
  const pairs = sum(subjects.map(({ skippedPairs }) => skippedPairs));
  const leftOut = (names: string[], why: string): NotTried => ({
    kinds: names,
    message: `${listed(names)}: ${why}.`,
  });
  return [
    [...unmet].map(([needs, same]) =>
      leftOut(
        same.map(({ kind }) => kind),
        needs ? `for want of ${needs}` : 'for want of a call that can carry it',
      ),
    ),
    unlisted.length > 0 ? leftOut(unlisted, 'not listed under faults.use') : [],
    pairs > 0
      ? { kinds: [], message: `${count(pairs, 'pair')} of faults: each would repeat what was tried.` }
      : [],
  ].flat();
}
