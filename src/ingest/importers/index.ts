import { InputError } from '../../core/errors.ts';
import type { Run } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import { trialTable } from '../../record/trial-table.ts';
import { inNaturalOrder } from './files/bytes.ts';
import { findResults } from './find.ts';
import { ImportPass } from './import-pass.ts';
import type { ReadOptions } from './importer.ts';

/** Opens another tool's results as one run with one cell, and writes nothing. */
export async function readResults(paths: readonly string[], options: ReadOptions = {}): Promise<Run> {
  const [location = ''] = paths;
  const findings = await findResults(paths, options);
  const pass = new ImportPass(paths, findings, options);
  const trials: Trial[] = [];
  const kept = trialTable();
  for await (const { trial } of pass.trials()) trials.push(kept(trial));
  return {
    location,
    flags: flagsFor(paths, options),
    header: pass.header(),
    trials: trials.sort((a, b) => (a.task === b.task ? a.repeat - b.repeat : inNaturalOrder(a.task, b.task))),
    inOnePass: () => new ImportPass(paths, findings, options).trials(),
    // Read again when asked for, so that a report never holds the conversations in memory.
    async steps({ id, resources }) {
      if (!resources.steps) return [];
      for await (const { trial, steps } of new ImportPass(paths, findings, options).trials())
        if (trial.id === id) return steps;
      throw new InputError(`trial ${id} is no longer there. Read the results again.`, { file: location });
    },
  };
}

/** Whether these files or folders are each one repeat of the same evaluation, and mean most as one run. */
export async function areRepeats(paths: readonly string[], options: ReadOptions): Promise<boolean> {
  return (await findResults(paths, options)).found.every(({ importer }) => importer.repeatsByFile);
}

/** The command-line arguments, after the first path, that read the same results again. */
function flagsFor(paths: readonly string[], { threshold, scorer, columns = {} }: ReadOptions): string[] {
  return [
    ...paths.slice(1).flatMap((path) => ['--with', path]),
    ...(threshold === undefined ? [] : ['--threshold', String(threshold)]),
    ...(scorer === undefined ? [] : ['--scorer', scorer]),
    ...Object.entries(columns).flatMap(([role, name]) => [`--${role}-column`, name]),
  ];
}
