import { stripVTControlCharacters } from 'node:util';
import { type Json, parseJson } from '../../core/json.ts';
import { isDoubled, isDropped, isSwap, isTypo, nearName } from '../../core/near-name.ts';
import { clipped, escapeRegExp } from '../../core/text.ts';
import { isWord } from './dictionary.ts';
import { firstMatch, regExpOf } from './matchers.ts';

/** What `contains` or `matches` may have been meant to find in a text where it found nothing. */
export function nearText(matcher: 'contains' | 'matches', wanted: string, text: string): string | undefined {
  if (matcher === 'contains' ? text.includes(wanted) : firstMatch(wanted, text) !== undefined)
    return undefined;
  for (const source of matcher === 'contains' ? readingsOfText(wanted) : readingsOfPattern(wanted)) {
    const found = isRegExp(source) ? firstMatch(source, text) : undefined;
    if (found?.trim()) return found.length > 200 ? source : found;
  }
  return nearWording(matcher === 'contains' ? escapeRegExp(wanted) : wanted, text);
}

/** Regular expressions for what else a plain text may have meant: a choice, a glob, or a regular expression. */
function readingsOfText(wanted: string): string[] {
  const bare = wanted
    .replace(/\n$/, '')
    .replace(/^(["'/%])(.+)\1$/s, '$2')
    .replace(/^\*(?!\*)(.+)\*$/, '$1');
  const isPattern = /\w\|\w|\\[bdsw]|\.[*+]|^\^|\w\$$|\[\w-\w/.test(wanted);
  return [
    ...(bare === wanted ? [] : [escapeRegExp(bare)]),
    ...(isPattern ? [wanted] : []),
    ...itemsOf(wanted),
  ];
}

/** A cell such as `password;secret` is one text, but may have been meant as a list. A comma and a blank are also prose. */
function itemsOf(wanted: string): string[] {
  const items = wanted.split(/;\s*|,(?! )/);
  const isList = items.length > 1 && items.every((item) => /^\p{L}[\p{L}\p{N} _-]{2,}$/u.test(item));
  return isList ? [`(?<!\\p{L})(?:${items.join('|')})(?!\\p{L})`] : [];
}

/** The same for a regular expression in slashes, with a line break from YAML's `|`, escaped twice, or not escaped. */
function readingsOfPattern(wanted: string): string[] {
  const isOverEscaped = /\\\\[bdsw]|\\\.\\[*+]|\w\\\|\w/.test(wanted);
  return [
    wanted.replace(/\n$/, '').replace(/^([/%])([^/]+)\1$/, '$2'),
    isOverEscaped ? wanted.replace(/\\([^\w\s])/g, '$1') : wanted,
    /[(?+[]/.test(wanted) && !/^\(\?|\\/.test(wanted) ? escapeRegExp(wanted) : wanted,
  ].filter((source) => source !== wanted);
}

function isRegExp(source: string): boolean {
  try {
    return Boolean(regExpOf(source));
  } catch {
    return false;
  }
}

/** Prose has so many short words that one is near almost any other. A shorter match counts only if a dictionary shows the slip. */
const shortestPhrase = 7;
/** With fewer letters, another case is often another word, as with "us" and "US". */
const shortestWord = 3;

/** The words of a regular expression, as the group. Its escapes, classes, flags and names are passed over. */
const literalWords = /\\[pP]\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])*\]|\(\?<\w+>|\(\?\w+\)|(\p{L}+)/gu;

/** What the pattern finds but for case, or once one of its words is put right. */
function nearWording(source: string, text: string): string | undefined {
  const written = [...source.matchAll(literalWords)].filter(([, word]) => word !== undefined);
  if (written.length === 0) return undefined;
  const said = new Set(text.toLowerCase().match(/\p{L}+/gu));
  const find = (pattern: string, shortest = shortestPhrase): string | undefined => {
    const anyCase = pattern.replace(
      /^(?:\(\?([ims]+)\))?/,
      (_, flags = '') => `(?i${flags.replace('i', '')})`,
    );
    const found = isRegExp(anyCase) ? firstMatch(anyCase, text) : undefined;
    if (!found || found.length < shortest) return undefined;
    // A word in capitals is a marker, such as CONFIDENTIAL, and not the same word in a sentence.
    const isMarker = /^\p{L}+$/u.test(found) && pattern.includes(found.toUpperCase());
    return isMarker && found !== found.toUpperCase() ? undefined : found.slice(0, 200);
  };

  // Case is all that a pattern such as [A-Z]{8} is about.
  const isAboutCase = /\[[^\]]*\p{L}|\\[pP]/u.test(source.replace(/\\[^pP]/g, ''));
  // Between two words may stand several blanks or a line break, which JSON shows as an escape.
  const anyBlanks = source.replace(/(?<=\p{L}) (?=\p{L})/gu, String.raw`(?:\s|\\[nrt])+`);
  // A short last word begins many others, as "AI" does "aid".
  const ending = / \p{L}{1,3}$/u.test(source) ? '(?!\\p{L})' : '';
  const inOtherCase = isAboutCase ? undefined : find(anyBlanks + ending);
  if (inOtherCase) return inOtherCase;
  // A short word counts too, if it stands by itself and only its case differs.
  const isWords = /^\p{L}[\p{L} |]*$/u.test(source);
  const asWord = isWords ? find(`(?<!\\p{L})(?:${source})(?!\\p{L})`, shortestWord) : undefined;
  if (asWord) return asWord;
  for (const { 0: word, index } of written) {
    for (const other of said) {
      const wordsNeeded = evidenceFor(word.toLowerCase(), other);
      if (wordsNeeded === undefined || isOtherName(word, other)) continue;
      const mended = word === word.toUpperCase() ? other.toUpperCase() : other;
      // An abbreviation is no slip for an ordinary word.
      if (/^\p{Lu}{2,3}$/u.test(word) && !text.includes(mended)) continue;
      const isMisspelt = !isWord(word) && isWord(other);
      const pattern = source.slice(0, index) + mended + source.slice(index + word.length);
      const found = find(pattern, isMisspelt && word.length > shortestWord ? shortestWord : shortestPhrase);
      const words: string[] = found?.toLowerCase().match(/\p{L}+|\d+/gu) ?? [];
      // By itself a real word is meant as it is written, as "refunds" is beside "refund".
      const isMeant = isWord(word) && !isDoubled(word.toLowerCase(), other);
      const fewest = isMisspelt ? 1 : Math.max(wordsNeeded, isMeant ? 2 : 1);
      if (words.includes(other) && words.length >= fewest) return found;
    }
  }
  return undefined;
}

/** Names that differ only in how they end are those of two people: Ann and Anna, Mario and Maria. */
function isOtherName(word: string, other: string): boolean {
  if (!/^\p{Lu}\p{Ll}+$/u.test(word)) return false;
  const [own, others] = [word.toLowerCase(), other.toLowerCase()];
  const shared = Math.max(own.length, others.length) - 1;
  return (
    own !== others &&
    own.slice(0, shared) === others.slice(0, shared) &&
    !(others.length > 4 && isWord(others))
  );
}

/** The value that `wanted` may be a slip for. Data has more near neighbours than a tool's or a field's name has. */
export function nearValue(wanted: string, values: Iterable<string>): string | undefined {
  // Before the @ of an address stands a name.
  const wordsIn = (text: string): string[] =>
    text.replace(/^\p{Ll}(?=[^@\s]*@)/u, (first) => first.toUpperCase()).match(/\p{L}+/gu) ?? [];
  const own = wordsIn(wanted);
  const isOther = (value: string): boolean => {
    const others = wordsIn(value);
    return own.length === others.length && own.some((word, at) => isOtherName(word, others[at] ?? ''));
  };
  const left = new Set(values);
  for (let near = nearName(wanted, left); near !== undefined; near = nearName(wanted, left)) {
    if (!isOther(near)) return near;
    left.delete(near);
  }
  return undefined;
}

/** If `word` may be a slip for `said`: how many words the match must have to show it. */
function evidenceFor(word: string, said: string): number | undefined {
  if (word === said || Math.abs(word.length - said.length) > 1) return undefined;
  if (isSwap(word, said) || isDoubled(word, said) || word === `${said}s`) return 1;
  if (word[0] === said[0] && word.at(-1) === said.at(-1) && isTypo(word, said, 1)) return 1;
  if (!isDropped(word, said)) return undefined;
  // Few words are too little to tell by: "no refund" is not "not refund", and "pending" is not "spending".
  return said.length < 4 ? 3 : said.includes(word) ? 2 : 1;
}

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
  const word = matcher === 'contains' ? /[\p{L}\p{N}]/u : /\p{L}{2}/u;
  if (!word.test(wanted) || (matcher === 'matches' && /\[\^|\(\?<?!/.test(wanted))) return undefined;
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

export function textsIn(data: Json): string[] {
  if (typeof data === 'string') return [data];
  return typeof data === 'object' && data !== null ? Object.values(data).flatMap(textsIn) : [];
}
