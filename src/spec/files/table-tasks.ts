import { InputError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { clipped, listed } from '../../core/text.ts';
import { type NameMatcher, nameMatcher, splitTags } from '../../files/names.ts';
import { height, type Row, readTable } from '../../files/table.ts';
import type { Source } from './source.ts';
import { checkShape, type TaskTable } from './table-shape.ts';
import type { TaskRow } from './task-row.ts';

const fields = ['id', 'input', 'tags', 'nothingToDo'];
const truths = new Map([
  ...['true', 'yes', '1'].map((word) => [word, true] as const),
  ...['false', 'no', '0'].map((word) => [word, false] as const),
]);
const structuredKey = nameMatcher(['expect', 'never', 'fixtures', 'turns', 'paraphrases']);

/** The tasks in a CSV or TSV file, with every variable as text. */
export async function tableTasks(
  source: Source,
  usualDelimiter: string,
  variables: readonly string[],
): Promise<{ rows: TaskRow[]; delimiter: string }> {
  const { file } = source;
  const known = nameMatcher([...fields, ...variables]);
  const read = await readTable(source.text, { file, usual: usualDelimiter, known });
  if (!read) {
    const expected = listed([...new Set(['id', 'input', ...variables])].slice(0, 8), 'or');
    const { 0: top = '', index = 0 } = /\S.*/.exec(source.text) ?? {};
    throw new InputError(
      `no row names a column ${expected}; the first is "${clipped(top, 60)}". Add a header row, or rename the columns.`,
      { file, line: source.placeAt(index).line },
    );
  }
  const { above, header, rows, delimiter } = read;
  const table = { file, header, names: columnNames(header, known, file), rows };
  rejectOtherHeaders([...above, ...rows], table, known);
  checkShape(table, above);
  return { rows: rows.map((row) => taskFrom(row, table)), delimiter };
}

/** Two tables joined end to end would lose the upper one's rows, or read the lower one's in the wrong columns. */
function rejectOtherHeaders(rows: readonly Row[], { file, header }: TaskTable, known: NameMatcher): void {
  const other = rows.find(({ cells, line }, index) => {
    const filled = cells.filter(Boolean);
    const named = new Set(filled.map(known).filter(Boolean)).size;
    const headsRowsAbove = line < header.line && (rows[index + 1]?.line ?? header.line) < header.line;
    return named > filled.length / 2 && (named > 1 || headsRowsAbove);
  });
  if (!other) return;
  throw new InputError(
    `this row is a header too, and differs from the one on line ${header.line}. Put every task under one header.`,
    { file, line: other.line },
  );
}

function columnNames({ cells, line }: Row, known: NameMatcher, file: string): string[] {
  const names = cells.map((cell) => known(cell) ?? cell);
  for (const [index, name] of names.entries()) {
    const first = names.indexOf(name);
    if (name && first < index) {
      throw new InputError(
        `columns ${first + 1} and ${index + 1} are both named "${name}". Rename or delete one.`,
        {
          file,
          line,
        },
      );
    }
    const key = known(name) ? undefined : structuredKey(name);
    if (key) {
      throw new InputError(
        `the column "${name}" would be ignored: a table's columns are variables, and nothing uses {{${name}}}. Write "${key}" beside "from" in the spec and use the column there, or keep these tasks in YAML.`,
        { file, line },
      );
    }
  }
  return names;
}

function taskFrom({ cells, line }: Row, { file, names, header }: TaskTable): TaskRow {
  const entries = names.map((name, at): [string, string] => [name, cells[at] ?? '']);
  const { id, input, tags, nothingToDo } = Object.fromEntries(entries);
  if (id && /^\d[.,]\d+E\+\d\d$/.test(id)) {
    throw new InputError(
      `the id ${id} is a long number that a spreadsheet has rounded. Format the column as text and enter it again.`,
      { file, line },
    );
  }
  const vars = entries.filter(([name]) => name && !fields.includes(name));
  const task: JsonObject = {
    ...(id && { id }),
    ...(input && { input }),
    ...(tags && { tags: splitTags(tags) }),
    // Any other text is left for the schema to refuse.
    ...(nothingToDo && { nothingToDo: truths.get(nothingToDo.toLowerCase()) ?? nothingToDo }),
    ...(vars.length > 0 && { vars: Object.fromEntries(vars) }),
  };
  return {
    task,
    placeOf([field, variable], part) {
      const column = names.indexOf(String(field === 'vars' ? variable : field));
      if (column < 0) return { file, line };
      return { file, line: part === 'key' ? header.line : line + height(cells.slice(0, column)) - 1 };
    },
  };
}
