import type { Trial } from '../core/trial.ts';

/** Limits the cache, which values that never repeat would otherwise fill without end. */
const mostKept = 20_000;

/** Parts that differ in nearly every trial. */
const ownParts = new Set(['id', 'startedAt', 'resources']);

/**
 * Makes equal parts of trials one value. Most of a summary repeats from trial to trial, and a run holds all of its
 * summaries, so this decides how much memory a large one takes. Treat the trials that it gives as read-only.
 */
export function sharing(): (trial: Trial) => Trial {
  const known = new Map<string, unknown>();
  const likely = new Map<number, unknown>();
  function shared(part: unknown): unknown {
    const hint = hintOf(part);
    const guess = likely.get(hint);
    if (isSame(guess, part)) return guess;
    if (known.size >= mostKept) {
      known.clear();
      likely.clear();
    }
    const text = JSON.stringify(part);
    const kept = known.get(text) ?? part;
    known.set(text, kept);
    likely.set(hint, kept);
    return kept;
  }
  return (trial) => {
    const parts = trial as unknown as Record<string, unknown>;
    for (const name in parts) {
      const part = parts[name];
      if (!part || ownParts.has(name) || (typeof part !== 'object' && typeof part !== 'string')) continue;
      parts[name] = shared(part);
    }
    return trial;
  };
}

/** A hash that reads little of each text. Equal values have the same, and most others do not. */
function hintOf(value: unknown): number {
  if (typeof value === 'string') {
    const { length } = value;
    return (length << 14) ^ (value.charCodeAt(length >> 1) << 7) ^ value.charCodeAt(length - 1);
  }
  if (typeof value === 'number') return (value * 1000) | 0;
  if (!value || typeof value !== 'object') return 1;
  let hint = 7;
  if (Array.isArray(value)) for (const item of value) hint = (hint * 31 + hintOf(item)) & 0x3fffffff;
  else
    for (const key in value)
      hint = (hint * 31 + hintOf((value as Record<string, unknown>)[key])) & 0x3fffffff;
  return hint;
}

/** For parsed JSON, on which it is many times quicker than `isDeepStrictEqual`. */
function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (!a || !b || typeof a !== 'object' || typeof b !== 'object') return false;
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((x, i) => isSame(x, b[i]));
  if (Array.isArray(b)) return false;
  const [left, right] = [a as Record<string, unknown>, b as Record<string, unknown>];
  let unmatched = 0;
  for (const key in left) {
    if (!isSame(left[key], right[key])) return false;
    unmatched++;
  }
  for (const _ in right) unmatched--;
  return unmatched === 0;
}
