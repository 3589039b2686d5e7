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

/** The value under a key, which is made if there is none. */
export function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  const known = map.get(key);
  if (known !== undefined) return known;
  const made = make();
  map.set(key, made);
  return made;
}

/** Every different value in the items' lists, in order. For a large run, `flatMap` would leave megabytes of garbage. */
export function distinct<Item, Value>(
  items: readonly Item[],
  valuesOf: (item: Item) => readonly Value[] | null | undefined,
): Set<Value> {
  const found = new Set<Value>();
  for (const item of items) for (const value of valuesOf(item) ?? []) found.add(value);
  return found;
}

/** `filter(fits).length`, with no list. */
export function howMany<Item>(items: readonly Item[], fits: (item: Item) => unknown): number {
  return items.reduce((total, item) => (fits(item) ? total + 1 : total), 0);
}

/** Orders text by code unit, so that no result depends on the machine's locale. */
export function byText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
