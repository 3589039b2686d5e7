import type { Step } from '../../core/step.ts';
import {
  type ComparableStep,
  comparableSteps,
  type Difference,
  differencesIn,
  type Match,
} from './differences.ts';

/** A row of two trials side by side. Steps go by their `index`; null where that trial has none to show. */
export interface Pair {
  step: number | null;
  other: number | null;
  /** True if the other trial took this step at another point, to no effect. */
  moved: boolean;
  /** Empty if the two are alike. */
  differs: Difference['aspect'][];
}

export interface Alignment {
  /** In the first trial's order. A protocol's housekeeping is left out. */
  pairs: Pair[];
  /** The first difference of each aspect, earliest first. Wording comes last, since it nearly always differs. */
  differences: Difference[];
}

/**
 * Sets a trial's steps beside another's. Random ids, timestamps, idempotency keys and harmless changes of order make
 * no difference.
 *
 * @example
 * const [first] = align(await run.steps(failed), await run.steps(passed)).differences;
 */
export function align(steps: readonly Step[], other: readonly Step[]): Alignment {
  const [ours, theirs] = [comparableSteps(steps, other), comparableSteps(other, steps)];
  const exact = matchesOf(ours, theirs, (a, b) => Number(a.act === b.act));
  const moved = movedIn(exact);
  const gone = new Set(moved.values());
  // What is left may now pair with a call of the same name and other arguments.
  const matches = matchesOf(
    ours,
    theirs.filter((move) => !gone.has(move)),
    (a, b) => (moved.has(a) || a.call !== b.call ? 0 : a.act === b.act ? 3 : 2),
  ).map((match) =>
    match.ours && moved.has(match.ours) ? { ...match, theirs: moved.get(match.ours) } : match,
  );

  const found = differencesIn(matches);
  const firsts = found
    .flatMap((differences, at) => {
      const writes = matches[at]?.ours?.writes || matches[at]?.theirs?.writes;
      return differences.flatMap((each): Difference[] =>
        writes && ['call', 'arguments'].includes(each.aspect) ? [each, { ...each, aspect: 'write' }] : [each],
      );
    })
    .filter((each, i, all) => all.findIndex(({ aspect }) => aspect === each.aspect) === i)
    .filter(
      ({ aspect, step, ours }, i, all) =>
        aspect !== 'write' || all[i - 1]?.step !== step || all[i - 1]?.ours !== ours,
    );
  return {
    pairs: matches.map((match, i) => ({
      step: match.ours?.step.index ?? null,
      other: match.theirs?.step.index ?? null,
      moved: match.ours !== undefined && moved.has(match.ours),
      differs: found[i]?.map(({ aspect }) => aspect) ?? [],
    })),
    differences: firsts.sort((a, b) => Number(a.aspect === 'wording') - Number(b.aspect === 'wording')),
  };
}

function matchesOf(
  ours: ComparableStep[],
  theirs: ComparableStep[],
  likeness: (a: ComparableStep, b: ComparableStep) => number,
): Match[] {
  return pairUp(ours, theirs, likeness).map(([i, j]) => ({ ours: ours[i ?? -1], theirs: theirs[j ?? -1] }));
}

/** Steps that both trials took in a different order that had no effect. Maps each of ours to the other trial's. */
function movedIn(matches: readonly Match[]): Map<ComparableStep, ComparableStep> {
  const moved = new Map<ComparableStep, ComparableStep>();
  const spare = new Map(matches.flatMap(({ ours, theirs }, at) => (theirs && !ours ? [[at, theirs]] : [])));
  for (const [from, { ours, theirs }] of matches.entries()) {
    if (!ours || theirs || ours.step.kind === 'user') continue;
    for (const [to, twin] of spare) {
      if (twin.act !== ours.act) continue;
      const crossed = matches.slice(Math.min(from, to) + 1, Math.max(from, to));
      if (crossed.some((match) => match.ours && match.theirs && !commute(ours, match.ours))) continue;
      moved.set(ours, twin);
      spare.delete(to);
      break;
    }
  }
  return moved;
}

/** Reads may pass each other, and so may calls made at once, and the same kind of write to different things. */
function commute(a: ComparableStep, b: ComparableStep): boolean {
  if (a.step.kind !== 'tool' || b.step.kind !== 'tool' || (!a.writes && !b.writes)) return true;
  const askedTogether = a.step.toolCall && a.step.toolCall.askedAt === b.step.toolCall?.askedAt;
  const overlap = (a.step.startMs ?? 0) < (b.step.endMs ?? 0) && (b.step.startMs ?? 0) < (a.step.endMs ?? 0);
  const wire = a.step.request !== null && b.step.request !== null;
  return (wire && (askedTogether || overlap)) || (a.call === b.call && a.reply !== b.reply);
}

/** Positions in two lists. Null where one has nothing to set beside the other's item. */
type Pairing = [left: number | null, right: number | null];

/**
 * Sets two lists side by side, in order, for the greatest total likeness (Needleman and Wunsch, 1970, with free gaps).
 * Items of likeness 0 never pair. On a tie the earlier items pair, so that a retry is the extra one.
 */
export function pairUp<Item>(
  left: readonly Item[],
  right: readonly Item[],
  likeness: (a: Item, b: Item) => number,
): Pairing[] {
  const width = right.length + 1;
  const best = new Uint32Array((left.length + 1) * width);
  const from = (i: number, j: number): number => best[i * width + j] ?? 0;
  const paired = (i: number, j: number): number => {
    const [a, b] = [left[i], right[j]];
    const score = a === undefined || b === undefined ? 0 : likeness(a, b);
    return score > 0 ? score + from(i + 1, j + 1) : -1;
  };
  for (let i = left.length - 1; i >= 0; i--)
    for (let j = right.length - 1; j >= 0; j--)
      best[i * width + j] = Math.max(paired(i, j), from(i + 1, j), from(i, j + 1));

  const pairs: Pairing[] = [];
  for (let [i, j] = [0, 0]; i < left.length || j < right.length; ) {
    if (paired(i, j) === from(i, j)) pairs.push([i++, j++]);
    else if (i < left.length && from(i + 1, j) === from(i, j)) pairs.push([i++, null]);
    else pairs.push([null, j++]);
  }
  return pairs;
}
