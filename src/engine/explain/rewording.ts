import type { Draft } from '../../agents/rewording/relations/relation.ts';
import { type Random, seededRandom } from '../../core/random.ts';
import type { Perturbation } from '../../core/trial.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import { type PlannedMessages, planMessages } from '../plan/conversation.ts';
import type { PlannedTrial } from '../plan/trials.ts';

/** How many other draws a relation gets to make the edit that it made before. */
const MOST_DRAWS = 300;

/**
 * A trial's messages with only some of its perturbations. Each relation is applied again with the draws that it had.
 * If those now give the input another edit, as when a typo lands on another word, it draws until it repeats the first.
 * In a conversation's later messages, a relation is kept or dropped in all of them at once.
 */
export function rewordedBy(
  kept: readonly Perturbation[],
  loaded: LoadedSpec,
  planned: PlannedTrial,
): PlannedMessages {
  const { task, key, weather } = planned;

  /** A relation for which `source` gives no random source is passed over. */
  function planWith(source: (relation: string, draft: Draft) => Random | undefined): PlannedMessages {
    const relations = loaded.kinds.relations.map((relation): typeof relation => ({
      ...relation,
      rewrite(draft) {
        const random = source(relation.name, draft);
        return random && relation.rewrite({ ...draft, random });
      },
    }));
    return planMessages({ ...loaded, kinds: { ...loaded.kinds, relations } }, task, {
      ...key,
      seed: weather.seed,
    });
  }

  const draws = new Map<string, number[]>();
  planWith((relation, { source, random }) => {
    const made: number[] = [];
    draws.set(relation + source, made);
    return () => made[made.push(random()) - 1] ?? 0;
  });

  /** Attempt 0 of a relation has its own draws. */
  const plan = (attempts: ReadonlyMap<string, number>): PlannedMessages =>
    planWith((relation, { source }) => {
      const attempt = attempts.get(relation);
      if (attempt === undefined) return undefined;
      const old = attempt === 0 ? [...(draws.get(relation + source) ?? [])] : [];
      const fresh = seededRandom('reword', relation, attempt);
      return () => old.shift() ?? fresh();
    });

  const attempts = new Map<string, number>();
  for (const { relation, before, after } of kept.filter(({ turn }) => !turn)) {
    const repeats = (attempt: number): boolean =>
      plan(attempts.set(relation, attempt)).perturbations.some(
        (made) => made.relation === relation && made.before === before && made.after === after,
      );
    attempts.set(relation, Array.from({ length: MOST_DRAWS }, (_, attempt) => attempt).find(repeats) ?? 0);
  }
  const later = new Map(kept.flatMap(({ relation, turn }) => (turn ? [[relation, 0]] : [])));
  return { ...plan(attempts), conversation: plan(later).conversation };
}
