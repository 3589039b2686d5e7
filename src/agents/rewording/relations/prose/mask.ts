import { markValues } from './find-values.ts';
import { type Language, languageOf } from './language.ts';
import type { InputPart, Marks } from './marks.ts';
import { hideMaterial } from './material.ts';
import { hideIdentifiers, hideTokens } from './tokens.ts';
import { hideVerbatim } from './verbatim.ts';

/** The input with a mark in place of all that relations must not touch, from the widest stretches down. */
export function mask(
  parts: readonly InputPart[],
  marks: Marks,
  context = '',
): { text: string; language: Language | null } {
  const prose = hideVerbatim(marks.join(parts), marks);
  const language = languageOf(prose) ?? languageOf(`${context}\n${prose}`);
  const valued = markValues(hideIdentifiers(hideMaterial(prose, marks), marks), marks);
  return { text: hideTokens(valued, marks, language), language };
}
