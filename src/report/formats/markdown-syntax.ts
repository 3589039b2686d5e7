import { clipped, figure } from '../../core/text.ts';
import { capped, inert } from '../layout.ts';

/** A part of a document that is kept or dropped whole. Where there is no room for all, rank 0 is kept first. */
export interface Block {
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

/**
 * One line of text that stays text. GitHub finds mentions and links after it has parsed the Markdown, so a backslash
 * does not stop them. It does leave code spans alone, so each word that could act goes in one.
 * A phrase in double quotes counts as one word, so that a snippet can be copied.
 */
export function text(foreign: string): string {
  const line = inert(clipped(foreign, LONGEST_TEXT).replace(/\s+/g, ' ').trim());
  // Parsers disagree on a pipe within a code span within a table, so it stays outside.
  return line.replace(/\||(?:"[^"|]*"|[^ |])+/g, (word, at: number) => {
    if (['|', '<', '>'].includes(word)) return `\\${word}`;
    return ACTIVE.test(word) || (at === 0 && OPENER.test(word)) ? code(word) : word;
  });
}

function code(word: string): string {
  const [ticks, pad] = [fenceFor(word, 1), word.includes('`') ? ' ' : ''];
  return `${ticks}${pad}${word}${pad}${ticks}`;
}

export function codeBlock(line: string): string {
  const ticks = fenceFor(line, 3);
  return `${ticks}\n${inert(line)}\n${ticks}`;
}

function fenceFor(content: string, least: number): string {
  return '`'.repeat(
    (content.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least),
  );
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

/** The title is HTML, so it must be ours. */
export function folded(title: string, parts: readonly string[]): string {
  return [`<details><summary>${title}</summary>`, ...parts, '</details>'].join('\n\n');
}

export function block(rank: number, ...parts: string[]): Block {
  return { rank, source: parts.filter(Boolean).join('\n\n') };
}

/** The blocks in their order, less the least important where a comment on GitHub could not hold them all. */
export function fitted(blocks: readonly Block[]): string {
  const wanted = blocks.filter(({ source }) => source !== '');
  const kept = new Set<Block>();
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
