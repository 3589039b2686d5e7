import { escapeControls } from '../../core/text.ts';
import type { Report } from '../data/report.ts';
import type { Block, Inline, ListItem, Section } from '../document/model.ts';
import { bold, commandBlock, dim, listOf, spans, styled } from '../document/model.ts';
import { caveatItems } from '../document/phrases.ts';
import type { Pen } from './layout.ts';
import { fillLines, hanging, oneLine, quoted, table, widest } from './layout.ts';

// Draws the document model for a terminal. Every string is escaped here, so that none can move the cursor.

const marks: Record<NonNullable<ListItem['mark']>, Inline> = {
  pass: styled('green', '✓'),
  fail: styled('red', '✗'),
  inconclusive: styled('yellow', '?'),
  warning: styled('yellow', '!'),
  unjudged: dim('-'),
};

/** A pen that also cuts each name that has no width of its own to `nameWidth` columns. */
type NamePen = Pen & { nameWidth?: number };

/** Only a group can hold a line break, where it is wider than the pen. */
export function drawInline(text: Inline, pen: NamePen): string {
  const draw = (part: Inline): string => drawInline(part, pen);
  if (typeof text === 'string') return escapeControls(text);
  switch (text.kind) {
    case 'spans':
      return text.parts.map(draw).join('');
    case 'styled':
      return pen[text.tone](draw(text.text));
    case 'name': {
      const width = text.width ?? pen.nameWidth;
      return width ? oneLine(text.text, width) : escapeControls(text.text);
    }
    case 'estimate':
      return `${draw(text.value)} ${draw(dim(text.interval))}`;
    case 'term':
      return `${draw(text.term)}: ${draw(text.meaning)}`;
    case 'group': {
      const lines = fillLines(text.parts.map(draw), pen.width - (text.lead ? 2 : 0), text.separator);
      return (text.lead ? [draw(text.lead), ...lines] : lines).join('\n  ');
    }
  }
}

export function drawSection(section: Section, pen: NamePen): string[] {
  return section.flatMap((block) => drawBlock(block, pen));
}

/** The warnings, then the notes. */
export function caveatLines(of: Pick<Report, 'warnings' | 'notes'>, pen: Pen): string[] {
  return drawBlock(listOf(caveatItems(of)), pen);
}

export function drawBlock(block: Block, pen: NamePen): string[] {
  switch (block.kind) {
    case 'heading': {
      const title = drawInline(bold(block.title), pen);
      return block.note ? hanging(`${title}  `, drawInline(block.note, pen), pen) : [title];
    }
    case 'paragraph':
      return hanging(block.indented ? '  ' : '', drawInline(block.text, pen), pen);
    case 'list':
      return block.items.flatMap((item) => drawItem(item, pen));
    case 'quote':
      return quoted(block.text, pen, block.lines);
    case 'command':
      // A command is never wrapped, so that it can be copied.
      return [`  ${pen.cyan(escapeControls(block.text))}`];
    case 'table':
      return drawTable(block, pen);
  }
}

function drawItem({ mark, label, text, detail, command }: ListItem, pen: NamePen): string[] {
  const lead = label ? spans`${bold(label)}  ` : mark ? spans`  ${marks[mark]} ` : '  ';
  return [
    ...hanging(drawInline(lead, pen), drawInline(text, pen), pen),
    ...(detail ? hanging('    ', drawInline(dim(detail), pen), pen) : []),
    ...(command ? drawBlock(commandBlock(command), pen).map((line) => `  ${line}`) : []),
  ];
}

/** Columns that do not fit go in a further table below, which repeats the names of the rows. */
function drawTable({ head, rows }: Extract<Block, { kind: 'table' }>, pen: Pen): string[] {
  const cellPen = { ...pen, nameWidth: Math.floor(pen.width / 3) };
  const [first = [], ...columns] = head.map((title, i) =>
    [bold(title), ...rows.map((row) => row[i] ?? '')].map((cell) => drawInline(cell, cellPen)),
  );
  const names = first.map((name) => `  ${name}`);
  const groups: string[][][] = [];
  let room = 0;
  for (const column of columns) {
    const width = widest(column) + 2;
    if (width > room) {
      groups.push([]);
      room = pen.width - widest(names);
    }
    groups.at(-1)?.push(column);
    room -= width;
  }
  return groups.flatMap((group, i) => [
    ...(i > 0 ? [''] : []),
    ...table(names.map((name, line) => [name, ...group.map((cells) => cells[line] ?? '')])),
  ]);
}
