import { relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Json } from '../core/json.ts';
import { redactor } from '../core/redact.ts';
import { FORMAT, type RunHeader, type Source } from '../core/run.ts';
import { version } from '../core/version.ts';
import type { Overrides } from '../plan/overrides.ts';
import type { Plan } from '../plan/plan.ts';
import { secretsOf } from '../spec/secrets.ts';
import type { LoadedSpec } from '../spec/spec.ts';
import type { Stage } from '../trial/stage.ts';

type SpecSource = Extract<Source, { type: 'spec' }>;

export function headerOf(
  loaded: Stage,
  overrides: Overrides,
  plan: Plan,
  run: { id: string; dir: string; now: Date },
): RunHeader {
  const { name, design, notes } = plan;
  return {
    format: FORMAT,
    id: run.id,
    name,
    createdAt: run.now.toISOString(),
    seatrial: version,
    design,
    notes: [...notes, ...loaded.sandbox.notes],
    source: {
      type: 'spec',
      file: loaded.file && relative(run.dir, loaded.file),
      spec: recorded(loaded),
      overrides,
      code: loaded.code,
      confined: loaded.sandbox.confined,
    },
  };
}

/** What differs between the spec that a run began with and the spec as it is now, by key or by file. */
export function changesSince(source: SpecSource, loaded: LoadedSpec): string[] {
  const keys = differing(source.spec as Record<string, Json>, recorded(loaded));
  // None of these bears on what a trial does.
  const material = keys.filter((key) => !['concurrency', 'name', 'budget'].includes(key));
  return [...material.map((key) => `"${key}" in the spec`), ...differing(source.code, loaded.code)];
}

function recorded({ spec }: LoadedSpec): Record<string, Json> {
  return redactor(secretsOf(spec))(JSON.parse(JSON.stringify(spec)) as Record<string, Json>);
}

function differing(before: Readonly<Record<string, Json>>, now: Readonly<Record<string, Json>>): string[] {
  return Object.keys({ ...before, ...now }).filter((key) => !isDeepStrictEqual(before[key], now[key]));
}
