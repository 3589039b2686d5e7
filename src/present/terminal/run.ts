import { count } from '../../core/text.ts';
import { reportCommand } from '../data/commands.ts';
import type { ProbeReport } from '../data/probe.ts';
import type { Report } from '../data/report.ts';
import type { Inline, ListItem, Section } from '../document/model.ts';
import { bold, dim, dotted, heading, indented, listOf, spans, styled } from '../document/model.ts';
import { statusWord } from '../document/phrases.ts';
import { probeDocument } from '../document/probe.ts';
import { type RunDocument, runDocument } from '../document/run.ts';
import type { SummaryRow } from '../document/summary/rows.ts';
import { drawBlock, drawInline, drawSection } from './draw.ts';
import { drawGrids } from './grid.ts';
import { fillLines, inChunks, oneLine, type Pen, page, penFor, type Style, table, widest } from './layout.ts';

type Agent = RunDocument['agents'][number];

const MOST_RULES = 6;
const NARROWEST_COLUMN = 29;

interface Options {
  /** Whether to give every figure. */
  full?: boolean;
  /** What `report` needs beside the run's location to read it in the same way. */
  flags?: readonly string[];
}

/**
 * A report for a terminal: the verdict, the findings, the grid and the next command. With `full` it has every figure.
 * Rules that did not pass, warnings and notes are never left out. Ends with a line break.
 */
export function renderReport(
  report: Report,
  style: Style,
  { full = false, flags = [] }: Options = {},
): string {
  const pen = penFor(style);
  const document = runDocument(report, { full });
  const { status, name, facts, notMeasured, agents } = document;
  const verdict = [
    heading(statusWord(status), dotted([name, ...facts])),
    ...rules(document, full),
    ...document.advice,
  ];
  const hasGrid = agents.length > 0 && !document.allUnscored;
  const shown = agents.map((agent) => ({
    ...agent,
    summary: agent.summary.filter(({ headline }) => full || headline),
  }));
  return page([
    drawSection(verdict, pen),
    drawSection(document.worst, pen),
    drawSection(document.causes, pen),
    drawSection(document.probe, pen),
    drawSection(document.errors, { ...pen, nameWidth: pen.width - 16 }),
    drawSection(document.unscored, pen),
    drawBlock(listOf(document.caveats), pen),
    ...(hasGrid ? drawGrids(document, pen, full) : []),
    ...summaries(shown, pen),
    drawSection(document.bill, pen),
    full && hasGrid && notMeasured.length > 0
      ? drawSection([heading('Not measured'), ...notMeasured.map((gap) => indented(dim(gap)))], pen)
      : [],
    full ? [] : [nextLine(report.run.location, flags, pen)],
  ]);
}

/** Where there are many rules, the short report only counts those that passed. */
function rules({ rules: all }: RunDocument, full: boolean): Section {
  const marked = (...marks: ListItem['mark'][]): ListItem[] => all.filter(({ mark }) => marks.includes(mark));
  const [open, passed] = [marked('fail', 'inconclusive'), marked('pass')];
  const listsAll = full || open.length + passed.length <= MOST_RULES || passed.length < 2;
  return [
    listOf(open),
    listOf(listsAll ? passed : [{ mark: 'pass', text: `${count(passed.length, 'rule')} passed` }]),
    listOf(marked('unjudged')),
  ];
}

/** It is never wrapped, so that the command can be copied. */
function nextLine(location: string, flags: readonly string[], pen: Pen): string {
  const command = styled('cyan', reportCommand(location, [...flags, '--full']));
  return drawInline(spans`${bold('Every figure')}  ${command}`, pen);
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
    return table([...(agents.length > 1 && body.length > 0 ? [names] : []), ...body]);
  });
}

function rowLines({ items, stacked }: SummaryRow, pen: Pen): string[] {
  const fill = (texts: readonly Inline[]): string[] =>
    fillLines(
      texts.map((text) => drawInline(text, pen)),
      pen.width,
      pen.dim(' · '),
    );
  return stacked ? items.flatMap((item) => fill([item])) : fill(items);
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
