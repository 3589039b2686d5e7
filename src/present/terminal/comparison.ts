import { count } from '../../core/text.ts';
import type { Comparison } from '../data/comparison.ts';
import type { Difference, FindingsPart, Pair } from '../document/comparison.ts';
import { comparisonDocument, directionMarks, noChangeText } from '../document/comparison.ts';
import { someK } from '../document/grid.ts';
import { bold, dim, dotted, heading, indented, listOf, paragraph, spans, styled } from '../document/model.ts';
import { drawBlock, drawInline } from './draw.ts';
import type { Pen, Style } from './layout.ts';
import { inChunks, oneLine, page, penFor, table } from './layout.ts';

const MOST_K = 4;
const MOST_TASKS = 6;
const LABEL_WIDTH = 18;
const NARROWEST_LABEL = 10;
const CHANGE_WIDTH = '−0.000 −0.000 to −0.000 ▼  '.length;
const RANK_WIDTH = '  1  ·  0.000 0.000–0.000  '.length;

const colours = { better: 'green', worse: 'red', 'no figures': 'yellow', 'no clear change': 'bold' } as const;

const noFrontier =
  "It needs every agent's cost or tokens, and a graded trial of every task. A run records them through a model service, and imported results must hold their own.";

/** A comparison for a terminal: who did better, by how much and on which tasks, then the rankings and costs. */
export function renderComparison(comparison: Comparison, style: Style): string {
  const pen = penFor(style);
  const { main, holdout, caveats, key } = comparisonDocument(comparison);
  return page([
    ...findings(main, pen),
    ...(holdout
      ? [drawBlock(heading(styled('cyan', 'Holdout'), holdout.note), pen), ...findings(holdout, pen)]
      : []),
    drawBlock(listOf(caveats), pen),
    drawBlock(paragraph(dim(key)), pen),
  ]);
}

function findings(part: FindingsPart, pen: Pen): string[][] {
  return [
    ...part.pairs.flatMap((pair) => [verdict(pair, pen), ...byCell(pair, pen), changedTasks(pair, pen)]),
    rankings(part, pen),
    frontier(part, pen),
  ];
}

function verdict(pair: Pair, pen: Pen): string[] {
  const { cells, mean, volume } = pair;
  const facts = [
    spans`${bold(pair.of)} against ${bold(pair.against)}`,
    pair.tasks,
    cells.length > 1 ? count(cells.length, 'cell') : [],
  ].flat();
  const inCells = cells.flatMap(({ differences }) => differences);
  const rows = [
    ...(cells.length > 1 ? [mean] : someK(inCells, MOST_K)),
    ...(inCells.length > 1 && volume?.change ? [volume] : []),
  ];
  return [
    ...drawBlock(heading(styled(colours[pair.verdict], pair.verdict.toUpperCase()), dotted(facts)), pen),
    ...table(rows.map((row) => [`  ${pen.bold(row.label)}`, beforeAndAfter(row, pen), changeText(row, pen)])),
  ];
}

/** A row for each cell and a column for each k. The figures of a single cell are under the verdict. */
function byCell({ cells }: Pair, pen: Pen): string[][] {
  if (cells.length === 1) return [];
  const labels = someK(cells[0]?.differences ?? [], MOST_K).map(({ label }) => label);
  return inChunks(labels, Math.max(1, Math.floor((pen.width - LABEL_WIDTH) / CHANGE_WIDTH))).map((columns) =>
    table([
      ['', ...columns.map(pen.bold)],
      ...cells.map(({ name, differences }) => [
        `  ${name}`,
        ...differences.filter(({ label }) => columns.includes(label)).map((each) => changeText(each, pen)),
      ]),
    ]),
  );
}

function changedTasks({ changedTasks: tasks }: Pair, pen: Pen): string[] {
  const fell = tasks.filter((task) => task.fell).length;
  const clear = tasks.filter((task) => task.clear).length;
  const summary = `${fell} fell and ${tasks.length - fell} rose, ${clear || 'none'} by more than chance explains.`;
  const rows = tasks
    .slice(0, MOST_TASKS)
    .map((task) => [
      `  ${oneLine(task.label, Math.max(12, pen.width - 50))}`,
      beforeAndAfter(task, pen),
      task.tooFewTrials
        ? `${task.change?.value} ${pen.dim('too few trials to tell')}`
        : changeText(task, pen),
    ]);
  const hidden = tasks.length - rows.length;
  return [
    ...drawBlock(heading('Tasks that changed', dim(tasks.length > 0 ? summary : 'none')), pen),
    ...table(rows),
    ...(hidden > 0 ? [pen.dim(`  … and ${hidden} more: see --format json`)] : []),
  ];
}

function beforeAndAfter({ before, after }: Difference, pen: Pen): string {
  return before === null || after === null ? '' : `${before} ${pen.dim('→')} ${after}`;
}

function changeText({ change, direction }: Difference, pen: Pen): string {
  if (!change) return pen.dim(noChangeText);
  const [amount, interval] = [change.value.padStart(6), pen.dim(change.interval)];
  if (!direction) return `${amount} ${interval}`;
  const colour = pen[colours[direction]];
  return `${pen.bold(colour(amount))} ${interval} ${colour(directionMarks[direction])}`;
}

/** Side by side where there is room, and otherwise one above the other. */
function rankings({ rankings: all, rankingNote }: FindingsPart, pen: Pen): string[] {
  const beside = all.length > 1 && pen.width >= 2 * (RANK_WIDTH + NARROWEST_LABEL);
  const room = Math.max(NARROWEST_LABEL, Math.floor(pen.width / (beside ? 2 : 1)) - RANK_WIDTH);
  const [left, right = []] = all.map(({ title, rows }) => [
    pen.bold(title),
    ...table(
      rows.map(({ rank, label, rate }) => [
        `  ${pen.dim(rank)}`,
        oneLine(label, room),
        drawInline(rate, pen),
      ]),
    ),
  ]);
  if (!left) return [];
  return [
    ...(beside ? table(left.map((line, i) => [`${line}  `, right[i] ?? ''])) : [...left, ...right]),
    ...(rankingNote ? drawBlock(indented(rankingNote), pen) : []),
  ];
}

function frontier({ frontier: found }: FindingsPart, pen: Pen): string[] {
  const title = drawBlock(heading('Cost frontier', dim(found?.key ?? noFrontier)), pen);
  if (!found) return title;
  const rows = found.points.map(({ label, tries, onFrontier, cost, success }) => {
    const name = oneLine(label, Math.max(NARROWEST_LABEL, pen.width - 55));
    const cells = [
      `  ${onFrontier ? pen.green('●') : '○'} ${name}${tries > 1 ? `, up to ${tries} tries` : ''}`,
      cost,
      drawInline(success, pen),
    ];
    return onFrontier ? cells : cells.map(pen.dim);
  });
  const heads = ['', found.unit === 'usd' ? 'cost a task' : 'tokens a task', 'success'].map(pen.bold);
  return [...title, ...table([heads, ...rows])];
}
