import type { Interval } from '../../analysis/measure/interval.ts';
import { boundsText, rateText } from '../../analysis/measure/interval.ts';
import type { Grid, GridCell } from '../document/grid.ts';
import { conditionMeanings, someK } from '../document/grid.ts';
import type { Inline } from '../document/model.ts';
import { bold, dim, heading, plainText, rateOf, spans, styled } from '../document/model.ts';
import type { RunDocument } from '../document/run.ts';
import { drawBlock, drawInline } from './draw.ts';
import type { Pen } from './layout.ts';
import { fillLines, inChunks, oneLine, table, widest } from './layout.ts';

const MOST_K = 8;
const MOST_SHORT_LINES = 12;
const LABEL_WIDTH = 20;
const CELL_WIDTH = '0.000 0.000–0.000*  '.length;
const ABSENT = '*';

/** `tight` is the short report where its tables would be long. */
type Detail = 'full' | 'short' | 'tight';

/**
 * A key, then the tables of each agent. Where those are long, the short report gives only the first and last k, and one
 * line to an agent that never failed.
 */
export function drawGrids(document: RunDocument, pen: Pen, full: boolean): string[][] {
  const withEvery = agentTables(document, someK(document.ks, MOST_K), pen, full ? 'full' : 'short');
  const hasSurface = document.agents.some(({ grid }) => grid.plain.length > 1);
  const isLong = !full && hasSurface && withEvery.flat().length > MOST_SHORT_LINES;
  const [first = [], ...rest] = isLong
    ? agentTables(document, someK(document.ks, 2), pen, 'tight')
    : withEvery;
  const title = drawBlock(heading('Reliability', dim(key(document))), pen);
  if (full) return [title, first, ...rest];
  const blocks = [[...title, ...first]];
  for (const block of rest) {
    if (block.length === 1) blocks.at(-1)?.push(...block);
    else blocks.push(block);
  }
  return blocks;
}

function agentTables({ agents }: RunDocument, ks: readonly number[], pen: Pen, detail: Detail): string[][] {
  const several = agents.length > 1;
  return agents.flatMap(({ name, grid }) => {
    const fits = widest([name]) <= LABEL_WIDTH;
    const title = several ? pen.bold(oneLine(name, pen.width)) : '';
    const folded = several && fits && detail === 'tight' ? flawlessLines(grid, ks, title, pen) : undefined;
    if (folded) return [folded];
    const own = tablesOf(grid, ks, fits ? title : '', pen);
    if (several && !fits) own[0]?.unshift(title);
    const nameWidth = widest(grid.cells.map(({ condition }) => condition));
    const conditions = grid.conditions.flatMap((cell) =>
      conditionLines(detail === 'full' ? cell : { ...cell, findings: [] }, ks, nameWidth, pen),
    );
    return [...own.slice(0, -1), [...(own.at(-1) ?? []), ...conditions]];
  });
}

/** For an agent that passed every trial of the grid, and has the same figures under each condition. */
function flawlessLines(grid: Grid, ks: readonly number[], title: string, pen: Pen): string[] | undefined {
  const [first, second] = grid.plain;
  if (!first || !second || !grid.allPassed) return undefined;
  const figures = estimates(first, ks, pen);
  if (grid.conditions.some((cell) => estimates(cell, ks, pen).join() !== figures.join())) return undefined;
  return fillLines([title, ...figures, `in all ${grid.cells.length} cells`], pen.width, '  ');
}

/** It explains only the signs that these grids use. */
function key({ agents, ks }: RunDocument): string {
  const cells = agents.flatMap(({ grid }) => grid.cells);
  return [
    'pass^k: the chance that k tries at a task all pass, with its 95% interval.',
    agents.every(({ grid }) => grid.plain.length === 1)
      ? 'pass@k: that at least one does. Task SE: the error for other tasks like these.'
      : [],
    cells.some(({ epsilon }) => epsilon > 0) ? 'ε: how much rewording.' : [],
    cells.some(({ lambda }) => lambda > 0) ? 'λ: the share of calls faulted.' : [],
    [...new Set(cells.map((cell) => cell.condition))].flatMap((name) =>
      conditionMeanings[name] ? `${name}: ${conditionMeanings[name]}.` : [],
    ),
    cells.some(({ stressAbsent }) => stressAbsent) ? `${ABSENT} The stress never arrived.` : [],
    ks.length > MOST_K ? 'The JSON has every k.' : [],
  ]
    .flat()
    .join(' ');
}

function tablesOf(grid: Grid, ks: readonly number[], title: string, pen: Pen): string[][] {
  const [first, second] = grid.plain;
  if (!first) return [];
  if (!second) return [oneCell(first, ks, title, pen)];
  if (!grid.allPassed) return everyCell(grid, ks, title, pen);
  const reach = `ε ${grid.rows.at(-1)?.epsilon}, λ ${grid.lambdas.at(-1)}`;
  const rows = ks.map((k) => [`  ${pen.bold(`pass^${k}`)}`, estimate(first.passHat[k], first, pen)]);
  return [table([[title, `in all ${grid.plain.length} cells, up to ${reach}`], ...rows])];
}

function oneCell(cell: GridCell, ks: readonly number[], title: string, pen: Pen): string[] {
  const where = [
    cell.epsilon > 0 ? `ε ${cell.epsilon}` : [],
    cell.lambda > 0 ? `λ ${cell.lambda}` : [],
  ].flat();
  const rows = ks.map((k) => {
    const taskSe = cell.passHat[k]?.taskSe ?? null;
    return [
      `  k = ${k}`,
      estimate(cell.passHat[k], cell, pen),
      estimate(cell.passAt[k], cell, pen),
      pen.dim(taskSe === null ? '–' : rateText(taskSe)),
    ];
  });
  return table([[[title, ...where].join(' '), ...['pass^k', 'pass@k', 'task SE'].map(pen.bold)], ...rows]);
}

/** A column for each λ, in as many tables as that takes. */
function everyCell(grid: Grid, ks: readonly number[], title: string, pen: Pen): string[][] {
  const across = Math.max(1, Math.floor((pen.width - LABEL_WIDTH) / CELL_WIDTH));
  return inChunks(grid.lambdas, across).map((lambdas, chunk) => {
    const rows = ks.flatMap((k) => {
      const levels = grid.rows.map(({ epsilon, cells }) => ({
        epsilon,
        entries: cells
          .slice(chunk * across, (chunk + 1) * across)
          .map((cell) => (cell ? entry(cell.passHat[k], cell) : dim('not run'))),
      }));
      return mergedLevels(levels).map(({ span, entries }, i) => [
        `  ${pen.bold((i === 0 ? `pass^${k}` : '').padEnd(`pass^${ks.at(-1)}`.length))}  ε ${span}`,
        ...entries.map((text) => drawInline(text, pen)),
      ]);
    });
    return table([[title, ...lambdas.map((lambda) => `λ ${lambda}`.padEnd(CELL_WIDTH - 2))], ...rows]);
  });
}

/** Neighbouring levels of ε that read the same become one row. */
function mergedLevels(
  rows: readonly { epsilon: number; entries: Inline[] }[],
): { span: string; entries: Inline[] }[] {
  const texts = rows.map(({ entries }) => entries.map(plainText).join());
  const starts = rows.flatMap((row, i) => (texts[i] === texts[i - 1] ? [] : { ...row, i }));
  return starts.map(({ epsilon, entries }, n) => {
    const last = rows[(starts[n + 1]?.i ?? rows.length) - 1]?.epsilon;
    return { span: last === epsilon ? `${epsilon}` : `${epsilon}–${last}`, entries };
  });
}

function conditionLines(cell: GridCell, ks: readonly number[], nameWidth: number, pen: Pen): string[] {
  const lead = `  ${pen.bold(cell.condition.padEnd(nameWidth))}  `;
  const indent = ' '.repeat(widest([lead]));
  const width = pen.width - indent.length;
  const findings = cell.findings.map((text) => drawInline(text, pen));
  return [
    ...fillLines(estimates(cell, ks, pen), width, '  '),
    ...fillLines(findings, width, pen.dim(' · ')),
  ].map((line, i) => `${i === 0 ? lead : indent}${line}`);
}

function estimates(cell: GridCell, ks: readonly number[], pen: Pen): string[] {
  return ks.map((k) => `pass^${k} ${estimate(cell.passHat[k], cell, pen)}`);
}

function estimate(rate: Interval | null | undefined, cell: GridCell, pen: Pen): string {
  return drawInline(entry(rate, cell), pen);
}

function entry(rate: Interval | null | undefined, cell: GridCell): Inline {
  if (!rate) return dim(cell.noEstimate);
  // A colour would suggest that the agent was tested under this stress.
  if (cell.stressAbsent) return spans`${rateOf(rate)}${styled('yellow', ABSENT)}`;
  const tone = rate.value >= 0.9 ? 'green' : rate.value >= 0.6 ? 'yellow' : 'red';
  return { kind: 'estimate', value: bold(styled(tone, rateText(rate.value))), interval: boundsText(rate) };
}
