import type { Design, Run } from '../../core/run.ts';
import type { Trial, TrialKey } from '../../core/trial.ts';
import { madeUpRun, tasks } from '../measure/run.fixture.ts';

interface Made extends Partial<Design> {
  /** What its stored spec says, beside the ids of its tasks. */
  spec?: object;
}

/** Made-up runs of one spec, a day apart. Each has 4 tasks × 10 trials, but for what `designOf` says. */
export function madeUpRuns(
  length: number,
  designOf: (at: number) => Made,
  script: (key: TrialKey, at: number) => Partial<Trial> | null,
): Run[] {
  return Array.from({ length }, (_, at) => {
    const { spec, ...fields } = { tasks: tasks(4, 10), ...designOf(at) };
    const run = madeUpRun(fields, (key) => script(key, at));
    const stored = { tasks: fields.tasks.map(({ id }) => ({ id })), ...spec };
    const header: Run['header'] = {
      ...run.header,
      id: `run-${at + 1}`,
      createdAt: new Date(Date.UTC(2026, 4, at + 1)).toISOString(),
      commit: { sha: `${at + 1}`.padEnd(40, 'c'), subject: `Change ${at + 1}`, branch: 'main', dirty: false },
      source: { type: 'spec', file: null, spec: stored, overrides: {}, code: {} },
    };
    return { ...run, header, location: `runs/${at + 1}` };
  });
}
