import { InputError, suggest } from '../../../core/errors.ts';
import { count, some } from '../../../core/text.ts';
import type { Input } from '../files/input.ts';
import type { Importer, ReadContext, Result } from '../importer.ts';
import { joined } from '../names.ts';
import { byScorer, type Scored, type Scores } from '../scorers.ts';
import { folded, roleOf } from './columns.ts';
import {
  isComplete,
  isOwnCsv,
  type Layout,
  layoutOf,
  requireOneTrialPerRow,
  stressedCell,
} from './layout.ts';
import { firstSheet, sheetsOf } from './read-sheets.ts';
import { doubtfulFigures, type Figure, Gaps, resultsIn } from './results.ts';
import { trialRows } from './rows.ts';
import { BadCells, type OnBadCell, type Sheet } from './sheet.ts';

const CELLS_APART =
  "Each stressed cell of this table counts as an agent of its own, so that no rate mixes them. The run's folder gives the whole report.";

/** CSV, TSV or JSON rows, one trial each. */
export const table: Importer = {
  format: 'table',
  name: 'a table of tasks and outcomes',
  namesScorers: true,
  loose: true,
  async recognises(input, options) {
    const sheet = await firstSheet(input, options);
    const roles = sheet?.names.map((name) => roleOf(name, options)) ?? [];
    return roles.includes('task') && (roles.includes('outcome') || roles.includes('score'));
  },
  async nearMiss(input, options) {
    const sheet = await firstSheet(input, options);
    const isTabular = sheet && sheet.names.length > 1 && (input.kind === 'text' || !input.single);
    return isTabular ? lacking(sheet, layoutOf(sheet, options, input.file)) : undefined;
  },
  async *read(inputs, context) {
    // The files' trials may be pooled, so a figure that one leaves in doubt is read from none.
    const doubtful: Figure[] = [];
    for (const input of inputs) doubtful.push(...(await doubtfulFiguresIn(input, context)));
    for (const input of inputs) yield* read(input, doubtful, context);
  },
};

function lacking({ names }: Sheet, { task }: Layout): string {
  const role = task === undefined ? 'task' : 'outcome';
  const quoted = names.filter(Boolean).map((name) => `"${name}"`);
  return `found no results in a known format. If this is a table, no column is clearly the ${role}: name it with --${role}-column. It has ${quoted.length > 12 ? some(quoted) : quoted.join(', ')}.`;
}

/** For a first pass. The pass that gives the results meets the same cells, and reports them. */
const ignoreBadCell: OnBadCell = () => {};

async function* trialSheets(
  input: Input,
  layout: Layout,
  context: ReadContext,
  onBad: OnBadCell,
): AsyncGenerator<Sheet> {
  for await (const sheet of sheetsOf(input, context))
    yield { ...sheet, rows: trialRows(sheet, layout, input.file, context.note, onBad) };
}

async function doubtfulFiguresIn(input: Input, context: ReadContext): Promise<Figure[]> {
  const first = await firstSheet(input, context);
  if (!first) return [];
  const layout = layoutOf(first, context, input.file);
  return doubtfulFigures(
    trialSheets(input, layout, context, ignoreBadCell),
    layout,
    input.file,
    context.note,
  );
}

async function* read(
  input: Input,
  doubtful: readonly Figure[],
  context: ReadContext,
): AsyncGenerator<Result> {
  const { file } = input;
  const first = await firstSheet(input, context);
  if (!first) return;
  const layout = layoutOf(first, context, file);
  if (!isComplete(layout)) throw new InputError(lacking(first, layout), { file });
  requireOneTrialPerRow(first, layout, context, file);
  for (const figure of doubtful) delete layout[figure];
  const timeName = first.names[layout.time ?? -1];
  if (timeName && /(time|duration|latency|elapsed|taken)$/.test(folded(timeName)))
    context.note(
      `Bare numbers under "${timeName}" were read as seconds. For milliseconds, end its name in "ms".`,
    );
  if (!context.columns?.task && numbersRows(first, layout))
    context.note(
      `Each "${first.names[layout.task ?? 0]}" counts as a task, though some share their "${first.names[layout.input ?? 0]}". If those are repeats, name that column with --task-column.`,
    );
  if (!context.columns?.outcome && mayOnlyHaveRun(first, layout))
    context.note(
      `"${first.names[layout.outcome ?? 0]}" was read as the outcome. If it says only that a trial ran to its end, name the grade's column with --outcome-column or --score-column.`,
    );
  for (const name of first.uncounted ?? [])
    context.note(
      `"${name}" holds outcomes, and was not counted. If it is a repeat, name it like the others.`,
    );
  const sheets = (onBad = ignoreBadCell): AsyncGenerator<Sheet> => trialSheets(input, layout, context, onBad);
  async function* survey(): AsyncGenerator<Scores> {
    for await (const sheet of sheets())
      for (const { scores } of resultsIn(sheet, layout, file, ignoreBadCell)) yield scores;
  }
  const agents = await agentColumns(sheets, layout, context, file);
  const results = numberedResults(sheets, layout, agents, context, file);
  yield* layout.scorers.size > 0 ? byScorer(survey(), results, context, file) : results;
}

/** Whether the outcome is a status such as "success", which tracing tools give to whatever raised no exception. */
function mayOnlyHaveRun({ names, rows }: Sheet, { outcome = -1 }: Layout): boolean {
  const isStatus = folded(names[outcome] ?? '') === 'status';
  return isStatus && rows.some(({ cells }) => /^(succe|ok$)/i.test(cells[outcome] ?? ''));
}

/** Whether the task's column may only number the rows: no value in it comes twice, and some input does. */
function numbersRows({ names, rows }: Sheet, { task = 0, input }: Layout): boolean {
  if (input === undefined || folded(names[task] ?? '') !== 'id') return false;
  const distinct = (column: number): number => new Set(rows.map(({ cells }) => cells[column])).size;
  return distinct(task) === rows.length && distinct(input) < rows.length;
}

/** The agent's column, and those of the model and the scorer where they would otherwise be mixed in one rate. */
async function agentColumns(
  sheets: () => AsyncIterable<Sheet>,
  layout: Layout,
  { scorer }: ReadContext,
  file: string,
): Promise<number[]> {
  const main = layout.agent ?? layout.model;
  const others = [layout.model, layout.scorer].filter(
    (column) => column !== undefined && column !== main,
  ) as number[];
  const splitting = new Set<number>();
  const firstSeen = new Map<string, string | undefined>();
  const scorers = new Set<string>();
  for await (const { rows } of others.length > 0 ? sheets() : []) {
    for (const { cells } of rows) {
      if (layout.scorer !== undefined) scorers.add(cells[layout.scorer] ?? '');
      for (const column of others) {
        const key = `${column} ${cells[main ?? -1]}`;
        if (!firstSeen.has(key)) firstSeen.set(key, cells[column]);
        else if (firstSeen.get(key) !== cells[column]) splitting.add(column);
      }
    }
  }
  if (scorer !== undefined && layout.scorers.size === 0 && !scorers.has(scorer))
    throw new InputError(`there is no scorer "${scorer}". ${suggest(scorer, [...scorers])}`, { file });
  const shown = others.filter(
    (column) => splitting.has(column) && !(column === layout.scorer && scorer !== undefined),
  );
  return main === undefined ? shown : [main, ...shown];
}

async function* numberedResults(
  sheets: (onBad: OnBadCell) => AsyncIterable<Sheet>,
  layout: Layout,
  agents: readonly number[],
  { scorer, note, threshold, columns }: ReadContext,
  file: string,
): AsyncGenerator<Scored> {
  const repeats = new Map<number, number>();
  const [bad, gaps] = [new BadCells(), new Gaps()];
  let last: Sheet | undefined;
  let passesAtZero = 0;
  for await (const whole of sheets(bad.add)) {
    last = whole;
    const { scorer: column } = layout;
    const isOwn = isOwnCsv(whole.names);
    const rows =
      scorer === undefined || column === undefined
        ? whole.rows
        : whole.rows.filter(({ cells }) => cells[column] === scorer);
    // Trials may be numbered from 0, from 1 or by seed, so each number is replaced by its rank.
    const numbers = rows.map(({ cells }) => Number(cells[layout.trial ?? -1] || Number.NaN));
    for (const number of [...new Set(numbers.filter(Number.isFinite))].sort((a, b) => a - b))
      if (!repeats.has(number)) repeats.set(number, repeats.size + 1);
    const results = resultsIn({ ...whole, rows }, layout, file, bad.add);
    if (bad.isFull) break;
    if (!bad.isEmpty) continue;
    for (const [at, result] of results.entries()) {
      const { cells = [], line = 0 } = rows[at] ?? {};
      gaps.add(result, line);
      if (result.outcome === 'passed' && result.score === 0) passesAtZero++;
      const stress = isOwn ? stressedCell(whole.names, cells) : undefined;
      if (stress) note(CELLS_APART);
      result.agent = joined(...agents.map((each) => cells[each]), stress)?.normalize();
      result.repeat = repeats.get(numbers[at] ?? Number.NaN);
      yield result;
    }
  }
  if (!last) return;
  bad.throwIfAny(last, file);
  for (const sentence of gaps.notes(last, layout, file)) note(sentence);
  if (passesAtZero > 0 && threshold === undefined && !columns?.outcome)
    note(
      `In ${count(passesAtZero, 'row')} of ${file}, "${last.names[layout.outcome ?? 0]}" is a pass and "${last.names[layout.score ?? 0]}" is 0. They count as passes. To go by the score, give --threshold.`,
    );
}
