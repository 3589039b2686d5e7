import { createHash } from 'node:crypto';
import { relative } from 'node:path';
import type { Json, JsonObject } from '../../core/json.ts';
import { version } from '../../core/package.ts';
import { RUN_FORMAT, type RunHeader, type Source } from '../../core/run.ts';
import { isPlainSetting } from '../../core/secrets.ts';
import { placeholdersIn } from '../../core/template.ts';
import { importedCode } from '../../spec/code.ts';
import { redactorOf } from '../../spec/secrets.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import type { Overrides } from '../plan/overrides.ts';
import type { Plan } from '../plan/plan.ts';
import type { Executor } from '../scheduler/scheduler.ts';
import { commitAt } from './commit.ts';

/** A hash of each thing that affects a trial, keyed by the name that messages use for it. */
export type Manifest = Record<string, string>;

type Sources = Pick<Extract<Source, { type: 'spec' }>, 'spec' | 'code' | 'imports'>;

const ignoredKeys = ['concurrency', 'name', 'budget'];

/** The spec and the user's code, as a run's header keeps them. */
export function sourcesOf(loaded: LoadedSpec): Required<Sources> {
  const { spec, code } = loaded;
  return {
    spec: redactorOf(spec)(JSON.parse(JSON.stringify(spec)) as Json),
    code,
    imports: importedCode(loaded),
  };
}

/** By `${env.NAME}`. Keys, addresses and paths are left out, since they may well differ on the machine that resumes. */
export function settingsOf({ spec }: LoadedSpec): Manifest {
  const redact = redactorOf(spec);
  const settings = placeholdersIn([spec.agents, spec.services] as Json).flatMap(({ name }) => {
    if (!name.startsWith('env.')) return [];
    const variable = name.slice('env.'.length);
    const value = process.env[variable];
    if (value === undefined || isLocation(variable, value)) return [];
    return isPlainSetting(variable, value) && redact(value) === value ? [[`\${${name}}`, hashOf(value)]] : [];
  });
  return Object.fromEntries(settings);
}

function isLocation(name: string, value: string): boolean {
  return (
    /(host|hostname|ur[il]|path|dir|home|proxy)$/i.test(name) ||
    (/port$/i.test(name) && /^\d+$/.test(value)) ||
    /^[/.~]|:\/\//.test(value)
  );
}

export function manifestOf({ spec, code, imports }: Sources): Manifest {
  const keys = Object.entries(spec as Record<string, Json>).filter(([key]) => !ignoredKeys.includes(key));
  return {
    ...Object.fromEntries(keys.map(([key, value]) => [`"${key}" in the spec`, hashOf(value)])),
    ...code,
    ...imports,
  };
}

/** What differs between the spec and code that a run began with and those of today. `view` picks what of a spec is compared. */
export function changesSince(
  source: Sources,
  loaded: LoadedSpec,
  view = (spec: JsonObject): JsonObject => spec,
): string[] {
  const now = sourcesOf(loaded);
  // Not every run has a record of imports.
  const then = { imports: now.imports, ...source };
  // Redact both sides, so that a value which only today counts as a secret is not seen as a change.
  return differences(
    manifestOf({ ...then, spec: view(redactorOf(loaded.spec)(then.spec) as JsonObject) }),
    manifestOf({ ...now, spec: view(now.spec as JsonObject) }),
  );
}

export function differences(one: Manifest, other: Manifest): string[] {
  return Object.keys({ ...one, ...other }).filter((name) => one[name] !== other[name]);
}

/** The order of an object's keys makes no difference. */
export function hashOf(value: Json): string {
  const sorted = (_key: string, part: Json): Json =>
    part && typeof part === 'object' && !Array.isArray(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part;
  return createHash('sha256').update(JSON.stringify(value, sorted)).digest('hex');
}

/** The header of a new run. */
export function headerOf(
  loaded: LoadedSpec,
  { notes, confined }: Executor,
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
    commit: commitAt(loaded.dir, redactorOf(loaded.spec)),
    design: plan.design,
    notes: [...plan.notes, ...notes],
    source: {
      type: 'spec',
      file: loaded.file && relative(run.dir, loaded.file),
      ...sourcesOf(loaded),
      settings: settingsOf(loaded),
      overrides,
      confined,
    },
  };
}
