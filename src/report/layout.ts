import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { clipped, count, inert } from '../core/text.ts';
import type { Pen } from './style.ts';

// Any text that we did not write goes through `inert`, `oneLine` or `quoted` before it is coloured or laid out.

const GUTTER = 2;

/** The text on one line of at most `width` columns. */
export function oneLine(text: string, width: number): string {
  const flat = inert(text.replace(/\s+/g, ' ').trim());
  let length = Math.max(width, 2);
  while (length > 2 && stringWidth(clipped(flat, length)) > width) length--;
  return clipped(flat, length);
}

/** Several lines of foreign text behind a bar, so that none can pass for a line of ours. */
export function quoted(text: string, pen: Pen, most = Number.POSITIVE_INFINITY): string[] {
  const width = pen.width - 4;
  const lines = text.trimEnd().split(/\r?\n/);
  const rows = lines
    .slice(0, most)
    .map((line) => inert(clipped(line, most * width).replaceAll('\t', '  ')))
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
export function packed(items: readonly string[], width: number, separator: string): string[] {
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
