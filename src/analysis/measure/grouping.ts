/** `Map.groupBy`, which Node 20 lacks. Groups and their members keep the order of `items`. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Orders text by code unit, so that no result depends on the machine's locale. */
export function byText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
