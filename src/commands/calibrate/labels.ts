import { extname } from 'node:path';
import { InputError, type Place } from '../../core/errors.ts';
import { asText, isObject, type JsonObject } from '../../core/json.ts';
import { clipped, count } from '../../core/text.ts';
import { type NameMatcher, nameMatcher } from '../../files/names.ts';
import { footerNote, readTable, totalLabel } from '../../files/table.ts';
import { recordReaders } from '../../spec/files/document.ts';
import { readSource, type Source } from '../../spec/files/source.ts';
import type { JudgeUse } from '../../spec/judges.ts';

/** One row of a labelled file. Known columns have their proper names. */
export interface LabelRow {
  cells: JsonObject;
  place: Place;
}

const columns = ['label', 'answer', 'input', 'transcript', 'trial', 'run', 'task'];

/** Reads a CSV, TSV, JSON Lines, JSON or YAML file. `variables` are those of the rubric. */
export async function readLabelRows(file: string, variables: readonly string[]): Promise<LabelRow[]> {
  const source = await readSource(file);
  const known = nameMatcher([...columns, ...variables]);
  const extension = extname(file).toLowerCase();
  // Excel saves tab-separated text as .txt.
  if (['.csv', '.tsv', '.txt'].includes(extension))
    return tableRows(source, extension === '.csv' ? ',' : '\t', known);
  const root = recordReaders.get(extension)?.(source);
  if (!root)
    throw new InputError(
      'cannot tell the format from the name. End it in .csv, .tsv, .jsonl, .json or .yaml.',
      { file },
    );
  if (!Array.isArray(root.value))
    throw new InputError('expected a list of rows. Make the file a list.', { file });
  return [...(root.children?.values() ?? [])].map(({ value, offset }) => {
    const place = source.placeAt(offset);
    if (!isObject(value))
      throw new InputError('a row must be a map of keys, such as {"answer": "…", "label": true}.', place);
    return {
      cells: Object.fromEntries(Object.entries(value).map(([key, cell]) => [known(key) ?? key, cell])),
      place,
    };
  });
}

async function tableRows({ file, text }: Source, usual: string, known: NameMatcher): Promise<LabelRow[]> {
  const { header, above = [], rows = [] } = (await readTable(text, { file, usual, known })) ?? {};
  const names = header?.cells.map((cell) => known(cell) ?? cell) ?? [];
  if (!header || !names.includes('label')) {
    throw new InputError(
      'no row names a column "label". Add a header row with "label", and "answer", "transcript" or "trial".',
      { file, line: header?.line ?? 1 },
    );
  }
  const twice = names.find((name, at) => known(name) && names.indexOf(name) < at);
  if (twice)
    throw new InputError(`two columns are named "${twice}". Rename or delete one.`, {
      file,
      line: header.line,
    });

  const width = names.findLastIndex(Boolean) + 1;
  return [...above, ...rows].flatMap(({ cells, line }) => {
    const place = { file, line };
    const filled = cells.filter(Boolean);
    const [first = ''] = filled;
    const isTitle = line < header.line && (filled.length === 1 || /:$|^#/.test(first));
    const isNote = filled.length === 1 && footerNote.test(first);
    if (isTitle || isNote) return [];
    if (line < header.line)
      throw new InputError(
        `this row stands above the header on line ${header.line}. Move it below, or delete it.`,
        place,
      );
    if (
      totalLabel.test(first) &&
      filled.slice(1).every((cell) => !/\p{L}/u.test(cell) || cell.startsWith('='))
    )
      throw new InputError('this looks like a row of totals. Delete it.', place);
    // A row that stops short has lost its last cells, which is harmless only if it has no label to misplace.
    if (
      cells.slice(width).some(Boolean) ||
      (cells.length < width && filled.length > 1 && names[cells.length] !== 'label')
    ) {
      throw new InputError(
        `this row has ${count(cells.length, 'cell')}, but the header on line ${header.line} has ${width}. Fill in the row, and put double quotes around any cell that holds the delimiter.`,
        place,
      );
    }
    return { cells: Object.fromEntries(names.map((name, at) => [name, cells[at] ?? ''])), place };
  });
}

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
