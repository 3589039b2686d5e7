import { asText, atPointer, isObject, type Json, type JsonObject } from '../../../core/json.ts';
import type { Scores } from '../scorers.ts';

/** As `value_to_float` in src/inspect_ai/scorer/_metric.py reads them: correct, partial, incorrect, no answer. */
const letters = new Map(Object.entries({ C: 1, P: 0.5, I: 0, N: 0 }));
const words = new Map(Object.entries({ yes: 1, true: 1, no: 0, false: 0 }));

/** A scorer that gives several values is several scorers: `name/key`. */
export function scoresOf(sample: Json): Scores {
  const scores: Scores = new Map();
  if (!isObject(sample)) return scores;
  // A log of version 1 has one score, with no name.
  const all = isObject(sample.scores) ? sample.scores : { score: sample.score };
  for (const [scorer, entry] of Object.entries(all)) {
    if (!isObject(entry)) continue;
    const { value, explanation } = entry;
    if (hasBroken(entry)) {
      scores.set(scorer, { error: asText(explanation || entry.reason || 'it gave no grade') });
      continue;
    }
    const values: [string, Json | undefined][] = isObject(value)
      ? Object.entries(value).map(([key, each]) => [`${scorer}/${key}`, each])
      : [[scorer, value]];
    for (const [name, each] of values) {
      const score = numberFrom(each);
      const why = typeof explanation === 'string' && explanation ? `: ${explanation}` : '.';
      if (score !== undefined) scores.set(name, { score, reason: `${name} gave ${each}${why}` });
    }
  }
  return scores;
}

/** Before `reason` was added, a model's reply with no grade in it was scored as incorrect, with these words. */
function hasBroken(score: JsonObject): boolean {
  const reason = asText(score.reason ?? atPointer(score, '/metadata/unscored_reason') ?? '');
  if (reason) return /^(grader_failed|scoring_failed|grade_parse_failure)$/.test(reason);
  const isEdited = Array.isArray(score.history) && score.history.length > 0;
  return !isEdited && asText(score.explanation ?? '').startsWith('Grade not found in model output');
}

/** Inspect counts a value that it cannot read as 0. Here that is no score, since it may well mean a pass. */
function numberFrom(value: Json | undefined): number | undefined {
  if (typeof value === 'number' || typeof value === 'boolean') return Number(value);
  if (typeof value !== 'string' || value.trim() === '') return undefined;
  const number = letters.get(value) ?? words.get(value.toLowerCase()) ?? Number(value);
  return Number.isFinite(number) ? number : undefined;
}
