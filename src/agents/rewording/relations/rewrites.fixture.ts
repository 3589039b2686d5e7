import type { Json } from '../../../core/json.ts';
import { seededRandom } from '../../../core/random.ts';
import { type InputPart, perturb } from '../perturb.ts';
import { parseVariable } from '../variables.ts';
import { type Relation, relations } from './index.ts';

const clock = '2026-05-04T09:00:00Z';

/** The parts of a template with `{{variables}}` and `${references}`. */
export function input(template: string, vars: Record<string, Json> = {}): InputPart[] {
  return template
    .split(/(\{\{\w+\}\}|\$\{[\w.]+\})/)
    .filter(Boolean)
    .map((text) => {
      if (/^\$\{[\w.]+\}$/.test(text)) return { text, reference: text.slice(2, -1) };
      if (!/^\{\{\w+\}\}$/.test(text)) return { text };
      const variable = parseVariable(vars[text.slice(2, -2)] ?? null);
      return { text: variable.text, variable };
    });
}

export const textOf = (parts: readonly InputPart[]) => parts.map((part) => part.text).join('');

export const named = (...names: string[]) => relations.filter(({ name }) => names.includes(name));

export function rewritten(
  parts: readonly InputPart[],
  seed: number,
  use: readonly Relation[] = relations,
  epsilon = 1,
) {
  const result = perturb(parts, { epsilon, random: seededRandom(seed), relations: use, clock });
  return { ...result, text: textOf(result.parts) };
}

/** Each different text that one relation makes of a template, over many seeds. */
export function rewrites(name: string, template: string, vars: Record<string, Json> = {}) {
  const parts = input(template, vars);
  const texts = Array.from({ length: 60 }, (_, seed) => rewritten(parts, seed, named(name)).text);
  return [...new Set(texts)].filter((text) => text !== textOf(parts)).sort();
}
