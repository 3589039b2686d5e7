// Names and lists as people type them in a cell or a key.

/** The known name that a header or key stands for, if any. */
export type NameMatcher = (written: string) => string | undefined;

/** Matches whatever the case, the padding, or the spaces and hyphens for underscores. Exact spellings win. */
export function nameMatcher(names: readonly string[]): NameMatcher {
  const exact = new Set(names);
  const loose = new Map(names.toReversed().map((name) => [foldedName(name), name]));
  return (written) => (exact.has(written) ? written : loose.get(foldedName(written)));
}

export function foldedName(name: string): string {
  return name
    .normalize()
    .toLowerCase()
    .replace(/[\s_\u200B-]+/g, '');
}

export function splitTags(text: string): string[] {
  // pandas writes a list as ['a', 'b'].
  const list = /^\[(.*)\]$/.exec(text)?.[1]?.replace(/["']/g, '') ?? text;
  return list
    .split(/[,;|\n]/)
    .map((tag) => tag.trim())
    .filter(Boolean);
}
