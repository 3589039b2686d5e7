import { InputError } from '../../core/errors.ts';
import { placeholdersIn } from '../../core/template.ts';
import { count } from '../../core/text.ts';
import { judgeUses } from '../../spec/judges.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import { type Case, CaseReader } from './cases.ts';
import { labelOf } from './label.ts';
import { readLabelRows } from './label-rows.ts';

/** With fewer rows of one label, even a flawless judge's rate for it may be under 0.83. */
const fewRows = 20;

/** Every labelled row of a file, checked before the judge is asked anything. */
export async function casesIn(
  file: string,
  loaded: LoadedSpec,
  rubric: string,
  run: string | undefined,
): Promise<{ cases: Case[]; unlabelled: number; warnings: string[] }> {
  const variables = placeholdersIn(rubric).flatMap(({ type, name }) => (type === 'variable' ? name : []));
  const roles = new Set(judgeUses(loaded.spec).flatMap((use) => (use.rubric === rubric ? use.role : [])));
  const rows = await readLabelRows(file, variables);
  const reader = new CaseReader(loaded, rubric, run);
  const cases: Case[] = [];
  for (const row of rows) {
    const label = labelOf(row, roles);
    if (label !== null) cases.push(await reader.read(row, label));
  }
  if (cases.length === 0)
    throw new InputError(
      'no row has a "label". Write true where the rubric holds and false where it does not.',
      { file },
    );

  const warnings: string[] = [];
  for (const label of [true, false]) {
    const own = cases.filter((each) => each.label === label).length;
    const where = `where the rubric ${label ? 'holds' : 'does not hold'}`;
    if (own === 0)
      throw new InputError(`there is no row ${where}, so that kind of error cannot be measured. Add some.`, {
        file,
      });
    if (own < fewRows)
      warnings.push(`With only ${count(own, 'row')} ${where}, corrected rates will have wide intervals.`);
  }
  const unlabelled = rows.length - cases.length;
  const copies =
    cases.length -
    new Set(cases.map(({ statement, transcript }) => JSON.stringify([statement, transcript]))).size;
  if (unlabelled > 0) warnings.push(`Left out ${count(unlabelled, 'row')} with no label.`);
  if (copies > 0) {
    warnings.push(
      `Counted ${count(copies, 'row')} with the same text as another. If they are copies, and not separate trials, the intervals are too narrow.`,
    );
  }
  return { cases, unlabelled, warnings };
}
