import { routeOf } from '../../analysis/causes/calls.ts';
import { byText, groupBy } from '../../analysis/measure/grouping.ts';
import type { Trial } from '../../core/trial.ts';
import { kindsOfInput, wordsOf } from './input-kinds.ts';

/** Something that production shows and no task covers. */
export interface Gap {
  traces: number;
  failed: number;
  /** A trace to look at or promote: one that failed, if any did. */
  example: string;
}

/** A list is null where one side does not record what it takes. */
export interface Staleness {
  /** The latest traces, which are those looked at. */
  traces: number;
  /** How many of them have any of the gaps below. */
  uncovered: number;
  tools: (Gap & { name: string })[] | null;
  /** Two tools that tasks do call, but never in this order. A single one opens the trace, as it does in no task. */
  sequences: (Gap & { calls: string[] })[] | null;
  inputs: (Gap & { words: string[]; input: string })[] | null;
  /** Tasks whose input is like that of no trace, or that use tools which no trace does. */
  tasks: { id: string; input: string; unlikeInput: boolean; unusedTools: string[] }[];
}

const LATEST = 5000;

/** `traces` are in order of time. */
export function stalenessOf(all: readonly Trial[], suite: readonly Trial[]): Staleness {
  const traces = all.slice(-LATEST);
  const hasCalls = [traces, suite].every((side) => side.some(({ actions }) => actions !== null));
  const [tested, used] = [new Set(suite.flatMap(toolsOf)), new Set(traces.flatMap(toolsOf))];
  const orders = new Set(suite.flatMap(pairsOf).map((pair) => JSON.stringify(pair)));
  const tools = gather(traces, (trace) =>
    hasCalls ? toolsOf(trace).filter((name) => !tested.has(name)) : [],
  );
  const sequences = gather(traces, (trace) =>
    pairsOf(trace).flatMap((pair) =>
      pair.every((name) => tested.has(name)) && !orders.has(JSON.stringify(pair)) ? JSON.stringify(pair) : [],
    ),
  );

  const tasks = [...groupBy(suite, ({ task }) => task)].map(([id, trials]) => {
    const { input } = trials.reduce((a, b) => (stressLevel(b) < stressLevel(a) ? b : a));
    const passing = trials.filter(({ outcome }) => outcome === 'passed').map(toolsOf);
    // Only the tools that every pass takes: an agent's stray call says nothing of the task.
    const needed = [...new Set(passing[0])].filter((name) => passing.every((names) => names.includes(name)));
    return {
      id,
      input,
      words: wordsOf(input),
      unusedTools: hasCalls ? needed.filter((name) => !used.has(name)) : [],
    };
  });
  const kinds = kindsOfInput(
    traces,
    tasks.filter(({ words }) => words.size > 0),
  );

  const groups = [
    ...tools.values(),
    ...sequences.values(),
    ...(kinds?.novel ?? []).map(({ members }) => members),
  ];
  return {
    traces: traces.length,
    uncovered: new Set(groups.flat()).size,
    tools: hasCalls ? ranked([...tools].map(([name, members]) => ({ name, ...gapOf(members) }))) : null,
    sequences: hasCalls
      ? ranked([...sequences].map(([pair, members]) => ({ calls: JSON.parse(pair), ...gapOf(members) })))
      : null,
    inputs:
      kinds &&
      ranked(
        kinds.novel.map(({ words, members }) => ({
          words,
          input: exampleOf(members)?.input ?? '',
          ...gapOf(members),
        })),
      ),
    tasks: tasks
      .map(({ id, input, words, unusedTools }) => ({
        id,
        input,
        unlikeInput: kinds !== null && words.size > 0 && !kinds.met.has(id),
        unusedTools,
      }))
      .filter(({ unlikeInput, unusedTools }) => unlikeInput || unusedTools.length > 0),
  };
}

function stressLevel({ epsilon, condition }: Trial): number {
  return epsilon + Number(condition !== 'plain');
}

function toolsOf({ actions }: Trial): string[] {
  return (actions ?? []).filter((name) => name !== 'respond').map(routeOf);
}

/** Each call with the one before it. A retry is no new order. */
function pairsOf(trial: Trial): string[][] {
  const names = toolsOf(trial).filter((name, at, all) => name !== all[at - 1]);
  return names.map((_, at) => names.slice(Math.max(0, at - 1), at + 1));
}

function gather(traces: readonly Trial[], keysOf: (trace: Trial) => string[]): Map<string, Trial[]> {
  const pairs = traces.flatMap((trace) => [...new Set(keysOf(trace))].map((key) => ({ key, trace })));
  return new Map(
    [...groupBy(pairs, ({ key }) => key)].map(([key, members]) => [key, members.map(({ trace }) => trace)]),
  );
}

function exampleOf(members: readonly Trial[]): Trial | undefined {
  return members.findLast(({ outcome }) => outcome === 'failed') ?? members.at(-1);
}

function gapOf(members: readonly Trial[]): Gap {
  const failed = members.filter(({ outcome }) => outcome === 'failed').length;
  return { traces: members.length, failed, example: exampleOf(members)?.id ?? '' };
}

function ranked<Item extends Gap>(gaps: Item[]): Item[] {
  return gaps.sort((a, b) => b.traces - a.traces || b.failed - a.failed || byText(a.example, b.example));
}
