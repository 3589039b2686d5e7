import { createHash } from 'node:crypto';
import type { Stats } from 'node:fs';
import { stat } from 'node:fs/promises';
import { parse } from 'node:path';
import { codeOf, InputError, messageOf } from '../core/errors.ts';
import { type Design, defaultCredits, FORMAT, type Run } from '../core/run.ts';
import { listed } from '../core/text.ts';
import type { Trial } from '../core/trial.ts';
import { version } from '../core/version.ts';
import type { Imported, Importer } from './importer.ts';
import { tauBench } from './tau-bench.ts';

const importers: Importer[] = [tauBench];

/** Opens another tool's results as a run with one cell. */
export async function importRun(file: string): Promise<Run> {
  try {
    const stats = await stat(file);
    if (stats.isDirectory()) throw new InputError('this is a folder. Name a results file in it.', { file });
    if (stats.isFile() && stats.size === 0)
      throw new InputError('the file is empty. Export it again.', { file });
    for (const { format, read } of importers) {
      const imported = await read(file);
      if (imported) return runOf(imported, format, file, stats);
    }
  } catch (error) {
    if (codeOf(error) === 'ENOENT') throw new InputError('there is no such file. Check the path.', { file });
    if (codeOf(error)) throw new InputError(`the file cannot be read (${messageOf(error)}).`, { file });
    throw error;
  }
  const known = listed(
    importers.map(({ description }) => description),
    'or',
  );
  throw new InputError(`found no results in a format that Seatrial reads. Give a run's folder or ${known}.`, {
    file,
  });
}

function runOf(
  { trials: found, notes, steps }: Imported,
  format: string,
  file: string,
  { mtime }: Stats,
): Run {
  const { compare } = new Intl.Collator('en', { numeric: true });
  const trials = found.toSorted((a, b) => compare(a.task, b.task) || a.repeat - b.repeat);
  const design = designOf(trials);
  const uneven = design.tasks.some((task) => task.trials > design.k.length)
    ? [
        `Tasks have different numbers of trials. Each task counts equally, and k stops at ${design.k.length}, the fewest.`,
      ]
    : [];
  return {
    location: file,
    header: {
      format: FORMAT,
      id: `${format}-${createHash('sha256').update(JSON.stringify(trials)).digest('hex').slice(0, 12)}`,
      name: parse(file).name,
      createdAt: mtime.toISOString(),
      seatrial: version,
      design,
      notes: [...notes, ...uneven],
      source: { type: 'import', format, file },
    },
    trials,
    steps,
  };
}

function designOf(trials: readonly Trial[]): Design {
  const counts = new Map<string, number>();
  for (const { task } of trials) counts.set(task, (counts.get(task) ?? 0) + 1);
  const fewest = [...counts.values()].reduce((a, b) => Math.min(a, b));
  return {
    agents: [...new Set(trials.map(({ agent }) => agent))],
    tasks: [...counts].map(([id, planned]) => ({ id, tags: [], trials: planned })),
    cells: [{ epsilon: 0, lambda: 0, condition: 'plain' }],
    k: Array.from({ length: fewest }, (_, i) => i + 1),
    seed: null,
    never: [],
    gate: [],
    credits: defaultCredits,
  };
}
