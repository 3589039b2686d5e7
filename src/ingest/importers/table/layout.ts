import { InputError } from '../../../core/errors.ts';
import type { ReadOptions } from '../importer.ts';
import { ambiguous, type Columns, chooseColumns, folded, scorerPrefix } from './columns.ts';
import { isNumeric } from './numbers.ts';
import { isBlank, meaningOf } from './outcomes.ts';
import { isOwnCsv } from './own-csv.ts';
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
