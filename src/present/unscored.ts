import { median } from '../analysis/measure/arithmetic.ts';
import { groupBy } from '../analysis/measure/grouping.ts';
import type { Run } from '../core/run.ts';
import type { Trial } from '../core/trial.ts';
import { showCommand } from './commands.ts';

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
