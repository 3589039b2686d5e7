import { InputError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { clipped, count, listed } from '../../core/text.ts';
import { type NameMatcher, nameMatcher, splitTags } from '../../files/names.ts';
import { footerNote, height, type Row, readTable, totalLabel } from '../../files/table.ts';
import type { TaskRow } from './record-tasks.ts';
import type { Source } from './source.ts';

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

/** The rows under a header. A column with no header has the name ''. */
interface TaskTable {
  file: string;
  header: Row;
  names: string[];
  rows: Row[];
}

/** Rejects every row that is not clearly one task. Skipping it could drop a task, and keeping it could invent one. */
function checkShape(table: TaskTable, above: readonly Row[]): void {
  const { file, names, header } = table;
  const misplaced = above.find((row) => couldBeTask(row, names));
  if (misplaced) {
    throw new InputError(
      `this row could be a task, but stands above the header on line ${header.line}. Move it below, or delete it if it is a title or a row of headings.`,
      { file, line: misplaced.line },
    );
  }
  checkFooters(table);
  checkWidths(table);
  checkUnnamedColumns(table);
}

function filled(cells: readonly string[]): string[] {
  return cells.filter(Boolean);
}

/** A title fills one cell, or is a label such as `Exported:` and its value, or stops short of the table's width. */
function couldBeTask({ cells }: Row, names: readonly string[]): boolean {
  const [first = '', ...others] = filled(cells);
  return others.length > 0 && cells.length >= filled(names).length && !/:$|^# /.test(first);
}

function checkFooters(table: TaskTable): void {
  const footer = table.rows.find((row, index) => isTotal(row, table) || isNote(row, index, table));
  if (!footer) return;
  throw new InputError(
    `"${clipped(filled(footer.cells).join(', '), 60)}" looks like a totals row or a note, not a task. Delete the row, or fill in its other cells.`,
    { file: table.file, line: footer.line },
  );
}

function isTotal(row: Row, { names, rows }: TaskTable): boolean {
  const words = row.cells.filter((cell) => cell && !/^[^\p{L}]*\d[^\p{L}]*$|^=/u.test(cell));
  const isLast = rows.length > 1 && row === rows.at(-1);
  if (words.length > 0) {
    return words.length === 1 && totalLabel.test(words[0] ?? '') && (isLast || row.cells.includes(''));
  }
  // A bare sum: figures only, and nothing in a first column that every other row fills.
  const first = names.findIndex(Boolean);
  return isLast && !row.cells[first] && rows.every((other) => other === row || other.cells[first]);
}

function isNote({ cells, line }: Row, index: number, { names, rows }: TaskTable): boolean {
  const [text, ...others] = filled(cells);
  if (!text || others.length > 0 || filled(names).length < 2) return false;
  const isInput = names[cells.indexOf(text)] === 'input';
  const isLast = index === rows.length - 1;
  if (footerNote.test(text) && (isLast || !isInput)) return true;
  const before = rows[index - 1];
  if (!before || !isLast) return false;
  // An input alone can be a whole task, so it is suspect only when a blank row sets it apart.
  if (isInput && line <= before.line + height(before.cells)) return false;
  return rows.slice(0, -1).every((row) => filled(row.cells).length > 1);
}

function checkWidths({ file, header, names, rows }: TaskTable): void {
  const width = names.findLastIndex(Boolean) + 1;
  // An extra empty cell is harmless on every row; on one row, it is a delimiter that has shifted the rest.
  const evenlyPadded = rows.every(({ cells }) => cells.length === rows[0]?.cells.length);
  for (const { cells, line } of rows) {
    const isLong = cells.length > names.length && (!evenlyPadded || cells.slice(width).some(Boolean));
    if (!isLong && cells.length >= width) continue;
    const fix = isLong
      ? 'Put double quotes around any cell that holds the delimiter, such as "1,50" or "Hello, world".'
      : 'Add the missing cells, quote a cell that runs over several lines, or delete the row if it is a note.';
    throw new InputError(
      `this row has ${count(cells.length, 'cell')}, but the header on line ${header.line} has ${width}. ${fix}`,
      { file, line },
    );
  }
}

function checkUnnamedColumns({ file, header, names, rows }: TaskTable): void {
  // pandas and R save the row numbers as a first column with no header.
  const isIndex =
    rows.every(({ cells }) => /^\d+$/.test(cells[0] ?? '')) && rows[0]?.cells[0]?.match(/^[01]$/);
  for (const { cells, line } of rows) {
    const column = cells.findIndex((cell, at) => cell && !names[at] && !(at === 0 && isIndex));
    if (column < 0) continue;
    throw new InputError(
      `"${clipped(cells[column] ?? '', 40)}" is in column ${column + 1}, which has no header on line ${header.line}. Name the column, clear it, or quote a cell that holds the delimiter.`,
      { file, line },
    );
  }
}
