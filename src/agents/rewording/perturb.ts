import { type Random, shuffle } from '../../core/random.ts';
import type { Perturbation } from '../../core/trial.ts';
import { anyMark, type InputPart, Marks, marksIn } from './prose/marks.ts';
import { mask } from './prose/mask.ts';
import type { Draft, Relation, Value } from './relations/relation.ts';

export type { InputPart };

interface PerturbOptions {
  epsilon: number;
  random: Random;
  relations: readonly Relation[];
  /** An ISO date-time. */
  clock: string | null;
  /** More text by the same writer, to tell the language of a text that is too short to show it. */
  context?: string;
}

/** Applies relations in a seeded order, skipping any that would take the total past ε or that changes nothing. */
export function perturb(
  parts: readonly InputPart[],
  { epsilon, random, relations, clock, context: sample }: PerturbOptions,
): { parts: InputPart[]; perturbations: Perturbation[] } {
  const perturbations: Perturbation[] = [];
  // In whole hundredths, since 0.1 + 0.05 is above 0.15 in floating point and 0.29 × 100 is below 29.
  let room = Math.floor(epsilon * 100 + 1e-9);
  if (room <= 0) return { parts: [...parts], perturbations };

  const marks = new Marks();
  const masked = mask(parts, marks, sample);
  const source = parts.map((part) => part.text).join('');
  let text = masked.text;
  let values = valuesIn(text, marks);
  for (const relation of shuffle(random, relations)) {
    const cost = Math.round(relation.weight * 100);
    if (cost > room) continue;
    const next = attempt(relation, marks, { text, source, values, language: masked.language, random, clock });
    if (next === undefined) continue;
    const [before, after] = difference(text, next);
    perturbations.push({
      relation: relation.name,
      weight: relation.weight,
      before: marks.reveal(before),
      after: marks.reveal(after),
    });
    text = next;
    room -= cost;
    if (room === 0) break;
    values = valuesIn(text, marks);
  }
  return { parts: perturbations.length > 0 ? marks.split(text) : [...parts], perturbations };
}

/** What the relation makes of the text, if that differs and still holds each mark exactly once. */
function attempt(
  relation: Relation,
  marks: Marks,
  { text, source, values, language, random, clock }: Omit<Draft, 'reveal' | 'protect' | 'respell'>,
): string | undefined {
  const added = new Set<string>();
  const respelt = new Map<string, string>();
  const next = relation.rewrite({
    text,
    source,
    values,
    language,
    random,
    clock,
    reveal: (some) => marks.reveal(some),
    protect(fresh) {
      const mark = marks.hide(fresh);
      if (marksIn(fresh).length === 0) added.add(mark);
      return mark;
    },
    respell(value, spelling) {
      const mark = marks.hide(spelling);
      respelt.set(mark, value.mark);
      return text.replace(value.mark, mark);
    },
  });
  if (typeof next !== 'string' || next === text || marks.exhausted) return undefined;
  if (marks.reveal(next) === marks.reveal(text)) return undefined;
  const kept = marksIn(next).flatMap((mark) => (added.has(mark) ? [] : (respelt.get(mark) ?? mark)));
  const missing = new Set(marksIn(text));
  return kept.every((mark) => missing.delete(mark)) && missing.size === 0 ? next : undefined;
}

/** How many characters a value is shown on each side. */
const context = 24;

function valuesIn(text: string, marks: Marks): Value[] {
  const values: Value[] = [];
  for (const { 0: mark, index } of text.matchAll(anyMark)) {
    const variable = marks.valueAt(mark);
    if (!variable || variable.type === 'plain') continue;
    const end = index + mark.length;
    const [before, after] = [text.slice(Math.max(0, index - context), index), text.slice(end, end + context)];
    values.push({ mark, before, after, ...variable });
  }
  return values;
}

/** The stretch that differs between two texts, in whole words. */
function difference(old: string, next: string): [string, string] {
  const tokens = (text: string): string[] => text.match(/[\p{Ll}\p{Lu}\p{M}'’]+|[\s\S]/gu) ?? [];
  const [from, to] = [tokens(old), tokens(next)];
  const shortest = Math.min(from.length, to.length);
  let head = 0;
  while (head < shortest && from[head] === to[head]) head++;
  let tail = 0;
  while (head + tail < shortest && from.at(-1 - tail) === to.at(-1 - tail)) tail++;
  const middle = (all: string[]): string =>
    all
      .slice(head, all.length - tail)
      .join('')
      .trim();
  return [middle(from), middle(to)];
}
