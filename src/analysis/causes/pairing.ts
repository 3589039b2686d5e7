/** Positions in two lists. Null where one has nothing to set beside the other's item. */
export type Pairing = [left: number | null, right: number | null];

/**
 * Sets two lists side by side, in order, for the greatest total likeness (Needleman and Wunsch, 1970, with free gaps).
 * Items of likeness 0 never pair. On a tie the earlier items pair, so that a retry is the extra one.
 */
export function pairUp<Item>(
  left: readonly Item[],
  right: readonly Item[],
  likeness: (a: Item, b: Item) => number,
): Pairing[] {
  const width = right.length + 1;
  const best = new Uint32Array((left.length + 1) * width);
  const from = (i: number, j: number): number => best[i * width + j] ?? 0;
  const paired = (i: number, j: number): number => {
    const [a, b] = [left[i], right[j]];
    const score = a === undefined || b === undefined ? 0 : likeness(a, b);
    return score > 0 ? score + from(i + 1, j + 1) : -1;
  };
  for (let i = left.length - 1; i >= 0; i--)
    for (let j = right.length - 1; j >= 0; j--)
      best[i * width + j] = Math.max(paired(i, j), from(i + 1, j), from(i, j + 1));

  const pairs: Pairing[] = [];
  for (let [i, j] = [0, 0]; i < left.length || j < right.length; ) {
    if (paired(i, j) === from(i, j)) pairs.push([i++, j++]);
    else if (i < left.length && from(i + 1, j) === from(i, j)) pairs.push([i++, null]);
    else pairs.push([null, j++]);
  }
  return pairs;
}
