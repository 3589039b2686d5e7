import type { RunHeader } from '../core/run.ts';
import type { Trial } from '../core/trial.ts';

/** A collected run has no plan: each trace that has come so far is a task with one trial. */
export function grown(header: RunHeader, trials: readonly Trial[]): RunHeader {
  if (header.design.collecting === undefined) return header;
  const tasks = trials.map(({ task }) => ({ id: task, tags: [], trials: 1 }));
  return { ...header, design: { ...header.design, tasks } };
}
