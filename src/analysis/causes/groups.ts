import type { Design } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import { worstFailure } from '../measure/failures.ts';
import { groupBy } from '../measure/grouping.ts';
import { type CauseName, catalogue } from './catalogue.ts';
import { type FailurePattern, readerOf } from './reading.ts';

/** One agent's failures whose records show the same pattern. */
export interface FailureGroup {
  agent: string;
  cause: CauseName;
  title: string;
  count: number;
  /** How many of them were placed by their faults alone, since their summaries hold no signs. */
  guessed: number;
  /** The gravest, with the step and the call where the pattern shows, if it has one. */
  example: { trial: string; task: string; step: number | null; name: string | null };
  remedy: string;
}

/** The cause of each failed trial, by its id. It reads summaries only. */
export function causesOf(trials: readonly Trial[]): Map<string, FailurePattern> {
  const peers = [...groupBy(trials, ({ agent }) => agent).values()].flatMap((own) => [
    ...groupBy(own, ({ task }) => task).values(),
  ]);
  return new Map(
    peers.flatMap((same) => {
      const failed = same.filter(({ outcome }) => outcome === 'failed');
      if (failed.length === 0) return [];
      const read = readerOf(same.filter(({ outcome }) => outcome === 'passed'));
      return failed.map((trial): [string, FailurePattern] => [trial.id, read(trial)]);
    }),
  );
}

/** Every failure, in exactly one group. For each agent the largest comes first, and the unexplained rest last. */
export function failureGroups(trials: readonly Trial[], never: Design['never']): FailureGroup[] {
  const readings = causesOf(trials);
  const failed = trials.filter(({ outcome }) => outcome === 'failed');
  return [...groupBy(failed, ({ agent }) => agent)].flatMap(([agent, own]) =>
    [...groupBy(own, ({ id }) => readings.get(id)?.cause ?? 'other')]
      .flatMap(([cause, members]): FailureGroup[] => {
        const worst = worstFailure(members, never);
        if (!worst) return [];
        const { step = null, name = null } = readings.get(worst.id) ?? {};
        const { title, remedy } = catalogue[cause];
        const guessed = members.filter(({ id }) => readings.get(id)?.guessed).length;
        const example = { trial: worst.id, task: worst.task, step, name };
        return [{ agent, cause, title, count: members.length, guessed, example, remedy }];
      })
      .sort(largestFirst),
  );
}

export function largestFirst(a: FailureGroup, b: FailureGroup): number {
  return Number(a.cause === 'other') - Number(b.cause === 'other') || b.count - a.count;
}
