import type { Step } from '../../core/step.ts';

/** Up to this many parallel calls, every order is tried. Four have 23 other orders, and five have 119. */
const MOST_FOR_ALL = 3;
/** Of a larger group, this many are tried. */
const MOST_ORDERS = 6;

/** The calls that were made in parallel with this one, if it is the first of them. Otherwise none. */
export function groupFrom(step: Step, steps: readonly Step[]): Step[] {
  const group = step.exposure?.group;
  const members = group === undefined ? [] : steps.filter(({ exposure }) => exposure?.group === group);
  return members.length > 1 && members[0] === step ? members : [];
}

export function isLarge(group: readonly Step[]): boolean {
  return group.length > MOST_FOR_ALL;
}

/**
 * Orders in which a group's calls could finish, other than the one in which they did. A large group gets the reverse,
 * which swaps every pair, and then orders in which one call after another is moved to the end.
 */
export function otherOrders(group: readonly Step[]): Step[][] {
  const seen = group.toSorted((a, b) => (a.endMs ?? 0) - (b.endMs ?? 0));
  if (!isLarge(seen)) return permutations(seen).slice(1).reverse();
  const delayed = seen.slice(0, MOST_ORDERS - 1).map((step, at) => [...seen.toSpliced(at, 1), step]);
  return [seen.toReversed(), ...delayed.slice(0, seen.length - 1)];
}

/** The first is the order given. */
function permutations<Item>(items: readonly Item[]): Item[][] {
  if (items.length <= 1) return [[...items]];
  return items.flatMap((item, at) => permutations(items.toSpliced(at, 1)).map((rest) => [item, ...rest]));
}
