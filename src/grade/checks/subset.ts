import { isObject, type Json } from '../../core/json.ts';

type Same = (found: Json, wanted: Json) => boolean;

/** Whether `found` has all that `wanted` has, at any depth. Each wanted item of a list needs an item of its own. */
export function hasSubset(found: Json | undefined, wanted: Json, same: Same = (a, b) => a === b): boolean {
  if (found === undefined) return false;
  if (isObject(wanted)) {
    return (
      isObject(found) &&
      Object.entries(wanted).every(
        ([key, value]) => Object.hasOwn(found, key) && hasSubset(found[key], value, same),
      )
    );
  }
  if (!Array.isArray(wanted)) return same(found, wanted);
  return (
    Array.isArray(found) &&
    pairsOff(wanted.length, found.length, (w, f) => hasSubset(found[f], wanted[w] ?? null, same))
  );
}

/** Kuhn's bipartite matching: taking the first fit for each could use up the only fit for a later one. */
function pairsOff(wanted: number, found: number, fits: (wanted: number, found: number) => boolean): boolean {
  const partner = new Map<number, number>();
  function place(item: number, tried: Set<number>): boolean {
    for (let candidate = 0; candidate < found; candidate++) {
      if (tried.has(candidate) || !fits(item, candidate)) continue;
      tried.add(candidate);
      const holder = partner.get(candidate);
      if (holder !== undefined && !place(holder, tried)) continue;
      partner.set(candidate, item);
      return true;
    }
    return false;
  }
  return Array.from({ length: wanted }).every((_, item) => place(item, new Set()));
}
