import { stripVTControlCharacters } from 'node:util';
import { type Json, parseJson } from '../../core/json.ts';
import { clipped, escapeRegExp } from '../../core/text.ts';
import { firstMatch } from './matchers.ts';

/**
 * What `contains` or `matches` would have found in the text as a person reads it: without terminal colours, Markdown
 * emphasis, curly quotes or JSON's escapes, and line by line.
 */
export function hiddenByFormat(
  matcher: 'contains' | 'matches',
  wanted: string,
  text: string,
): string | undefined {
  const pattern = matcher === 'contains' ? escapeRegExp(wanted) : wanted;
  // A rule about the format itself names no word, or says what the text is not.
  if (!/\p{L}{2}/u.test(wanted) || (matcher === 'matches' && /\[\^|\(\?<?!/.test(wanted))) return undefined;
  if (firstMatch(pattern, text) !== undefined) return undefined;
  const byLine = /^(\(\?i\))?\^[\p{L}(][^$]*$/u.test(pattern)
    ? pattern.replace(/^(?:\(\?(i)\))?/, '(?m$1)')
    : pattern;
  for (const form of new Set([text, ...jsonForms(text)].map(plain))) {
    const found = firstMatch(byLine, form);
    if (found) return `${clipped(found, 200)}, but for formatting, escapes or a line break before it`;
  }
  return undefined;
}

function plain(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\*\*|`/g, '')
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[\u00a0\u202f]/g, ' ')
    .replace(/[\u2010\u2011]/g, '-');
}

/** JSON with and without blanks, and the texts in it that have escapes. */
function jsonForms(text: string): string[] {
  const data = /^\s*[[{"]/.test(text) ? parseJson(text) : undefined;
  if (data === undefined) return [];
  const spaced = JSON.stringify(data, null, 1).replace(/,\n */g, ', ').replace(/\n */g, '');
  return [JSON.stringify(data), spaced, ...(text.includes('\\') ? [textsIn(data).join('\n')] : [])];
}

function textsIn(data: Json): string[] {
  if (typeof data === 'string') return [data];
  return typeof data === 'object' && data !== null ? Object.values(data).flatMap(textsIn) : [];
}
