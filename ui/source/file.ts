import type { Production } from '../../src/commands/production/production.ts';
import type { Overview } from '../../src/present/view/overview.ts';
import type { Packed, PackedRun } from '../../src/present/view/packed.ts';
import { pageOf } from '../../src/present/view/rows.ts';
import { headlineOf } from '../../src/present/view/runs.ts';
import type { Source } from './source.ts';

export function fileSource({ runs, comparisons, history, opensAtHistory }: Packed): Source {
  const held = (key: string): PackedRun =>
    runs.find(({ entry }) => entry.key === key) ?? lacking('This file has no such run.');
  const overview = (key: string): Overview => held(key).overview ?? lacking('A probe makes no rate.');
  return {
    runs: async () => runs.map(({ entry }) => entry),
    headline: async (run) => headlineOf(overview(run).report),
    overview: async (run) => overview(run),
    reading: async () => null,
    probe: async (run) => held(run).probe ?? lacking('This run is not a probe.'),
    async production(run, _, agent) {
      const found = held(run).besideSuite?.[agent] ?? 'This file does not set traces beside a test suite.';
      return typeof found === 'string' ? lacking(found) : (found as Production);
    },
    trials: async (run, query) => pageOf(held(run).rows, query),
    trial: async (run, id) =>
      held(run).trials.find(({ trial }) => trial.id === id) ??
      lacking(`This trial is not in the file. ${held(run).entry.omission ?? ''}`),
    state: async (run, hash) =>
      held(run).states[hash] ?? lacking('The file does not hold the state from which this trial began.'),
    history: async () => history ?? lacking('This file has no two runs of one spec.'),
    opensAtHistory,
    async compare(keys) {
      const found =
        comparisons[keys.join()] ?? 'This file compares only all of its runs together. Pick them all.';
      return typeof found === 'string' ? lacking(found) : found;
    },
  };
}

function lacking(why: string): never {
  throw new Error(why);
}
