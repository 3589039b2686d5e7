import { stringify } from 'yaml';
import { exitCode, HarnessError, InputError, report, run } from '../../dist/index.js';
import { project } from '../project.fixture.ts';
import type { Project } from './examples.fixture.ts';
import type { Variant } from './mutations.fixture.ts';

/** The code that `seatrial run` would exit with, and why. */
export async function outcomeOf({ spec, files }: Project) {
  const { dir } = project(
    { ...files, 'seatrial.yaml': stringify(spec, { nullStr: '' }) },
    { packages: true },
  );
  try {
    const result = report(await run(dir));
    return { code: exitCode(result, { allowInconclusive: false }), why: result.warnings.join('\n') };
  } catch (error) {
    if (!(error instanceof InputError || error instanceof HarnessError)) throw error;
    return { code: error instanceof InputError ? 2 : 4, why: error.message };
  }
}

/** Runs each in turn. */
export async function outcomesOf(variants: readonly Variant[]) {
  const outcomes = [];
  for (const variant of variants) outcomes.push({ label: variant.label, ...(await outcomeOf(variant)) });
  return outcomes;
}
