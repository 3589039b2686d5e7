import { cellName } from '../../../analysis/measure/cells.ts';
import { InputError } from '../../../core/errors.ts';
import type { Condition } from '../../../core/trial.ts';
import type { ReadOptions } from '../importer.ts';
import { isBlank, isNumeric, meaningOf } from './cells.ts';
import { ambiguous, type Columns, chooseColumns, folded, scorerPrefix } from './columns.ts';
import { filledRepeats } from './read-sheets.ts';
import type { Sheet } from './sheet.ts';

export interface Layout extends Columns {
  /** The columns of named scorers, where there is no one outcome or score. */
  scorers: Map<string, number>;
  /** The columns of free remarks, which say why a trial failed where no other does. */
  remarks: number[];
}

/** No trial takes three years, so a larger "time" is a date in seconds since 1970. */
const LONGEST_TIME = 1e8;

const remarkName = /^(note|comment|remark)s?$/;

/** Reads a table's layout from its header and first rows. */
export function layoutOf({ names, rows }: Sheet, options: ReadOptions, file: string): Layout {
  if (!options.columns && names.includes('Named Scores') && names.includes('Grader Reason'))
    throw new InputError(
      "this is promptfoo's CSV, which does not tell its tests and repeats apart. Save the results as JSON: promptfoo eval -o results.json",
      { file },
    );
  const most = (column: number, fits: (cell: string) => boolean): boolean => {
    const cells = rows
      .map((row) => row.cells[column] ?? '')
      .filter((cell) => !isBlank(cell) && cell !== names[column]);
    return cells.filter(fits).length >= cells.length / 2;
  };
  const tests: Record<string, (cell: string) => boolean> = {
    outcome: (cell) => meaningOf(cell) !== undefined || isNumeric(cell),
    score: (cell) => meaningOf(cell) !== undefined || isNumeric(cell),
    trial: (cell) => /^\d+(\.0)?$/.test(cell),
    cost: isNumeric,
    confidence: isNumeric,
    time: (cell) => isNumeric(cell) && !(Number(cell) > LONGEST_TIME),
  };
  // In our own table `passed` only repeats `outcome`, and `trial` is an id, even if it has no letter.
  const spare = isOwnCsv(names) ? ['passed', 'trial'] : [];
  const columns = chooseColumns(
    names,
    (role, column) =>
      !spare.includes(folded(names[column] ?? '')) && most(column, tests[role] ?? (() => true)),
    options,
    file,
  );
  const { outcome, score } = columns;
  const scorers = new Map(
    names.flatMap((name, at) =>
      scorerPrefix.test(name) && most(at, tests.score ?? isNumeric)
        ? [[name.replace(scorerPrefix, ''), at]]
        : [],
    ),
  );
  const flags = options.columns ?? {};
  // "success" under "status" may only mean that the trial ran, so beside a score it is not taken for a pass.
  const isStatus =
    outcome !== undefined && flags.outcome === undefined && folded(names[outcome] ?? '') === 'status';
  if (isStatus && score !== undefined && flags.score === undefined)
    throw ambiguous('outcome', [outcome, score], names, file);
  const scoresDecide = flags.score !== undefined || (scorers.size > 0 && options.scorer !== undefined);
  if (flags.outcome === undefined && (scoresDecide || (isStatus && scorers.size > 0))) delete columns.outcome;
  if (options.scorer !== undefined && scorers.size > 0) delete columns.score;
  // LangSmith's data frames have a column for each field of the input and of the output.
  for (const [role, prefix] of [
    ['input', /^inputs?\./],
    ['answer', /^outputs?\./],
  ] as const) {
    const [only, other] = names.flatMap((name, at) => (prefix.test(name) ? at : []));
    if (only !== undefined && other === undefined) columns[role] ??= only;
  }
  const taken = Object.values(columns);
  const remarks = names.flatMap((name, at) =>
    remarkName.test(folded(name)) && !taken.includes(at) ? at : [],
  );
  return {
    ...columns,
    remarks,
    scorers: (columns.outcome ?? columns.score) === undefined ? scorers : new Map(),
  };
}

export function isComplete({ task, outcome, score, scorers }: Layout): boolean {
  return task !== undefined && ((outcome ?? score) !== undefined || scorers.size > 0);
}

/** The columns by which `--format csv` is known, in whatever order a spreadsheet has left them. */
const heading = 'run,trial,agent,task,tags,epsilon,lambda,condition,repeat,attempt,outcome,passed'.split(',');

export function isOwnCsv(names: readonly string[]): boolean {
  const present = new Set(names.map(folded));
  return heading.every((name) => present.has(name));
}

/** The cell of a row of such a table, unless it is the clean one. */
export function stressedCell(names: readonly string[], cells: readonly string[]): string | undefined {
  const under = (name: string): string => cells[names.findIndex((each) => folded(each) === name)] ?? '';
  const level = (name: string): number => Number(under(name).replace(',', '.'));
  const [epsilon, lambda] = [level('epsilon'), level('lambda')];
  const condition = (under('condition').normalize('NFKC').toLowerCase().replace(/\.$/, '') ||
    'plain') as Condition;
  return epsilon || lambda || condition !== 'plain' ? cellName({ epsilon, lambda, condition }) : undefined;
}

const countOfTrials = /^(n|num|numberof|total)?(runs|trials|repeats)$/;
const countOfFailures = /^(n|num|numberof|total)?(fail|fails|failed|failures)$/;

/** Refuses a table whose rows each cover several trials, unless the user has named the outcome column. */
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

/**
 * The name of a column that counts trials or failures, if it shows that a row with the outcome 1 covers several trials.
 */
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
