import { InputError, suggest } from '../../core/errors.ts';
import { listed } from '../../core/text.ts';
import type { ReadContext, Result } from './importer.ts';
import { joined } from './names.ts';
import { isOffScale } from './summary.ts';

/** By scorer. One that broke has an `error` in place of a score, and one that just gave no number is left out. */
export type Scores = Map<string, { score?: number; reason?: string | undefined; error?: string }>;

/** `scoringError` is why a scorer may have given no score, where the source does not say which one broke. */
export type Scored = Result & { scores: Scores; scoringError?: string | undefined };

/**
 * Gives each result the score of its file's one scorer, or of the one asked for. Otherwise it gives the result once
 * for each scorer, under an agent of its own, so that no rate mixes two. `survey` is a first pass over the same scores.
 */
export async function* byScorer(
  survey: AsyncIterable<Scores> | Iterable<Scores>,
  results: AsyncIterable<Scored>,
  context: ReadContext,
  file: string,
): AsyncGenerator<Result> {
  const highest = new Map<string, number>();
  const scored = new Set<string>();
  for await (const scores of survey) {
    for (const [name, { score }] of scores) {
      highest.set(name, Math.max(score ?? 0, highest.get(name) ?? 0));
      if (score !== undefined) scored.add(name);
    }
  }
  // A scorer of several values goes by its bare name only where it broke.
  for (const name of highest.keys())
    if ([...highest.keys()].some((other) => other.startsWith(`${name}/`)) && !scored.has(name))
      highest.delete(name);
  const names = chosen(highest, context, file);
  for await (const { scores, scoringError, ...result } of results) {
    if (names.length === 0) yield result;
    for (const name of names) {
      const { score, reason, error } = scores.get(name) ?? {
        error: scores.get(name.replace(/\/.*/, ''))?.error ?? scoringError,
      };
      const agent = names.length > 1 ? joined(result.agent, name) : result.agent;
      yield error !== undefined && result.outcome !== 'errored'
        ? { ...result, agent, outcome: 'errored', reason: `The scorer "${name}" broke: ${error}` }
        : { ...result, agent, score, reason: result.reason ?? reason };
    }
  }
}

function chosen(
  highest: ReadonlyMap<string, number>,
  { scorer, threshold, note }: ReadContext,
  file: string,
): string[] {
  const all = [...highest.keys()];
  if (scorer !== undefined) {
    if (highest.has(scorer)) return [scorer];
    throw new InputError(`there is no scorer "${scorer}". ${suggest(scorer, all)}`, { file });
  }
  const offScale = threshold === undefined ? all.filter((name) => isOffScale(highest.get(name) ?? 0)) : [];
  const names = offScale.length < all.length ? all.filter((name) => !offScale.includes(name)) : all;
  if (names.length < all.length)
    note(
      `Left out ${listed(offScale)}, where scores go above 1. To read one, give --scorer and --threshold.`,
    );
  if (names.length > 1)
    note(
      `Each scorer (${listed(names)}) is shown as an agent of its own, on the same trials. --scorer picks one.`,
    );
  return names;
}

/** From names and values, of which only numbers and booleans count. */
export function scoresFrom(entries: Iterable<readonly [string, unknown]>): Scores {
  const numeric = [...entries].filter(([, value]) => typeof value === 'number' || typeof value === 'boolean');
  return new Map(numeric.map(([name, value]) => [name, { score: Number(value) }]));
}
