import { capped, clipped, escapeControls, figure } from '../../core/text.ts';
import type { Status } from '../data/status.ts';
import type { Block, Inline, ListItem } from '../document/model.ts';
import { plainText, spans, unbroken } from '../document/model.ts';

// Draws the document model in GitHub's Markdown. Every string is escaped here.

/** Markdown that is kept or dropped whole. Where there is no room for all of it, rank 0 is kept first. */
export interface Chunk {
  rank: number;
  source: string;
}

/** GitHub refuses a comment over 65,536 characters. Counting bytes is stricter, and some are left for the user's own. */
const MOST_BYTES = 60_000;
const LONGEST_TEXT = 600;
const MOST_ROWS = 40;

/** In a word: Markdown's own signs, or what GitHub makes into a link, mention, reference, emoji or formula. */
const ACTIVE = /[\\`*_[\]<>&~@#$]|:[^\s\d]|:\d\S*:|www\.|gh-\d|[\da-f]{7}/i;
/** A first word that would begin a list, a rule or a heading's underline. */
const OPENER = /^([-+=:]+|\d+[.)])$/;

export const statusEmoji: Record<Status, string> = {
  fail: '❌',
  broken: '⚠️',
  inconclusive: '❔',
  unscored: '❔',
  pass: '✅',
  'no gate': '➖',
};

const marks = { ...statusEmoji, unjudged: statusEmoji['no gate'], warning: statusEmoji.broken };

/** One line that stays text. Markdown has no colours, so tones are dropped. */
export function text(inline: Inline): string {
  return drawPieces(piecesOf(inline, false));
}

/** The same, with the value of each estimate in bold. */
function figures(inline: Inline): string {
  return drawPieces(piecesOf(inline, true));
}

/** A string is still to be escaped. */
type Piece = string | { source: string };

function piecesOf(inline: Inline, emphasis: boolean): Piece[] {
  const pieces = (part: Inline): Piece[] => piecesOf(part, emphasis);
  if (typeof inline === 'string') return [inline];
  switch (inline.kind) {
    case 'spans':
      return inline.parts.flatMap(pieces);
    case 'styled':
      return pieces(inline.text);
    case 'group':
      return pieces(unbroken(inline));
    case 'name':
      // A name is escaped alone, so that the punctuation after it stays outside its code span.
      return [{ source: text(plainText(inline)) }];
    case 'estimate':
      return emphasis
        ? [{ source: `**${text(inline.value)}**` }, ` (${inline.interval})`]
        : [plainText(inline)];
    case 'term':
      return [plainText(inline)];
  }
}

/** Neighbouring strings are escaped together, since a word may span them. */
function drawPieces(pieces: readonly Piece[]): string {
  let [drawn, pending] = ['', ''];
  for (const piece of [...pieces, { source: '' }]) {
    if (typeof piece === 'string') pending += piece;
    else [drawn, pending] = [drawn + escaped(pending, drawn === '') + piece.source, ''];
  }
  return drawn.trim();
}

/**
 * GitHub finds mentions and links after it has parsed the Markdown, so a backslash does not stop them. It does leave
 * code spans alone, so each word that could act goes in one. A phrase in double quotes counts as one word, so that a
 * snippet can be copied.
 */
function escaped(raw: string, startsLine: boolean): string {
  const flat = clipped(raw, LONGEST_TEXT).replace(/\s+/g, ' ');
  // Parsers disagree on a pipe within a code span within a table, so it stays outside.
  return escapeControls(startsLine ? flat.trimStart() : flat).replace(
    /\||(?:"[^"|]*"|[^ |])+/g,
    (word, at: number) => {
      if (['|', '<', '>'].includes(word)) return `\\${word}`;
      return ACTIVE.test(word) || (startsLine && at === 0 && OPENER.test(word)) ? code(word) : word;
    },
  );
}

function code(word: string): string {
  const [ticks, pad] = [fenceFor(word, 1), word.includes('`') ? ' ' : ''];
  return `${ticks}${pad}${word}${pad}${ticks}`;
}

function fenceFor(content: string, least: number): string {
  return '`'.repeat(
    (content.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least),
  );
}

/** A list is cut to `mostItems`. */
export function blockSource(block: Block, mostItems = MOST_ROWS): string {
  switch (block.kind) {
    case 'heading':
      return `### ${text(block.note ? spans`${block.title}: ${block.note}` : block.title)}`;
    case 'paragraph':
      return text(block.text);
    case 'list':
      return list(block.items.map(itemSource), mostItems);
    case 'quote':
      return `> ${text(block.text)}`;
    case 'command':
      return [fenceFor(block.text, 3), escapeControls(block.text), fenceFor(block.text, 3)].join('\n');
    case 'table':
      return table(
        block.head.map(text),
        block.rows.map((row) => row.map(figures)),
      );
  }
}

function itemSource({ mark, label, detail, ...item }: ListItem): string {
  const lead = label ? `**${text(label)}:** ` : mark ? `${marks[mark]} ` : '';
  return `${lead}${text(item.text)}${detail ? `. ${text(detail)}` : ''}`;
}

/** The cells are Markdown already. */
export function table(heads: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`;
  const body = capped(rows.map(line), MOST_ROWS, (hidden) => `\n… and ${figure(hidden)} more.`);
  return [line(heads), line(heads.map(() => '---')), ...body].join('\n');
}

/** The items are Markdown already. */
export function list(items: readonly string[], most = MOST_ROWS): string {
  return capped(items, most, (hidden) => `… and ${figure(hidden)} more.`)
    .map((item) => `- ${item}`)
    .join('\n');
}

/** The title is HTML and is not escaped, so it must not hold a user's text. */
export function folded(title: string, ...parts: string[]): string {
  return [`<details><summary>${title}</summary>`, ...parts, '</details>'].join('\n\n');
}

export function chunk(rank: number, ...parts: string[]): Chunk {
  return { rank, source: parts.filter(Boolean).join('\n\n') };
}

/** The chunks in their order, without the least important if a comment on GitHub could not hold them all. */
export function asComment(chunks: readonly Chunk[]): string {
  const wanted = chunks.filter(({ source }) => source !== '');
  const kept = new Set<Chunk>();
  let room = MOST_BYTES;
  for (const each of wanted.toSorted((a, b) => a.rank - b.rank)) {
    const size = Buffer.byteLength(each.source) + 2;
    if (size > room) continue;
    kept.add(each);
    room -= size;
  }
  const cut = `${figure(wanted.length - kept.size)} of ${figure(wanted.length)} sections are left out to fit a comment. \`--format json\` has everything.`;
  const sources = wanted.filter((each) => kept.has(each)).map(({ source }) => source);
  return `${[...sources, ...(kept.size < wanted.length ? [cut] : [])].join('\n\n')}\n`;
}
