import type { Run } from '../../core/run.ts';
import type { Overview } from '../../present/view/overview.ts';
import { rowsOf, type TrialRow } from '../../present/view/rows.ts';
import type { RunEntry } from '../../present/view/runs.ts';
import { type LoadProgress, loadProgress } from '../../present/view/task-grid.ts';
import type { Catalogue } from './catalogue.ts';
import { freshOverview, keptOverview } from './kept-overview.ts';

/** Caches the trials, rows and overviews of the runs in use, until their records change. */
export interface RunCache {
  run(entry: RunEntry): Promise<Run>;
  rows(entry: RunEntry): Promise<TrialRow[]>;
  overview(entry: RunEntry): Promise<Overview>;
  /** Null unless its trials are being read. */
  reading(key: string): LoadProgress | null;
}

export function runCache(catalogue: Catalogue): RunCache {
  const underWay = new Map<string, () => LoadProgress>();
  const run = cached(3, (entry) =>
    catalogue
      .read(entry, (share, trials) => underWay.set(entry.key, () => loadProgress(share, trials.values())))
      .finally(() => underWay.delete(entry.key)),
  );
  return {
    run,
    reading: (key) => underWay.get(key)?.() ?? null,
    rows: cached(2, async (entry) => rowsOf(await run(entry))),
    overview: cached(
      100,
      async (entry) => (await keptOverview(entry)) ?? freshOverview(entry, await run(entry)),
    ),
  };
}

/** Keeps the results for the `most` runs that were last asked for. */
function cached<Value>(
  most: number,
  work: (entry: RunEntry) => Promise<Value>,
): (entry: RunEntry) => Promise<Value> {
  const kept = new Map<string, { stamp: string; value: Promise<Value> }>();
  return (entry) => {
    const { key, stamp } = entry;
    const old = kept.get(key);
    const value = old?.stamp === stamp ? old.value : work(entry);
    kept.delete(key);
    kept.set(key, { stamp, value });
    for (const stale of [...kept.keys()].slice(0, -most)) kept.delete(stale);
    value.catch(() => kept.delete(key));
    return value;
  };
}
