import { unknownUsage } from '../../../core/usage.ts';
import { splitTags } from '../../../files/names.ts';
import type { Result } from '../importer.ts';
import { type Scored, type Scores, scoresFrom } from '../scorers.ts';
import type { OnBadCell } from './bad-cells.ts';
import { figures, figuresIn } from './figures.ts';
import type { Layout } from './layout.ts';
import { gradesIn } from './numbers.ts';
import { isBlank, meaningOf } from './outcomes.ts';
import type { Sheet } from './sheet.ts';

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
