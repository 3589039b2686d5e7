import type { Trial } from '../../core/trial.ts';
import { isGraded, tally } from './cells.ts';
import { byText, groupBy } from './grouping.ts';
import type { Tally } from './pass-k.ts';

/** The pass rate of the graded trials that met a kind of fault. It pools cells, so it has no interval. */
export interface Recovery extends Tally {
  kind: string;
  value: number;
}

/** From the least survived kind up. A trial that met several kinds counts once under each. */
export function recovery(trials: readonly Trial[]): Recovery[] {
  const meetings = trials
    .filter((trial) => trial.faults.length > 0 && isGraded(trial))
    .flatMap(({ faults, outcome }) =>
      [...new Set(faults.map(({ kind }) => kind))].map((kind) => ({ kind, outcome })),
    );
  return [...groupBy(meetings, ({ kind }) => kind)]
    .map(([kind, met]) => {
      const { passed, graded } = tally(met);
      return { kind, value: passed / graded, passed, graded };
    })
    .sort((a, b) => a.value - b.value || byText(a.kind, b.kind));
}
