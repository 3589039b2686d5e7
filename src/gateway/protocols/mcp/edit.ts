import { applyEdits, modify } from 'jsonc-parser';
import type { Id } from './message.ts';

/** A message's text with another id at `path`, and every other byte as it was. */
export function withId(text: string, id: Id, path: readonly string[] = ['id']): string {
  return applyEdits(text, modify(text, [...path], id, {}));
}
