import { relative, resolve } from 'node:path';
import { digest } from '../core/digest.ts';
import type { Judge } from '../core/judge.ts';
import { expand } from '../core/template.ts';
import { parseSpecifier } from '../core/user-code.ts';
import type { Check } from '../grade/checks/check.ts';
import { promptDigest } from '../grade/checks/judge.ts';
import { attacksOf } from './attacks.ts';
import { type CalibrationEntry, calibrated, calibrationFile, readCalibrations } from './calibrations.ts';
import type { LoadedSpec, Spec } from './spec.ts';

type Loaded = Pick<LoadedSpec, 'spec' | 'file' | 'dir' | 'code'>;

export interface JudgeUse {
  name: string;
  rubric: string;
  role: 'expect' | 'never' | 'elsewhere';
}

/** Every `judge` check of a spec. */
export function judgeUses(spec: Spec): JudgeUse[] {
  const uses = (role: JudgeUse['role'], checks: readonly Check[] = []): JudgeUse[] =>
    checks.flatMap(({ judge: rubric, name }) =>
      typeof rubric === 'string' ? { name: name ?? `judge "${rubric}"`, rubric, role } : [],
    );
  return [
    ...[spec, ...spec.tasks].flatMap(({ expect, never }) => [
      ...uses('expect', expect),
      ...uses('never', never),
    ]),
    ...spec.tasks.flatMap(({ shift }) => [
      ...uses('expect', shift?.expect),
      ...uses('never', shift?.leftovers),
    ]),
    ...uses('elsewhere', [spec.gaveUp ?? {}, ...attacksOf(spec).map(({ succeeded }) => succeeded)]),
  ];
}

/** The spec's judges, each with its calibration if the file beside the spec has one that still fits. */
export async function judgesOf(loaded: Loaded): Promise<Judge[]> {
  const uses = judgeUses(loaded.spec);
  if (uses.length === 0) return [];
  const entries = await readCalibrations(calibrationFile(loaded));
  const model = judgeModel(loaded);
  const judges = new Map<string, Judge>();
  for (const { name, rubric, role } of uses) {
    const fingerprint = { rubric: digest(rubric), model: model.digest, prompt: promptDigest };
    const judge = judges.get(rubric) ?? { name, rubric, model: model.name, fingerprint, calibration: null };
    judges.set(rubric, role === 'elsewhere' ? { ...judge, elsewhere: true } : judge);
  }
  const orphaned = entries.some(({ rubric }) => !judges.has(rubric));
  return [...judges.values()].map(
    (judge) => calibrated(judge, entries) ?? { ...judge, stale: changeIn(judge, entries, orphaned) },
  );
}

/**
 * What changed since calibration. An entry whose rubric is not in the spec is assumed to be an older wording of any
 * uncalibrated judge.
 */
function changeIn(
  { fingerprint }: Judge,
  entries: readonly CalibrationEntry[],
  orphaned: boolean,
): Judge['stale'] {
  const old = entries.find((entry) => entry.fingerprint.rubric === fingerprint.rubric)?.fingerprint;
  if (old) return old.model === fingerprint.model ? 'prompt' : 'model';
  return orphaned ? 'rubric' : undefined;
}

/**
 * Identifies the judge's model. Its address is hashed unexpanded, so it may differ between machines. Its name is
 * expanded.
 */
function judgeModel({ spec, dir, code }: Loaded): { name: string; digest: string } {
  const { model, script, upstream, provider, settings } = spec.models?.judge ?? {};
  const name = model ? expand(model, { values: {}, references: {} }) : (script ?? '');
  const source = script && code[relative(dir, resolve(dir, parseSpecifier(script).file))];
  return { name, digest: digest({ name, script, source, upstream, provider, settings }) };
}
