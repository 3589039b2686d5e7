import { InputError } from '../../core/errors.ts';
import { asText } from '../../core/json.ts';
import { clipped } from '../../core/text.ts';
import type { JudgeUse } from '../../spec/judges.ts';
import type { LabelRow } from './label-rows.ts';

/** Spreadsheets save a true or false cell in the language of their menus. */
const yes = /^(true|t|yes|y|1([.,]0+)?|wahr|vrai|verdadero|verdadeiro|vero|waar|ja|oui|sí)$/;
const no = /^(false|f|no|n|0([.,]0+)?|falsch|faux|falso|onwaar|nein|non)$/;
const [good, bad] = [/^(pass(ed)?|good)$/, /^(fail(ed)?|bad)$/];

/** Whether the row says that the rubric holds. Null if it is not labelled. `roles` are those that the rubric has in the spec. */
export function labelOf({ cells, place }: LabelRow, roles: ReadonlySet<JudgeUse['role']>): boolean | null {
  const written = asText(cells.label ?? '').trim();
  const word = written.toLowerCase();
  if (word === '') return null;
  if (yes.test(word) || no.test(word)) return yes.test(word);
  const isGrade = good.test(word) || bad.test(word);
  if (isGrade && roles.size === 1 && !roles.has('elsewhere')) return good.test(word) === roles.has('expect');
  throw new InputError(
    `the label "${clipped(written, 40)}" ${isGrade ? 'could mean either, given where the spec uses this rubric' : 'cannot be read'}. Write true where the rubric holds and false where it does not.`,
    place,
  );
}
