import { groupBy } from '../../analysis/measure/grouping.ts';
import type { Trial } from '../../core/trial.ts';

/** Groups the traces that are like no task, each with the first that it is like. Also gives the tasks that some trace met. */
export function kindsOfInput(
  traces: readonly Trial[],
  tasks: readonly { id: string; words: Words }[],
): { novel: { words: string[]; members: Trial[] }[]; met: Set<string> } | null {
  const worded = traces
    .map((trace) => ({ trace, words: wordsOf(trace.input) }))
    .filter(({ words }) => words.size > 0);
  if (worded.length === 0 || tasks.length === 0) return null;
  const weigh = weigher(
    tasks.map(({ words }) => words),
    worded.map(({ words }) => words),
  );
  const [known, found] = [new SimilarityIndex<string>(weigh), new SimilarityIndex<typeof worded>(weigh)];
  for (const { id, words } of tasks) known.add(id, words);
  const met = new Set<string>();
  const groups: (typeof worded)[] = [];
  for (const one of worded) {
    const like = known.like(one.words);
    for (const id of like) met.add(id);
    if (like.length > 0) continue;
    const [group = []] = found.like(one.words);
    if (group.push(one) > 1) continue;
    groups.push(group);
    found.add(group, one.words);
  }
  const novel = groups.map((group) => {
    const uses = [
      ...groupBy(
        group.flatMap(({ words }) => [...words]),
        ([stem]) => stem,
      ).values(),
    ];
    const common = uses
      .filter(({ length }) => length * 2 >= group.length)
      .sort((a, b) => b.length - a.length);
    return {
      words: common.slice(0, 4).map((same) => same[0]?.[1] ?? ''),
      members: group.map(({ trace }) => trace),
    };
  });
  return { novel, met };
}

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
type Words = ReadonlyMap<string, string>;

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
class SimilarityIndex<Item> {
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
function weigher(tasks: readonly Words[], traces: readonly Words[]): (stem: string) => number {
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
