import type { Point } from '../../analysis/history/subjects.ts';
import { dollars } from '../../core/text.ts';
import type { History, HistoryRun } from '../data/history.ts';
import {
  commitText,
  historyFacts,
  historyKey,
  intervalText,
  labelOf,
  startText,
  tallyText,
  trendText,
  valueText,
} from '../document/history.ts';
import { historyFindings } from '../document/history-findings.ts';
import { dotted, type Inline, listOf, named } from '../document/model.ts';
import { caveatItems, passedText } from '../document/phrases.ts';
import { type Columns, csvTable } from './csv.ts';
import { asComment, blockSource, chunk, folded, text } from './markdown-syntax.ts';

const verdictEmoji = { worse: '❌', 'no clear decline': '➖', 'too few runs': '❔' };
const LONGEST_NAME = 80;
const MOST_TASK_RUNS = 10;

/** A history in GitHub's Markdown. It fits in one comment. */
export function renderHistoryMarkdown(history: History): string {
  const { verdict, name, runs, figures, tasks } = history;
  const table = (head: Inline[], rows: Inline[][]): string => blockSource({ kind: 'table', head, rows });
  const figureRows = figures.map((each) => {
    const estimate = (point: Point | null | undefined): Inline => {
      if (!point) return '–';
      const [value, interval] = [valueText(each, point.value), intervalText(each, point)];
      return interval ? { kind: 'estimate', value, interval } : value;
    };
    const ends = [each.points.find(Boolean), each.points.at(-1)].map(estimate);
    return [labelOf(history, each), ...ends, trendText(each)];
  });
  const taskRows = tasks.map((task) => [
    labelOf(history, task),
    ...task.runs
      .slice(-MOST_TASK_RUNS)
      .map((run) => (run ? `${tallyText(run)}${run.edited ? ' edited' : ''}` : '–')),
  ]);
  const runRows = runs.map((run, at) => [
    `${at + 1}`,
    startText(run),
    `${commitText(run.commit)} ${run.commit?.subject ?? ''}`,
    passedText(run.trials),
    run.usd === null ? '–' : dollars(run.usd),
    run.changes.join('; '),
  ]);
  const numbers = runs.map((_, at) => `Run ${at + 1}`).slice(-MOST_TASK_RUNS);
  return asComment([
    chunk(
      0,
      `## ${verdictEmoji[verdict]} ${verdict.toUpperCase()} · history of ${text(named(name, LONGEST_NAME))}`,
      text(dotted(historyFacts(history))),
    ),
    chunk(1, blockSource(listOf(historyFindings(history)))),
    chunk(1, blockSource(listOf(caveatItems(history)))),
    chunk(2, table(['Figure', 'First', 'Latest', 'Trend'], figureRows)),
    chunk(3, folded('Tasks', table(['Trials that passed', ...numbers], taskRows))),
    chunk(
      3,
      folded('Runs', table(['Run', 'Began (UTC)', 'Commit', 'Trials', 'Cost', 'Changes'], runRows.reverse())),
    ),
    chunk(0, historyKey),
  ]);
}

interface Row extends Partial<Pick<Point, 'low' | 'high'>>, Pick<Point, 'value' | 'trials'> {
  run: HistoryRun;
  agent: string;
  kind: 'figure' | 'task';
  name: string;
}

const columns: Columns<Row> = {
  run: ({ run }) => run.id,
  createdAt: ({ run }) => run.createdAt,
  commit: ({ run }) => run.commit?.sha,
  branch: ({ run }) => run.commit?.branch,
  agent: ({ agent }) => agent,
  kind: ({ kind }) => kind,
  name: ({ name }) => name,
  value: ({ value }) => value,
  low: ({ low }) => low,
  high: ({ high }) => high,
  trials: ({ trials }) => trials,
};

/** CSV with a row for each run and figure, and one for each run and task, whose value is its pass rate. */
export function renderHistoryCsv({ runs, figures, tasks }: History): string {
  const rows = runs.flatMap((run, at): Row[] => [
    ...figures.flatMap(({ agent, name, points: { [at]: point } }): Row[] =>
      point ? [{ run, agent, kind: 'figure', name, ...point }] : [],
    ),
    ...tasks.flatMap(({ agent, task: name, runs: { [at]: own } }): Row[] =>
      own ? [{ run, agent, kind: 'task', name, value: own.passed / own.graded, trials: own.graded }] : [],
    ),
  ]);
  return csvTable(columns, rows);
}
