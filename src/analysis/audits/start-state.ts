import type { Diagnostic } from '../../core/diagnostic.ts';
import { count, some } from '../../core/text.ts';
import { isGraded } from '../measure/cells.ts';
import { groupBy } from '../measure/grouping.ts';
import type { Audit } from './audit.ts';

/**
 * Shared services and files whose checked state, at the start of a trial, differed from that of the task's first trial.
 */
export const unevenStarts: Audit = ({ trials }) => {
  const starts = trials
    .filter((trial) => trial.startDigests && isGraded(trial))
    .sort((a, b) => (a.startedAt ?? '').localeCompare(b.startedAt ?? ''));
  const uneven = [...groupBy(starts, ({ task }) => task)].flatMap(([task, [first, ...later]]) =>
    later.flatMap(({ startDigests = {} }) =>
      Object.keys(startDigests)
        .filter((name) => startDigests[name] !== first?.startDigests?.[name])
        .map((name) => ({ task, name })),
    ),
  );
  return [...groupBy(uneven, ({ name }) => name)].map(([name, own]): Diagnostic => {
    const tasks = [...new Set(own.map(({ task }) => task))];
    return {
      code: 'start-state-differs',
      subject: name,
      message: `${count(own.length, 'trial')} started with different data in "${name}" than the first trial did, so the checks prove nothing about ${some(tasks)}.`,
      next: 'Give the service a "reset" that restores it, or let each trial start its own. Keep files in ${trial.dir}.',
      doubts: tasks.map((task) => ({ task })),
    };
  });
};
