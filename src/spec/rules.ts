import { dirname, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { digest } from '../core/digest.ts';
import { isObject, type Json } from '../core/json.ts';
import { type Check, kindOf } from '../grade/checks/check.ts';
import { loadSpec } from './load.ts';
import { Mistakes, type Origin } from './mistakes.ts';
import { parse } from './parse.ts';
import { builtInKinds, type Kinds } from './plugin.ts';
import { type SpecInput, specSchema } from './schema.ts';
import type { Spec } from './spec.ts';
import { nameChecks } from './spec.ts';
import { findSpec, givenSpec, readSpec } from './spec-file.ts';

/** The checks of a spec, to be applied to a run that may have come from another. */
export interface Rules extends Pick<Spec, 'expect' | 'never' | 'tasks' | 'secrets' | 'gate' | 'accept'> {
  /** True for a whole spec, whose checks take the place of the run's. A file of checks alone adds to them. */
  whole: boolean;
  /** Only for a whole spec. */
  agents?: Spec['agents'];
  kinds: Kinds['checks'];
  dir: string;
  placeOf: Origin['placeOf'];
}

export async function rulesIn(spec: string | Partial<SpecInput>, objectDir = '.'): Promise<Rules> {
  const file = typeof spec === 'string' ? findSpec(spec) : undefined;
  const origin = file ? await readSpec(file) : givenSpec(spec);
  if (isObject(origin.value) && 'tasks' in origin.value) {
    const loaded = await loadSpec(spec as string | SpecInput, objectDir, { toRun: false });
    return {
      ...loaded.spec,
      whole: true,
      kinds: loaded.kinds.checks,
      dir: loaded.dir,
      placeOf: origin.placeOf,
    };
  }
  const mistakes = new Mistakes();
  const parsed = parse(specSchema(builtInKinds).omit({ tasks: true }), origin.value, origin, mistakes);
  mistakes.throwIfAny();
  const { expect = [], never = [], secrets = {}, gate = [], accept } = parsed ?? {};
  const kinds = builtInKinds.checks;
  const taken = new Set<string>();
  return {
    never: nameChecks(never, kinds, taken),
    expect: nameChecks(expect, kinds, taken),
    tasks: [],
    secrets,
    gate,
    accept,
    placeOf: origin.placeOf,
    whole: false,
    kinds,
    dir: resolve(file ? dirname(file) : objectDir),
  };
}

/** True if the two ask the same. Their names and harms do not bear on a result. */
export function asksTheSame(a: Check, b: Check): boolean {
  return isDeepStrictEqual(questionOf(a), questionOf(b));
}

/** The same for checks that ask the same. */
export function digestOfQuestion(check: Check): string {
  return digest(questionOf(check));
}

function questionOf(check: Check): Json {
  return JSON.parse(JSON.stringify({ ...check, name: undefined, harm: undefined }));
}

/** True if the check runs code of the user's, which may have changed while the check's own words did not. */
export function runsCode(check: Check, kinds: Rules['kinds']): boolean {
  return 'module' in check || !builtInKinds.checks.includes(kindOf(check, kinds));
}
