import { relative } from 'node:path';
import { RUN_FORMAT, type RunHeader } from '../core/run.ts';
import { version } from '../core/version.ts';
import type { Overrides } from '../plan/overrides.ts';
import type { Plan } from '../plan/plan.ts';
import type { LoadedSpec } from '../spec/spec.ts';
import type { Crew } from './crew.ts';
import { materialOf } from './manifest.ts';

export function headerOf(
  loaded: LoadedSpec,
  { notes, confined }: Crew,
  overrides: Overrides,
  plan: Plan,
  run: { id: string; dir: string; now: Date },
): RunHeader {
  return {
    format: RUN_FORMAT,
    id: run.id,
    name: plan.name,
    createdAt: run.now.toISOString(),
    seatrial: version,
    design: plan.design,
    notes: [...plan.notes, ...notes],
    source: {
      type: 'spec',
      file: loaded.file && relative(run.dir, loaded.file),
      ...materialOf(loaded),
      overrides,
      confined,
    },
  };
}
