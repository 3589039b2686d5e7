import { clipped, listed } from './text.ts';

/** A few make the point. */
const mostNotes = 5;

/** A note for each set of names that differ only in case, width, spacing or punctuation, as `GPT-4o` and `gpt-4o` do. */
export function lookalikes(names: readonly string[], what: 'agents' | 'tasks'): string[] {
  const alike = new Map<string, Set<string>>();
  for (const name of names) {
    const plain = name
      .normalize('NFKC')
      .toLowerCase()
      .replace(/\s|\.$|['"‘’“”]/g, '')
      .replace(/\p{Pd}/gu, '-');
    alike.set(plain, (alike.get(plain) ?? new Set<string>()).add(name));
  }
  return [...alike.values()]
    .filter(({ size }) => size > 1)
    .slice(0, mostNotes)
    .map(
      (group) =>
        `${listed([...group].map((name) => `"${clipped(name, 60)}"`))} count as different ${what}. If they are one, spell them alike.`,
    );
}
