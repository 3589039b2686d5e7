import { listed } from '../../../core/text.ts';
import { unknownUsage } from '../../../core/usage.ts';
import { splitTags } from '../../../files/names.ts';
import type { Result } from '../importer.ts';
import { type Scored, type Scores, scoresFrom } from '../scorers.ts';
import { dollars, durations, gradesIn, isBlank, meaningOf, numbersIn, shares } from './cells.ts';
import type { Columns } from './columns.ts';
import type { Layout } from './layout.ts';
import type { BadCell, OnBadCell, Sheet } from './sheet.ts';

const noScores: Scores = new Map();

/** A stretch of rows as results, all but their agents and repeats. They are not to be used if a cell was bad. */
export function resultsIn(sheet: Sheet, layout: Layout, file: string, onBad: OnBadCell): Scored[] {
  const grades = (column: number | undefined): (number | undefined)[] => gradesIn(sheet, column, onBad);
  const [outcomes, scores] = [grades(layout.outcome), grades(layout.score)];
  const named = [...layout.scorers].map(([name, column]) => [name, grades(column)] as const);
  const [costs, times, confidences] = figures.map((figure) => figuresIn(sheet, figure, layout, onBad));
  return sheet.rows.map((row, at) => {
    const cell = (column: number | undefined): string | undefined =>
      column === undefined ? undefined : row.cells[column] || undefined;
    const task = cell(layout.task)?.normalize() ?? '';
    if (!task)
      onBad({
        line: row.line,
        column: layout.task,
        message: `the task is missing from "${sheet.names[layout.task ?? 0]}". Fill it in on every row, also where cells were merged.`,
      });
    const [usd, durationMs, tags, error] = [costs?.[at], times?.[at], cell(layout.tags), cell(layout.error)];
    const own = named.length > 0 ? scoresFrom(named.map(([name, values]) => [name, values[at]])) : noScores;
    const score = layout.score === undefined ? outcomes[at] : scores[at];
    const broke = error !== undefined && !isBlank(error) && !/^(0|false|no)$/i.test(error);
    const ungraded = outcomes[at] === undefined && score === undefined && own.size === 0;
    const errored =
      meaningOf(cell(layout.outcome ?? layout.score) ?? '') === 'errored' || (broke && ungraded);
    return {
      file,
      task,
      outcome: errored ? 'errored' : verdict(outcomes[at], layout.score !== undefined),
      score,
      scores: own,
      reason:
        cell(layout.reason) ??
        (broke ? error : ungraded && !errored ? undefined : remarkIn(row.cells, layout)),
      input: cell(layout.input),
      answer: cell(layout.answer),
      confidence: confidences?.[at],
      tags: tags === undefined || isBlank(tags) ? undefined : splitTags(tags),
      usage: usd === undefined ? undefined : { ...unknownUsage, usd },
      resources: durationMs === undefined ? undefined : { durationMs },
    };
  });
}

function remarkIn(cells: readonly string[], { remarks, outcome = -1 }: Layout): string | undefined {
  const written = remarks.map((column) => cells[column] ?? '').filter((text) => !isBlank(text));
  if (written.length > 0) return written.join('\n');
  return /^timed?[\s_]?out/i.test(cells[outcome] ?? '') ? 'The source records a timeout.' : undefined;
}

/** Any number but 0 and 1 is left to the threshold, unless another column holds the score. */
function verdict(value: number | undefined, hasScore: boolean): Result['outcome'] {
  if (value === 1) return 'passed';
  return value === 0 || (hasScore && value !== undefined) ? 'failed' : undefined;
}

/** The columns of numbers that no pass rate rests on. */
const figures = ['cost', 'time', 'confidence'] as const;

export type Figure = (typeof figures)[number];

/** Confidences that all lie from 1 to here may be ratings, and are not taken for percentages. */
const HIGHEST_RATING = 10;

const MOST_LINES = 5;

/** Row by row: US dollars, milliseconds, or a chance from 0 to 1. */
function figuresIn(sheet: Sheet, figure: Figure, columns: Columns, onBad: OnBadCell): (number | undefined)[] {
  const column = columns[figure];
  if (column === undefined) return [];
  const name = sheet.names[column] ?? '';
  // A time of "timeout" is no empty cell: it stands for the longest of all.
  for (const { line, cells } of sheet.rows) {
    const meaning = meaningOf(cells[column] ?? '') ?? 'unscored';
    if (
      meaning !== 'unscored' &&
      meaningOf(cells[columns.outcome ?? columns.score ?? -1] ?? '') !== 'errored'
    )
      onBad({
        line,
        column,
        message: `"${cells[column]}" in the column "${name}" is not a number. Correct it.`,
      });
  }
  if (figure !== 'confidence')
    return numbersIn(sheet, column, figure === 'cost' ? dollars : durations(name), onBad);
  const stated = numbersIn(sheet, column, shares, onBad);
  const percentage = stated.find((each = 0) => each > HIGHEST_RATING && each <= 100);
  return sheet.rows.map(({ line, cells }, at) => {
    const value = stated[at];
    if (value === undefined) return undefined;
    const reject = (problem: string): undefined =>
      void onBad({ line, column, message: `"${cells[column]}" in the column "${name}" ${problem}` });
    if (value < 0 || value > (percentage ? 100 : 1))
      return reject('is neither from 0 to 1 nor a percentage. Correct it.');
    if (!percentage) return value;
    const isFraction = cells[column]?.includes('%') ? value > 0 : value > 0 && value < 1;
    return isFraction
      ? reject(`is written unlike the ${percentage} of another row. Write the whole column one way.`)
      : value / 100;
  });
}

/**
 * The figures that some cell leaves in doubt, each with a note. Such a column is left out whole: odd cells are often
 * the extreme ones, so what remained would flatter the agent.
 */
export async function doubtfulFigures(
  sheets: AsyncIterable<Sheet>,
  columns: Columns,
  file: string,
  note: (sentence: string) => void,
): Promise<Figure[]> {
  const doubts = new Map<Figure, BadCell[]>();
  const open = (): Figure[] =>
    figures.filter(
      (each) => columns[each] !== undefined && (doubts.get(each)?.length ?? 0) <= MOST_LINES + 1,
    );
  let unit = 'line';
  for await (const sheet of open().length > 0 ? sheets : []) {
    unit = unitOf(sheet);
    for (const figure of open()) {
      const found = doubts.get(figure) ?? [];
      figuresIn(sheet, figure, columns, (bad) => found.push(bad));
      if (found.length > 0) doubts.set(figure, found);
    }
    if (open().length === 0) break;
  }
  for (const [figure, found] of doubts) {
    const [first, ...others] = found.sort((a, b) => a.line - b.line);
    const lines = others.map(({ line }) => line);
    const more = lines.length > 0 ? ` See also ${places(unit, lines)}.` : '';
    note(`No ${figure} is read, since on ${unit} ${first?.line} of ${file}, ${first?.message}${more}`);
  }
  return [...doubts.keys()];
}

/** The rows whose cost or time is not given, one of which makes that figure unknown for its agent. */
export class Gaps {
  readonly #lines = { cost: [] as number[], time: [] as number[] };
  readonly #given = { cost: false, time: false };

  add({ usage, resources, outcome, score, scores }: Scored, line: number): void {
    this.#count('cost', usage !== undefined, line);
    // Times are of graded trials only, whereas every trial's cost is in the total.
    if (outcome !== 'errored' && ((outcome ?? score) !== undefined || scores.size > 0))
      this.#count('time', resources !== undefined, line);
  }

  #count(figure: 'cost' | 'time', isGiven: boolean, line: number): void {
    if (isGiven) this.#given[figure] = true;
    else if (this.#lines[figure].length <= MOST_LINES) this.#lines[figure].push(line);
  }

  notes(sheet: Sheet, columns: Columns, file: string): string[] {
    return (['cost', 'time'] as const)
      .filter((figure) => this.#given[figure] && this.#lines[figure].length > 0)
      .map(
        (figure) =>
          `In ${file}, "${sheet.names[columns[figure] ?? -1]}" has no number on ${places(unitOf(sheet), this.#lines[figure])}. An agent's ${figure} is unknown until each of its rows has one.`,
      );
  }
}

function unitOf({ delimiter }: Sheet): string {
  return delimiter === undefined ? 'record' : 'line';
}

/** `line 4`, or `lines 4, 9 and 12`. */
function places(unit: string, lines: readonly number[]): string {
  const shown = lines.slice(0, MOST_LINES).map(String);
  return `${unit}${lines.length > 1 ? 's' : ''} ${listed(lines.length > MOST_LINES ? [...shown, 'more'] : shown)}`;
}
