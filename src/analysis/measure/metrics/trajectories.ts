import { distance } from 'fastest-levenshtein';
import { seededRandom } from '../../../core/random.ts';
import { groupBy } from '../grouping.ts';

/** How alike two trajectories are, from 0 to 1. Each action is one character. */
export type Likeness = (a: Trajectory, b: Trajectory) => number;

interface Trajectory {
  text: string;
  /** How often it takes each action. */
  uses: Map<string, number>;
  /** How many trials took it. */
  count: number;
}

/** 1 − the Jensen–Shannon divergence, in bits, of the actions' frequencies. */
export const sameMix: Likeness = (a, b) => {
  // An action that only one side has adds nothing.
  let likeness = 0;
  for (const [action, uses] of a.uses) {
    const p = uses / a.text.length;
    const q = (b.uses.get(action) ?? 0) / b.text.length;
    if (q > 0) likeness += (p * Math.log2(1 + q / p) + q * Math.log2(1 + p / q)) / 2;
  }
  return Math.min(1, likeness);
};

export const sameOrder: Likeness = ({ text: a }, { text: b }) =>
  1 - distance(a, b) / Math.max(a.length, b.length);

/** The mean likeness of all pairs. Where more than `mostPairs` differ, it is of that many, drawn with a fixed seed. */
export function meanLikeness(
  trials: readonly (readonly string[])[],
  likeness: Likeness,
  mostPairs: number,
): number {
  const texts = spelt(trials);
  const kinds = [...groupBy(texts, (text) => text)].map(([text, { length }]) => trajectoryOf(text, length));
  if (pairsOf(kinds.length) > mostPairs) {
    const all = kinds.flatMap((kind) => Array.from({ length: kind.count }, () => kind));
    return sampledLikeness(all, likeness, mostPairs);
  }
  let total = 0;
  for (const [i, a] of kinds.entries()) {
    total += pairsOf(a.count);
    for (const b of kinds.slice(0, i)) total += a.count * b.count * likeness(a, b);
  }
  return total / pairsOf(texts.length);
}

function sampledLikeness(all: readonly Trajectory[], likeness: Likeness, pairs: number): number {
  const random = seededRandom('pairs');
  let total = 0;
  for (let pair = 0; pair < pairs; pair++) {
    const first = Math.floor(random() * all.length);
    const [a, b] = [all[first], all[(first + 1 + Math.floor(random() * (all.length - 1))) % all.length]];
    if (a && b) total += likeness(a, b);
  }
  return total / pairs;
}

function pairsOf(count: number): number {
  return (count * (count - 1)) / 2;
}

function spelt(trials: readonly (readonly string[])[]): string[] {
  const letters = new Map<string, string>();
  const letterOf = (name: string): string => {
    const letter = letters.get(name) ?? String.fromCharCode(letters.size);
    letters.set(name, letter);
    return letter;
  };
  return trials.map((actions) => actions.map(letterOf).join(''));
}

function trajectoryOf(text: string, count: number): Trajectory {
  const uses = new Map<string, number>();
  for (const letter of text.split('')) uses.set(letter, (uses.get(letter) ?? 0) + 1);
  return { text, uses, count };
}
