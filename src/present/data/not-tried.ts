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
    ordersLeftOut(subjects),
    unlisted.length > 0 ? leftOut(unlisted, 'not listed under faults.use') : [],
    pairs > 0
      ? { kinds: [], message: `${count(pairs, 'pair')} of faults: each would repeat what was tried.` }
      : [],
  ].flat();
}

/** One entry for all the groups of parallel calls that were too large to try in every order. */
function ordersLeftOut(subjects: readonly ProbeSubject[]): NotTried[] {
  const groups = subjects.flatMap(({ task, cells }) =>
    [...new Set(cells.map(({ call }) => call))].flatMap(({ step, largeGroup }) =>
      largeGroup ? { task, step, ...largeGroup } : [],
    ),
  );
  const [first] = groups;
  if (!first) return [];
  const example = `the ${first.calls} parallel calls from step ${first.step} of task ${first.task}`;
  const others = groups.length > 1 ? `, and likewise for ${count(groups.length - 1, 'other group')}` : '';
  const message = `reordered: all but ${count(first.ordersTried, 'other order')} of ${example}${others}.`;
  return [{ kinds: ['reordered'], message }];
}
