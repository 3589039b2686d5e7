import picocolors from 'picocolors';
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { clipped, count, escapeControls } from '../../core/text.ts';
import type { Outcome } from '../../core/trial.ts';

export interface Style {
  colour: boolean;
  /** The terminal's columns. */
  width: number;
}

type Colours = ReturnType<typeof picocolors.createColors>;

/** The colour functions and the width that a style allows. */
export interface Pen extends Colours {
  width: number;
}

/** In columns. Tables do not fit in fewer, and longer lines are hard to read. */
const [LEAST_WIDTH, MOST_WIDTH] = [40, 120];

export function penFor({ colour, width }: Style): Pen {
  return { ...picocolors.createColors(colour), width: Math.min(Math.max(width, LEAST_WIDTH), MOST_WIDTH) };
}

export type Colour = 'green' | 'red' | 'yellow';

export const outcomeColours: Record<Outcome | 'unknown', Colour> = {
  passed: 'green',
  failed: 'red',
  errored: 'yellow',
  unknown: 'yellow',
};

export const outcomeMarks: Record<Outcome | 'unknown', string> = {
  passed: '✓',
  failed: '✗',
  errored: '!',
  unknown: '?',
};

// A user's text must go through `escapeControls`, `oneLine` or `quoted` before it is coloured or laid out. `draw.ts` does this
// for a document.

const GUTTER = 2;

/** The text on one line of at most `width` columns. */
export function oneLine(text: string, width: number): string {
  const flat = escapeControls(text.replace(/\s+/g, ' ').trim());
  let length = Math.max(width, 2);
  while (length > 2 && stringWidth(clipped(flat, length)) > width) length--;
  return clipped(flat, length);
}

/** Several lines of a user's text behind a bar, so that none can be mistaken for a line of the report. */
export function quoted(text: string, pen: Pen, most = Number.POSITIVE_INFINITY): string[] {
  const width = pen.width - 4;
  const lines = text.trimEnd().split(/\r?\n/);
  const rows = lines
    .slice(0, most)
    .map((line) => escapeControls(clipped(line, most * width).replaceAll('\t', '  ')))
    .flatMap((line) => wrapped(line, width));
  const shown = rows.slice(0, most).map((row) => `  ${pen.dim('│')} ${row}`.trimEnd());
  const cut = rows.length > most || lines.length > most;
  return cut
    ? [...shown, pen.dim(`  … ${count(text.length, 'character')} in all: see --format json`)]
    : shown;
}

/** The text wrapped after `lead`, with later lines indented to match. */
export function hanging(lead: string, text: string, pen: Pen): string[] {
  const indent = stringWidth(lead);
  return wrapAnsi(text, pen.width - indent, { hard: true })
    .split('\n')
    .map((line, i) => `${i === 0 ? lead : ' '.repeat(indent)}${line}`);
}

export function widest(texts: readonly string[]): number {
  return texts.reduce((most, text) => Math.max(most, stringWidth(text)), 0);
}

/** Rows of cells, in columns as wide as their contents. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const widths = (rows[0] ?? []).map((_, column) => widest(rows.map((row) => row[column] ?? '')));
  return rows.map((row) =>
    row
      .map((cell, column) => cell + ' '.repeat((widths[column] ?? 0) - stringWidth(cell) + GUTTER))
      .join('')
      .trimEnd(),
  );
}

function wrapped(line: string, width: number): string[] {
  return stringWidth(line) <= width
    ? [line]
    : wrapAnsi(line, width, { hard: true, trim: !line.startsWith(' ') }).split('\n');
}

/** The items, joined on as few lines as hold them, and broken only where one alone is too long. */
export function fillLines(items: readonly string[], width: number, separator: string): string[] {
  const lines: string[] = [];
  let open = false;
  for (const item of items) {
    const joined = `${lines.at(-1)}${separator}${item}`;
    if (open && !item.includes('\n') && stringWidth(joined) <= width) lines[lines.length - 1] = joined;
    else lines.push(...item.split('\n').flatMap((line) => wrapped(line, width)));
    open = !item.includes('\n');
  }
  return lines;
}

export function inChunks<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, i) =>
    items.slice(i * size, (i + 1) * size),
  );
}

/** Blocks of lines with a blank line between them. Empty blocks vanish. */
export function page(blocks: readonly (readonly string[])[]): string {
  return `${blocks
    .filter((block) => block.length > 0)
    .map((block) => block.join('\n'))
    .join('\n\n')}\n`;
}

/** A user's or a model's text, escaped and wrapped after a label. */
export function labelled(lead: string, text: string, pen: Pen): string[] {
  return hanging(`${lead}  `, oneLine(text, Number.POSITIVE_INFINITY), pen);
}
