// Whether two inputs ask for the same kind of thing, by the words that they share. No model is asked.

const fillers = new Set(
  `a about after all also am an and any are as at be been but by can could dear did do does for from get had has have
  hello help here hey hi how i i'd i'm if in is it it's its just kindly know let like me my need now of on or our out
  please redacted so some tell than thank thanks that the their them then there these they this to up us want was we
  were what what's when where which who why will with would you your`.split(/\s+/),
);

/** Unlike a pattern, it finds the words of Chinese, Japanese and Thai. */
const segmenter = new Intl.Segmenter('en', { granularity: 'word' });

/** An input's words by their stems, less fillers and values: whatever has a digit, addresses and links. */
export type Words = ReadonlyMap<string, string>;

export function wordsOf(input: string): Words {
  const text = input
    .slice(0, 1000)
    .toLowerCase()
    .replaceAll('’', "'")
    .split(/\s+/)
    .filter((part) => !/@|:\/\//.test(part))
    .join(' ');
  const words = [...segmenter.segment(text)].flatMap(({ segment, isWordLike }) =>
    isWordLike && !/\d/.test(segment) && !fillers.has(segment) ? segment : [],
  );
  return new Map(
    words.map((word) => [word.replace(/(?<=.{3})(?:'s|ing|ed|es|e|(?<!s)s)$/, '').slice(0, 6), word]),
  );
}

/** Inputs are alike from this cosine up. */
const ALIKE = 0.4;

/** Finds the inputs that another is like, without trying each. */
export class Likeness<Item> {
  readonly #byStem = new Map<string, { item: Item; length: number }[]>();
  readonly #weigh: (stem: string) => number;

  constructor(weigh: (stem: string) => number) {
    this.#weigh = weigh;
  }

  add(item: Item, words: Words): void {
    const entry = { item, length: this.#length(words) };
    for (const stem of words.keys()) {
      const entries = this.#byStem.get(stem) ?? [];
      this.#byStem.set(stem, entries);
      entries.push(entry);
    }
  }

  /** The most alike first. */
  like(words: Words): Item[] {
    const shared = new Map<{ item: Item; length: number }, number>();
    for (const stem of words.keys())
      for (const entry of this.#byStem.get(stem) ?? [])
        shared.set(entry, (shared.get(entry) ?? 0) + this.#weigh(stem) ** 2);
    const length = this.#length(words);
    return [...shared]
      .map(([entry, product]) => ({ item: entry.item, cosine: product / entry.length / length }))
      .filter(({ cosine }) => cosine >= ALIKE)
      .sort((a, b) => b.cosine - a.cosine)
      .map(({ item }) => item);
  }

  #length(words: Words): number {
    return Math.hypot(...[...words.keys()].map(this.#weigh));
  }
}

/**
 * A word in nearly every input of both sides, such as "order" in a shop, says little of the kind. Nor does one that
 * turns up once, which is likely a name. How common a word is on one side alone must not count: that is the drift.
 */
export function weigher(tasks: readonly Words[], traces: readonly Words[]): (stem: string) => number {
  const [inTasks, inTraces] = [tasks, traces].map((side) => {
    const counts = new Map<string, number>();
    for (const words of side) for (const stem of words.keys()) counts.set(stem, (counts.get(stem) ?? 0) + 1);
    return counts;
  });
  return (stem) => {
    const [a, b] = [inTasks?.get(stem) ?? 0, inTraces?.get(stem) ?? 0];
    return a + b <= 1 ? 0.5 : 1 - 0.6 * Math.min(a / tasks.length, b / traces.length);
  };
}
