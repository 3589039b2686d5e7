import type { Run } from '../core/run.ts';
import { count, duration, figure, listed } from '../core/text.ts';
import type { Trial } from '../core/trial.ts';
import { median } from '../measure/arithmetic.ts';
import { groupBy } from '../measure/grouping.ts';
import { showCommand } from './commands.ts';
import { capped, hanging, inert } from './layout.ts';
import type { Pen } from './style.ts';

/** The trials that nobody graded, and what they did. */
export interface Unscored {
  count: number;
  /** Medians, over the trials that record them. */
  steps: number | null;
  durationMs: number | null;
  /** From the most called down. */
  tools: { name: string; calls: number }[];
  /** Shows the one with the most steps. */
  command: string;
}

const MOST_TOOLS = 5;

export function unscoredIn(all: readonly Trial[], { location, flags }: Run): Unscored | null {
  const trials = all.filter(({ unscored }) => unscored);
  if (trials.length === 0) return null;
  const longest = trials.reduce((a, b) => ((b.resources.steps ?? 0) > (a.resources.steps ?? 0) ? b : a));
  const calls = trials.flatMap(({ actions }) => actions ?? []).filter((action) => action !== 'respond');
  return {
    count: trials.length,
    steps: median(trials.flatMap(({ resources }) => resources.steps ?? [])),
    durationMs: median(trials.flatMap(({ resources }) => resources.durationMs ?? [])),
    tools: [...groupBy(calls, (name) => name)]
      .map(([name, { length }]) => ({ name, calls: length }))
      .sort((a, b) => b.calls - a.calls),
    command: showCommand(location, longest.id, flags),
  };
}

export function unscoredLines(unscored: Unscored | null, pen: Pen): string[] {
  if (!unscored) return [];
  const { steps, durationMs, tools, command } = unscored;
  const took = [
    steps === null ? [] : count(steps, 'step'),
    durationMs === null ? [] : duration(durationMs),
  ].flat();
  const called = capped(
    tools.map(({ name, calls }) => `${inert(name)} (${figure(calls)})`),
    MOST_TOOLS,
    (more) => `${more} more`,
  );
  const facts = [
    took.length > 0 ? `The median one took ${listed(took)}.` : [],
    called.length > 0 ? `Tools called: ${listed(called)}.` : [],
  ].flat();
  const title = pen.bold(`${count(unscored.count, 'trial')} unscored`);
  return [
    ...hanging(
      '',
      `${title}  The source gives no outcome, or a check lacks its evidence. They are in no rate.`,
      pen,
    ),
    ...(facts.length > 0 ? hanging('  ', facts.join(' '), pen) : []),
    `  ${pen.cyan(inert(command))}`,
  ];
}

/** The word for how a trial ended. */
export function outcomeWord({ outcome, unscored }: Pick<Trial, 'outcome' | 'unscored'>): string {
  return unscored ? 'unscored' : outcome;
}
