import { isObject, type Json, parseJson } from '../../../core/json.ts';
import type { Input } from '../files/input.ts';
import type { Reading, ReadOptions } from '../importer.ts';
import { refusing } from '../table/bad-cells.ts';
import { roleOf } from '../table/columns.ts';
import { dollars, durations, gradesIn, isNumeric, numbersIn } from '../table/numbers.ts';
import { isBlank } from '../table/outcomes.ts';
import type { Sheet } from '../table/sheet.ts';
import { columnsOf, downloadedSheets } from './download.ts';

// An experiment's CSV. Its `status` says only whether a run ended without an exception, and is no outcome.

const telling = ['id', 'inputs', 'outputs', 'run', 'status'];

/** Every other column is a feedback key. */
const fixed = [
  ...telling,
  ...['reference_outputs', 'session_name', 'repetition', 'error', 'latency', 'tokens', 'total_cost'],
];

export async function isLangsmithCsv(input: Input, options: ReadOptions): Promise<boolean> {
  const names = await columnsOf(input, fixed, options);
  return telling.every((name) => names.includes(name));
}

/** Each row as the root run that the API would give. */
export async function* runsInCsv(input: Input, reading: Reading): AsyncGenerator<Json> {
  for await (const sheet of downloadedSheets(input, fixed, 'status', reading)) {
    const { names, rows } = sheet;
    const numbers = (name: string, units: Record<string, number>): (number | undefined)[] =>
      numbersIn(sheet, names.indexOf(name), units, refusing(sheet, input.file));
    const feedback = gradedKeys(sheet, reading).map(
      (key) => [key, gradesIn(sheet, names.indexOf(key), refusing(sheet, input.file))] as const,
    );
    const [costs, times] = [numbers('total_cost', dollars), numbers('latency', durations('latency'))];
    for (const [at, { cells }] of rows.entries()) {
      const cell = (name: string): string | null => cells[names.indexOf(name)] || null;
      const run = parseJson(cell('run') ?? '');
      yield {
        id: (isObject(run) && run.id) || null,
        reference_example_id: cell('id'),
        session_id: cell('session_name'),
        inputs: cell('inputs'),
        outputs: cell('outputs'),
        error: cell('error'),
        total_cost: costs[at] ?? null,
        duration_ms: times[at] ?? null,
        feedback_stats: Object.fromEntries(feedback.map(([key, scores]) => [key, scores[at] ?? null])),
      };
    }
  }
}

/** Feedback in words, such as a category, is a grade only under a name such as `passed`. */
function gradedKeys({ names, rows }: Sheet, { note }: Reading): string[] {
  return names.filter((name, column) => {
    if (!name || fixed.includes(name)) return false;
    if (roleOf(name, {}) === 'outcome') return true;
    const cells = rows.map((row) => row.cells[column] ?? '').filter((cell) => !isBlank(cell));
    if (cells.filter(isNumeric).length >= cells.length / 2) return true;
    note(`Left out "${name}", which holds words. If they are pass and fail, name it with --outcome-column.`);
    return false;
  });
}
