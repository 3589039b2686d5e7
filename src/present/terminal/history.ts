import type { FigureHistory } from '../../analysis/history/figures.ts';
import type { TaskHistory } from '../../analysis/history/tasks.ts';
import { capped, dollars, figure } from '../../core/text.ts';
import { type History, isWorse } from '../data/history.ts';
import {
  commitText,
  historyFacts,
  historyKey,
  labelOf,
  startText,
  tallyText,
  trendText,
  valueText,
} from '../document/history.ts';
import { historyFindings } from '../document/history-findings.ts';
import { dim, dotted, heading, indented, listOf, paragraph, styled } from '../document/model.ts';
import { passedText } from '../document/phrases.ts';
import { caveatLines, drawBlock, drawSection } from './draw.ts';
import { oneLine, type Pen, page, penFor, type Style, table, widest } from './layout.ts';

const MOST = { findings: 6, figures: 12, tasks: 6, runs: 8 };
const BARS = '▁▂▃▄▅▆▇█';
const NARROWEST_LABEL = 20;

const tones = { worse: 'red', 'no clear decline': 'bold', 'too few runs': 'yellow' } as const;

/** A history for a terminal: what got worse and when, each figure and task, then the runs. Ends with a line break. */
export function renderHistory(history: History, style: Style, { full = false } = {}): string {
  const pen = penFor(style);
  const most = (part: keyof typeof MOST): number => (full ? Number.POSITIVE_INFINITY : MOST[part]);
  const more = (hidden: number): string => `… and ${figure(hidden)} more: see --full`;
  const rows = (lines: string[], part: keyof typeof MOST): string[] =>
    capped(lines, most(part), (hidden) => pen.dim(`  ${more(hidden)}`));
  const { verdict, name, figures, tasks, runs } = history;
  const findings = historyFindings(history);
  const hidden = findings.length - most('findings');
  const worstFirst = figures.toSorted((a, b) => Number(isWorse(b)) - Number(isWorse(a)));
  const title = (text: string, note: string): string[] => drawBlock(heading(text, dim(note)), pen);
  return page([
    drawSection(
      [
        heading(styled(tones[verdict], verdict.toUpperCase()), dotted([name, ...historyFacts(history)])),
        listOf(findings.slice(0, most('findings'))),
        ...(hidden > 0 ? [indented(dim(more(hidden)))] : []),
      ],
      pen,
    ),
    caveatLines(history, pen),
    [
      ...title('Figures', 'from the oldest run to the latest'),
      ...rows(
        labelled(history, worstFirst, (each) => figureCells(each, pen), pen),
        'figures',
      ),
    ],
    [
      ...title('Tasks', 'trials that passed, in all cells'),
      ...rows(
        labelled(history, tasks, (each) => taskCells(each, pen), pen),
        'tasks',
      ),
    ],
    [...title('Runs', 'the latest first, in UTC'), ...rows(runLines(runs, pen).reverse(), 'runs')],
    drawBlock(paragraph(dim(historyKey)), pen),
  ]);
}

/** A table whose first column takes the room that the others leave. Where that is too little to tell the rows apart, it gets its own line. */
function labelled<Row extends FigureHistory | TaskHistory>(
  history: History,
  rows: readonly Row[],
  cells: (row: Row) => string[],
  pen: Pen,
): string[] {
  const rest = table(rows.map(cells));
  const room = pen.width - widest(rest) - 4;
  const label = (row: Row, width: number): string => `  ${oneLine(labelOf(history, row), width)}`;
  return room < NARROWEST_LABEL || new Set(rows.map((row) => label(row, room))).size < rows.length
    ? rows.map((row, i) => `${label(row, pen.width - 2)}\n    ${rest[i]}`)
    : table(rows.map((row, i) => [label(row, room), rest[i] ?? '']));
}

function figureCells(each: FigureHistory, pen: Pen): string[] {
  const values = each.points.map((point) => point?.value ?? null);
  const top = each.unit === 'share' ? 1 : Math.max(...values.map((value) => value ?? 0));
  const trend = trendText(each);
  return [
    bars(values, top, pen),
    ends(
      values.map((value) => (value === null ? null : valueText(each, value))),
      pen,
    ),
    isWorse(each) ? pen.red(trend) : pen.dim(trend),
  ];
}

function taskCells({ runs, onset }: TaskHistory, pen: Pen): string[] {
  const edit = runs.findLastIndex((run) => run?.edited);
  const since =
    onset && pen[onset.evidence === 'clear' ? 'red' : 'yellow'](`fails since run ${onset.after.run + 1}`);
  return [
    bars(
      runs.map((run) => run && run.passed / run.graded),
      1,
      pen,
    ),
    ends(
      runs.map((run) => run && tallyText(run)),
      pen,
    ),
    since ?? (edit < 0 ? '' : pen.dim(`edited in run ${edit + 1}`)),
  ];
}

/** One bar for each of the latest runs that fit. Only the top value gets a full one. */
function bars(values: readonly (number | null)[], top: number, pen: Pen): string {
  const bar = (value: number): string => BARS.charAt(Math.floor((value / (top || 1)) * (BARS.length - 1)));
  return values
    .slice(-Math.floor(pen.width / 3))
    .map((value) => (value === null ? pen.dim('·') : bar(value)))
    .join('');
}

function ends(texts: readonly (string | null)[], pen: Pen): string {
  return `${texts.find((text) => text !== null) ?? '–'} ${pen.dim('→')} ${texts.at(-1) ?? '–'}`;
}

function runLines(runs: History['runs'], pen: Pen): string[] {
  const isPriced = runs.some(({ usd }) => usd !== null);
  const facts = table(
    runs.map((run, at) => [
      `  ${at + 1}`,
      pen.dim(startText(run)),
      oneLine(commitText(run.commit), 8),
      passedText(run.trials),
      ...(isPriced ? [run.usd === null ? '–' : dollars(run.usd)] : []),
    ]),
  );
  const room = pen.width - widest(facts) - 2;
  const subjects = runs.map(({ commit }) => (room < 10 ? '' : oneLine(commit?.subject ?? '', room)));
  return table(facts.map((line, at) => [line, subjects[at] ?? ''])).map((line, at) => {
    const changes = runs[at]?.changes.join('; ');
    return changes ? `${line}\n      ${pen.yellow(oneLine(changes, pen.width - 6))}` : line;
  });
}
