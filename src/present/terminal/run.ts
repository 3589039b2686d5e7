import { count } from '../../core/text.ts';
import type { ProbeReport } from '../data/probe.ts';
import type { Report } from '../data/report.ts';
import { dim, dotted, heading, type Inline, indented, listOf, type Section } from '../document/model.ts';
import { statusWord } from '../document/phrases.ts';
import { probeDocument } from '../document/probe.ts';
import { type RunDocument, runDocument } from '../document/run.ts';
import type { SummaryRow } from '../document/summary.ts';
import { drawBlock, drawInline, drawSection } from './draw.ts';
import { drawGrids } from './grid.ts';
import { fillLines, inChunks, oneLine, type Pen, page, penFor, type Style, table, widest } from './layout.ts';

type Agent = RunDocument['agents'][number];

const MOST_RULES = 6;
const NARROWEST_COLUMN = 29;

/**
 * A report for a terminal: the verdict, the worst finding, the grid, then the main figures, or with `full` all of
 * them. Ends with a line break.
 */
export function renderReport(
  report: Report,
  style: Style,
  { full = false }: { full?: boolean } = {},
): string {
  const pen = penFor(style);
  const document = runDocument(report, { full });
  const { status, name, facts, notMeasured, agents } = document;
  const verdict = [
    heading(statusWord(status), dotted([name, ...facts])),
    ...rules(document),
    ...document.advice,
  ];
  const hasGrid = agents.length > 0 && !document.allUnscored;
  return page([
    drawSection(verdict, pen),
    drawSection(document.worst, pen),
    drawSection(document.causes, pen),
    drawSection(document.errors, { ...pen, nameWidth: pen.width - 16 }),
    drawSection(document.unscored, pen),
    drawBlock(listOf(document.caveats), pen),
    ...(hasGrid ? drawGrids(document, pen) : []),
    ...summaries(agents, pen),
    hasGrid && notMeasured.length > 0
      ? drawSection([heading('Not measured'), ...notMeasured.map((gap) => indented(dim(gap)))], pen)
      : [],
  ]);
}

/** Where there are many rules, those that passed are only counted. */
function rules({ rules: all }: RunDocument): Section {
  const open = all.filter(({ mark }) => mark === 'fail' || mark === 'inconclusive');
  const passed = all.filter(({ mark }) => mark === 'pass');
  const hidden = open.length - MOST_RULES;
  const isShort = open.length + passed.length <= MOST_RULES || passed.length < 2;
  return [
    listOf(open.slice(0, MOST_RULES)),
    ...(hidden > 0 ? [indented(dim(`… and ${hidden} more that did not pass`))] : []),
    listOf(isShort ? passed : [{ mark: 'pass', text: `${count(passed.length, 'rule')} passed` }]),
    listOf(all.filter(({ mark }) => mark === 'unjudged')),
  ];
}

/** The agents side by side, as many to a table as fit. */
function summaries(agents: readonly Agent[], pen: Pen): string[][] {
  const labels = agents[0]?.summary.map(({ label }) => label) ?? [];
  const room = pen.width - widest(labels);
  return inChunks(agents, Math.max(1, Math.floor(room / (NARROWEST_COLUMN + 2)))).map((group) => {
    const width = Math.floor(room / group.length) - 2;
    const names = ['', ...group.map(({ name }) => pen.bold(oneLine(name, width)))];
    const columns = group.map(({ summary }) => summary.map((row) => rowLines(row, { ...pen, width })));
    const body = labels.flatMap((label, row) => {
      const cells = columns.map((column) => column[row] ?? []);
      return Array.from({ length: Math.max(...cells.map(({ length }) => length)) }, (_, line) => [
        line === 0 ? pen.bold(label) : '',
        ...cells.map((lines) => lines[line] ?? (line === 0 ? pen.dim('–') : '')),
      ]);
    });
    return table([...(agents.length > 1 ? [names] : []), ...body]);
  });
}

function rowLines({ items, stacked, shorter }: SummaryRow, pen: Pen): string[] {
  const fill = (texts: readonly Inline[]): string[] =>
    fillLines(
      texts.map((text) => drawInline(text, pen)),
      pen.width,
      pen.dim(' · '),
    );
  if (stacked) return items.flatMap((item) => fill([item]));
  if (!shorter) return fill(items);
  const choices = [items, ...shorter.wordings].map(fill);
  const height = fill(shorter.toFit).length;
  return choices.find(({ length }) => length <= height) ?? choices.at(-1) ?? [];
}

/** A probe for a terminal. Ends with a line break. */
export function renderProbe(
  report: ProbeReport,
  style: Style,
  { full = false }: { full?: boolean } = {},
): string {
  const pen = penFor(style);
  return page(probeDocument(report, { full }).map((section) => drawSection(section, pen)));
}
