/** What may stand between the fixed texts of a pattern. A name is a part of a path, with no "/" in it. */
export type Wildcard = { any: 'text' | 'name' | 'name-or-nothing' | 'folders' };

/** A regular expression in a glob is a class, and stands for one character. */
export type Glob = readonly (string | Wildcard | RegExp)[];

/** A pattern in which `*` is a wildcard, and all else stands for itself. */
export function globOf(pattern: string, any: Wildcard['any'] = 'text'): Glob {
  return pattern.split('*').flatMap((text, index) => (index === 0 ? [text] : [{ any }, text]));
}

/**
 * Whether the whole text fits. This takes one pass over the text for each part of the pattern, where a regular
 * expression would backtrack: its time grows with the text's length to the power of the number of wildcards.
 */
export function fitsGlob(glob: Glob, text: string): boolean {
  let ends = [0];
  for (const part of glob) {
    ends =
      typeof part === 'string'
        ? ends.filter((at) => text.startsWith(part, at)).map((at) => at + part.length)
        : part instanceof RegExp
          ? ends.filter((at) => part.test(text.charAt(at))).map((at) => at + 1)
          : endsOf(part, text, ends);
    if (ends.length === 0) return false;
  }
  return ends.at(-1) === text.length;
}

/** Where a wildcard can end if it begins at one of `starts`. Both lists ascend. */
function endsOf({ any }: Wildcard, text: string, starts: readonly number[]): number[] {
  const ends: number[] = [];
  const withinName = any === 'name' || any === 'name-or-nothing';
  let isOpen = false;
  for (let next = 0, at = starts[0] ?? 0; at <= text.length; at++) {
    const afterSlash = text[at - 1] === '/';
    if (withinName && afterSlash) isOpen = false;
    const startsHere = starts[next] === at;
    if ((startsHere && any !== 'name') || (isOpen && (any !== 'folders' || afterSlash))) ends.push(at);
    if (!startsHere) continue;
    isOpen = true;
    next++;
  }
  return ends;
}
