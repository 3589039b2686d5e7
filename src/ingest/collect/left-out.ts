import { isGraded } from '../../analysis/measure/cells.ts';
import { groupBy } from '../../analysis/measure/grouping.ts';
import { type Omission, warningOf } from '../../core/omission.ts';
import type { Trial } from '../../core/trial.ts';

/** A check that gave no verdict on some traces. */
export interface LeftOut extends Omission {
  traces: number;
}

/** The checks that were left out of a trace, or broke on it. */
export function omissionsOf({ omitted = [], checks }: Trial): Omission[] {
  const broken = checks.filter((check) => !isGraded(check));
  return [
    ...omitted,
    ...broken.map(({ name }) => ({ name, reason: 'it broke, or what it reads was redacted' })),
  ];
}

export function leftOutOf(traces: readonly Trial[]): LeftOut[] {
  const same = groupBy(traces.flatMap(omissionsOf), (omission) => warningOf(omission));
  return [...same.values()].flatMap((all) => (all[0] ? { ...all[0], traces: all.length } : []));
}
