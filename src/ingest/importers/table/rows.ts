import { clipped, count } from '../../../core/text.ts';
import { footerNote, type Row, totalLabel } from '../../../files/table.ts';
import { isNumeric, meaningOf } from './cells.ts';
import type { Columns } from './columns.ts';
import type { Sheet } from './sheet.ts';
import { type OnBadCell, refusing } from './sheet.ts';

const averageLabel = /^(average|mean|overall|pass rate)\s*:?$/i;
const tallyLabel =
  /^((#|no\.?|number)( of)? ?)?(totals?|sum|count|average|mean|overall|pass(es|ed)?|fail(s|ed|ures)?)(\s|:|$)/i;

/** The rows that are trials. Totals and footnotes are left out with a note. */
export function trialRows(
  sheet: Sheet,
  columns: Columns,
  file: string,
  note: (sentence: string) => void,
  onBad = refusing(sheet, file),
): Row[] {
  const { rows, delimiter } = sheet;
  if (delimiter === undefined) return rows;
  const body = rows.filter(({ cells }) => !isRule(cells));
  const end = trialsEnd(body, columns);
  return body.filter((row, at) => {
    if (at < end && !isSubtotal(row, columns)) return fitsHeader(row, sheet, columns, onBad);
    note(
      `Line ${row.line} of ${file} is a total or a note, and no trial: "${clipped(row.cells.filter(Boolean).join(', '), 60)}".`,
    );
    return false;
  });
}

/** Where the footer begins. A row such as "Total passed" counts as footer only if every outcome above it is a word. */
function trialsEnd(body: readonly Row[], columns: Columns): number {
  const beforeFooter = body.findLastIndex((row) => !isFooter(row, columns)) + 1;
  const beforeTallies = body.findLastIndex((row) => !isFooter(row, columns) && !isTally(row, columns)) + 1;
  if (beforeTallies === 0 || beforeTallies === beforeFooter) return beforeFooter;
  const hasNumber = body
    .slice(0, beforeTallies)
    .some(({ cells }) => isNumeric(cells[columns.outcome ?? -1] ?? ''));
  return hasNumber ? beforeFooter : beforeTallies;
}

/** The line under a Markdown table's header. */
function isRule(cells: readonly string[]): boolean {
  return cells.every((cell) => /^(:?-+:?)?$/.test(cell));
}

/** A task may be called "sum", but then its outcome is a word, 0 or 1. */
function isSubtotal({ cells }: Row, { task = 0, outcome = -1, score = -1 }: Columns): boolean {
  const label = cells[task] || cells.find(Boolean) || '';
  if (!totalLabel.test(label) && !averageLabel.test(label)) return false;
  const value = cells[outcome] ?? cells[score] ?? '';
  return /total/i.test(label) ? !isWord(value) : !isWord(value) && !/^[01](\.0)?$/.test(value);
}

/** A number with a label such as "Total passed". */
function isTally({ cells }: Row, { task = 0, outcome = -1 }: Columns): boolean {
  return tallyLabel.test(cells[task] ?? '') && isNumeric(cells[outcome] ?? '');
}

function isWord(cell: string): boolean {
  return cell !== '' && meaningOf(cell) !== undefined;
}

function isFooter(row: Row, columns: Columns): boolean {
  const filled = row.cells.filter(Boolean);
  const { task = 0, outcome = -1 } = columns;
  if (filled.length === 1 && footerNote.test(filled[0] ?? '')) return true;
  const isBareSum =
    !row.cells[task] &&
    !isWord(row.cells[outcome] ?? '') &&
    filled.every((cell) => /^[^\p{L}]+$|^=/u.test(cell));
  return isBareSum || isSubtotal(row, columns);
}

export function fitsHeader(row: Row, sheet: Sheet, { outcome, score }: Columns, onBad: OnBadCell): boolean {
  const { cells } = row;
  const width = sheet.names.findLastIndex(Boolean) + 1;
  const isLast = sheet.endsOpen && row === sheet.rows.at(-1);
  // Some programs leave off a row's empty last cells.
  const isShort = cells.length < width && (isLast || cells.length <= (outcome ?? score ?? width));
  if (!isShort && !cells.slice(width).some(Boolean)) return true;
  const fix = !isShort
    ? 'Put double quotes around any cell that holds the delimiter.'
    : isLast
      ? 'The file may be cut short: copy it again.'
      : 'Add the missing cells, or delete the row.';
  onBad({
    line: row.line,
    message: `this row has ${count(cells.length, 'cell')}, but the header has ${width}. ${fix}`,
  });
  return false;
}
