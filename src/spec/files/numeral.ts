import { InputError, type SpecPath } from '../../core/errors.ts';
import type { Source } from './source.ts';

/** Maps and lists whose members end up as text, where 3.10 is not 3.1. */
const textHolders: readonly unknown[] = ['command', 'env', 'tags'];

/** An unquoted number: its value, or the text as typed where the value would not be what was meant. */
export function readNumeral(typed: string, path: SpecPath, source: Source, offset: number): number | string {
  const value = Number(typed);
  if (/^-?\d+$/.test(typed) && !Number.isSafeInteger(value)) return typed;
  const isName = path.at(-1) === 'id' || textHolders.includes(path.at(-2));
  if (isName && String(value) !== typed) return typed;
  if (Number.isFinite(value)) return value;
  throw new InputError(
    `${typed} is not a finite number. Give a number, or write "${typed}" in quotes if it is text.`,
    source.placeAt(offset),
  );
}
