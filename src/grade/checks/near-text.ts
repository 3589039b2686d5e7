import { isTypo } from '../../core/near-name.ts';
import { escapeRegExp } from '../../core/text.ts';
import { firstMatch, regExpOf } from './matchers.ts';

/** What `contains` or `matches` may have been meant to find in a text where it found nothing. */
export function nearText(matcher: 'contains' | 'matches', wanted: string, text: string): string | undefined {
  if (matcher === 'contains' ? text.includes(wanted) : firstMatch(wanted, text) !== undefined)
    return undefined;
  for (const source of matcher === 'contains' ? readingsOfText(wanted) : readingsOfPattern(wanted)) {
    const found = isRegExp(source) ? firstMatch(source, text) : undefined;
    if (found?.trim()) return found.length > 200 ? source : found;
  }
  const phrases =
    matcher === 'contains' ? [wanted] : wanted.replace(/^\(\?\w+\)|\\b|^\(|\)$/g, '').split('|');
  return phrases.map((phrase) => nearPhrase(phrase, text)).find(Boolean);
}

/** Regular expressions for what else a plain text may have meant: a choice, a glob, or a regular expression. */
function readingsOfText(wanted: string): string[] {
  const bare = wanted
    .replace(/\n$/, '')
    .replace(/^(["'/%])(.+)\1$/s, '$2')
    .replace(/^\*(?!\*)(.+)\*$/, '$1');
  const isPattern = /\w\|\w|\\[bdsw]|\.[*+]|^\^|\w\$$|\[\w-\w/.test(wanted);
  return [...(bare === wanted ? [] : [escapeRegExp(bare)]), ...(isPattern ? [wanted] : [])];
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

/** Prose has so many short words that one is near almost any other. */
const shortestPhrase = 7;

/** The same words but for case or one typo. Another ending makes another word: "refunded" is not "refunds". */
function nearPhrase(phrase: string, text: string): string | undefined {
  // A word in capitals is a marker, such as CONFIDENTIAL, and not the same word in a sentence.
  if (phrase.length < shortestPhrase || !/^\p{L}+( \p{L}+)*$/u.test(phrase) || /^\p{Lu}+$/u.test(phrase))
    return undefined;
  const wanted = phrase.toLowerCase().split(' ');
  const words = text.match(/\p{L}+/gu) ?? [];
  for (let at = 0; at + wanted.length <= words.length; at++) {
    let typos = 0;
    const fits = wanted.every((word, index) => {
      const other = words[at + index]?.toLowerCase() ?? '';
      return (
        word === other ||
        (word[0] === other[0] && word.at(-1) === other.at(-1) && isTypo(word, other, 1) && ++typos === 1)
      );
    });
    const found = fits && words.slice(at, at + wanted.length).join(' ');
    if (found && found !== phrase && text.includes(found)) return found;
  }
  return undefined;
}
