/** `1 trial`, `1,200 trials`. */
export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount.toLocaleString('en-US')} ${amount === 1 ? noun : plural}`;
}

/** `a`, `a and b`, `a, b and c`. */
export function listed(items: readonly string[], conjunction: 'and' | 'or' = 'and'): string {
  return items.length < 2
    ? items.join('')
    : `${items.slice(0, -1).join(', ')} ${conjunction} ${items.at(-1)}`;
}

/** A list of the first few: `a, b, c and 7 more`. */
export function some(names: readonly string[], conjunction?: 'and' | 'or'): string {
  const shown = 3;
  return listed(
    names.length > shown + 1 ? [...names.slice(0, shown), `${names.length - shown} more`] : names,
    conjunction,
  );
}

/** The text, cut to `length` characters with an ellipsis if it is longer. */
export function clipped(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

/** The text with one space for each line break and the blanks around it. */
export function unfolded(text: string): string {
  return text
    .split(/[\r\n]/)
    .map((line) => line.trim())
    .filter(Boolean)
    .join(' ');
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}

/** One word for a POSIX shell. */
export function shellWord(text: string): string {
  return /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

export function figure(amount: number): string {
  return amount.toLocaleString('en-US');
}

export function dollars(usd: number): string {
  // A cheap trial must not read as a free one.
  if (usd > 0 && usd < 0.0001) return `$${usd.toFixed(Math.min(10, 1 - Math.floor(Math.log10(usd))))}`;
  return `$${usd.toFixed(usd < 1 ? 4 : 2)}`;
}

export function duration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

/** A long time, to the second or the minute: `4m 10s`. */
export function clock(ms: number): string {
  const seconds = Math.ceil(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** The first `most` items, and then one that stands for the rest. */
export function capped<Item>(items: readonly Item[], most: number, rest: (hidden: number) => Item): Item[] {
  return items.length > most ? [...items.slice(0, most), rest(items.length - most)] : [...items];
}

/** The text with its control characters, line breaks and marks that reorder text written as escapes. */
export function escapeControls(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, (character) =>
    character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** In V8, a part of a text keeps the whole of it in memory. This gives a copy that does not. */
export function detached(part: string): string {
  return structuredClone(part);
}
