import { InputError } from '../../../core/errors.ts';
import type { ReadOptions } from '../importer.ts';
import { folded } from './columns.ts';
import type { Layout } from './layout.ts';
import type { Sheet } from './sheet.ts';
import { filledRepeats } from './wide.ts';

const countOfTrials = /^(n|num|numberof|total)?(runs|trials|repeats)$/;
const countOfFailures = /^(n|num|numberof|total)?(fail|fails|failed|failures)$/;

/** Refuses a table whose rows speak of more trials than one cell can, unless the user has named that cell's column. */
export function requireOneTrialPerRow(
  sheet: Sheet,
  layout: Layout,
  { columns }: ReadOptions,
  file: string,
): void {
  const graded = layout.outcome ?? layout.score;
  if (graded === undefined || sheet.uncounted || (columns?.outcome ?? columns?.score) !== undefined) return;
  const { names } = sheet;
  const otherwise = `To take each row as one trial, name "${names[graded]}" with --${graded === layout.outcome ? 'outcome' : 'score'}-column.`;
  const [repeat] = filledRepeats(sheet);
  if (repeat)
    throw new InputError(
      `both "${names[graded]}" and "${names[repeat.at]}" hold outcomes. To count each as a repeat, name the columns "Run 1", "Run 2" and so on. ${otherwise}`,
      { file },
    );
  const counting = layout.outcome === undefined ? undefined : countingColumn(sheet, layout.outcome);
  if (counting !== undefined)
    throw new InputError(
      `beside "${counting}", "${names[graded]}" seems to count trials. Give each trial a row, or each repeat a column such as "Run 1". ${otherwise}`,
      { file },
    );
}

/** The name of a column by which a row with a bare 1 for its outcome had other trials too. */
function countingColumn({ names, rows }: Sheet, outcome: number): string | undefined {
  const ones = rows.filter(({ cells }) => cells[outcome] === '1');
  const exceeds = (column: number, most: number): boolean =>
    ones.some(({ cells }) => Number(cells[column]) > most);
  return names.find(
    (name, at) =>
      (countOfTrials.test(folded(name)) && exceeds(at, 1)) ||
      (countOfFailures.test(folded(name)) && exceeds(at, 0)),
  );
}
