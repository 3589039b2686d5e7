import { groupBy } from '../../analysis/measure/grouping.ts';
import type { Trial } from '../../core/trial.ts';
import { Likeness, type Words, weigher, wordsOf } from './resemblance.ts';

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
  const [known, found] = [new Likeness<string>(weigh), new Likeness<typeof worded>(weigh)];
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
