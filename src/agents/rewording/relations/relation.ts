import { pick, type Random, shuffle } from '../../../core/random.ts';
import type { Variable } from '../../../core/variable.ts';
import type { Language } from '../prose/language.ts';

/**
 * A rewrite of the input that keeps its meaning.
 *
 * @example
 * const thanks: Relation = {
 *   name: 'thanks',
 *   weight: 0.05,
 *   rewrite: ({ text }) => text.replace(/\bthank you\b/, 'thx'),
 * };
 */
export interface Relation {
  name: string;
  /** What it adds to ε, in whole hundredths: 0.05, 0.1. */
  weight: number;
  /** The new `text`, or undefined where the relation does not apply. A result that loses or repeats a mark is dropped. */
  rewrite(draft: Draft): string | undefined;
}

/** The input as a relation sees it. */
export interface Draft {
  /** The input with each protected stretch, and each value, replaced by a *mark*: one private-use character. */
  text: string;
  /** The whole input as the user wrote it, for deciding whether a relation applies. */
  source: string;
  /** The task's paraphrases, as templates. Only the `paraphrase` relation is given them. */
  paraphrases?: readonly string[];
  /** Null when it is unknown or mixed. */
  language: Language | null;
  /** The dates, times, amounts, quantities and numbers that may be respelt, in the order of the text. */
  values: readonly Value[];
  random: Random;
  /** The spec's "now", as an ISO date-time. */
  clock: string | null;
  /** A mark for new text that later relations must leave alone. */
  protect(text: string): string;
  /** `text` with this value written another way, and protected from then on. */
  respell(value: Value, spelling: string): string;
  /** What some of `text` says, with its marks filled in. */
  reveal(text: string): string;
}

/** A typed variable, or a value found in the text. A date found with no year has the value `--MM-DD`. */
export type Value = Exclude<Variable, { type: 'plain' }> & {
  mark: string;
  /** The few characters of the draft's text on each side of the mark. */
  before: string;
  after: string;
};

/** Respells one value, drawn from those that have a spelling other than their own. */
export function respellOne(draft: Draft, spellings: (value: Value) => readonly string[]): string | undefined {
  for (const value of shuffle(draft.random, draft.values)) {
    const others = spellings(value).filter((text) => text !== value.text);
    const spelling = pick(draft.random, others);
    if (spelling !== undefined) return draft.respell(value, spelling);
  }
  return undefined;
}

/** `text` with `length` characters at `index` replaced. */
export function spliced(text: string, index: number, length: number, replacement: string): string {
  return text.slice(0, index) + replacement + text.slice(index + length);
}

/** As in "a $40 voucher" or "the 5 kg bag", where the value is part of what a thing is called. */
export function modifiesNoun({ before, after }: Value): boolean {
  const followsArticle = /\b(?:an?|the|my|your|our|this|that|each) (?:\S+ )?$/i.test(before);
  const endsPhrase =
    /^(?:[.,;:!?)]|\s*$|\r?\n| (?:of|to|for|from|on|in|at|by|and|or|but|per|with|ago|is|was)\b)/.test(after);
  return followsArticle && !endsPhrase;
}

/** `text` after a new sentence, which later relations leave alone. Code and lists keep the start of their line. */
export function introduced(text: string, sentence: string, draft: Draft): string {
  const shown = draft.reveal(text);
  const space = draft.language === 'ja' ? '' : ' ';
  const gap = /^\p{L}/u.test(shown) && !shown.trimEnd().includes('\n') ? space : '\n\n';
  // The full stop is left unprotected, so that what follows still opens a sentence.
  return `${draft.protect(sentence.slice(0, -1))}${sentence.slice(-1)}${gap}${text}`;
}
