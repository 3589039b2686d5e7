import { hash } from 'node:crypto';
import { asText, isObject, type Json } from '../../core/json.ts';
import { clipped } from '../../core/text.ts';

const LONGEST = 40;

/** An agent's name from its parts, such as a harness and a model. */
export function joined(...parts: (string | null | undefined)[]): string | undefined {
  return parts.filter(Boolean).join(' · ') || undefined;
}

/** The same for equal values, whatever the order of their keys. */
export function fingerprint(value: Json): string {
  const sorted = (_: string, part: Json): Json =>
    isObject(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part;
  return hash('sha256', JSON.stringify(value, sorted)).slice(0, 10);
}

/** An id for a task that is known only by its input: short text as it is, and otherwise its start and a fingerprint. */
export function taskNamed(input: Json): string {
  if (typeof input === 'string' && input.length <= LONGEST && /^[^\n]+$/.test(input)) return input;
  const parts = isObject(input)
    ? Object.keys(input)
        .sort()
        .map((key) => input[key] ?? null)
    : [input];
  const words = parts.map((part) => asText(part).slice(0, 2 * LONGEST)).join(', ');
  return Buffer.from(
    `${clipped(words.replace(/\s+/g, ' ').trim(), LONGEST)} #${fingerprint(input)}`,
  ).toString();
}

/**
 * Gives each item the shortest name that tells it apart. An item has a name and then details. A detail is added only
 * where items with the same name so far differ in it.
 */
export function distinctNames(things: readonly (readonly (string | undefined)[])[]): string[] {
  let names = things.map(([name]) => name ?? '');
  for (let at = 1; at < (things[0]?.length ?? 0); at++) {
    const details = new Map<string, Set<string | undefined>>();
    for (const [i, name] of names.entries())
      details.set(name, (details.get(name) ?? new Set()).add(things[i]?.[at]));
    names = names.map((name, i) =>
      details.get(name)?.size === 1 ? name : (joined(name, things[i]?.[at]) ?? ''),
    );
  }
  return names;
}
