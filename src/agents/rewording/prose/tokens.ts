import { isCommonWord, type Language, words } from './language.ts';
import { type Marks, markPattern } from './marks.ts';

/** For a character class: white space, and the scripts and punctuation that are written without it. */
export const gaps = String.raw`\s\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}\u3000-\u303f\uff01-\uff0f\uff1a-\uff1f`;

const token = new RegExp(`[^${gaps}]+`, 'gu');
const oneMark = new RegExp(`^${markPattern}$`, 'u');

const negations = words(`
  no not never none nothing nobody nowhere neither nor without cannot except unless dont cant wont
  nicht kein keine keinen nie ohne ne pas jamais sans aucun nunca sin
`);
const numberWords = words(`
  zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
  eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion dozen
  half once twice first second third
`);

const technical =
  'column|field|file|folder|directory|branch|function|method|variable|module|endpoint|tag|label|key';
const identifying =
  'table|id|code|number|version|release|build|user|name|username|password|reference|invoice|sku|ticket';

const identifiers = [
  // A URL or path may hold any script, which would otherwise end a token.
  /(?<!\S)(?:~|\.{1,2})?\/\S*[^\s.,;:!?)]|(?:https?:\/\/|www\.)\S*[^\s.,;:!?)]/gu,
  // "column order", "version 2026-05-02", "the refund function"
  new RegExp(
    String.raw`(?<=\b(?:${technical}|${identifying})(?: is|:)? )(?!for |to |is |and )\S*[^\s.,;:!?)]`,
    'giu',
  ),
  new RegExp(String.raw`(?<=\bthe )[a-z]+(?= (?:${technical}|table|class|command|tool|flag)\b)`, 'gu'),
  // "12 May Street", "5 rue de la Paix"
  /\b\d{1,6}\w? (?:[\p{L}\d.]{1,20} ){1,3}(?:street|st|road|rd|avenue|ave|lane|drive|boulevard|blvd|square|court)\b/giu,
  /(?<!\S)(?:rue|avenue|calle|avenida) [^,.\n]{1,40}/giu,
  // Their full stop ends no sentence.
  /\b(?:Mrs?|Ms|Dr|Prof|St|Ave|Rd|Apt|Inc|Ltd|Co|Jr|Sr|No|Nr|vs|etc|approx|e\.g|i\.e|[ap]\.m|[A-Z])\./g,
  // "Bank of America", "Gone with the Wind"
  /(?<=[\p{Ll},] )\p{Lu}\p{Ll}+(?: (?:of|the|with|and|in|a)){1,2} (?=\p{Lu}\p{Ll})/gu,
];

/** Hides what is known to be an identifier, a name or an address from the words around it. */
export function hideIdentifiers(text: string, marks: Marks): string {
  return identifiers.reduce((rest, pattern) => rest.replace(pattern, (found) => marks.hide(found)), text);
}

/** Hides every token but ordinary words, values and the punctuation around them. */
export function hideTokens(text: string, marks: Marks, language: Language | null): string {
  return text.replace(token, (whole: string, index: number) => {
    const start = whole.startsWith('(') ? 1 : 0;
    let end = whole.length;
    while (end > start && '.,;:!?)'.includes(whole.charAt(end - 1))) end--;
    const core = whole.slice(start, end);
    if (oneMark.test(core) || isOrdinary(core, text, index, language)) return whole;
    return whole.slice(0, start) + marks.hide(core) + whole.slice(end);
  });
}

function isOrdinary(word: string, text: string, index: number, language: Language | null): boolean {
  const lower = word.toLowerCase();
  if (negations.has(lower) || numberWords.has(lower) || /n['’]t$|^n['’]/.test(lower)) return false;
  if (/^\p{Ll}[\p{Ll}\p{M}]*(?:['’]\p{Ll}+)?$/u.test(word)) return true;
  if (!/^\p{Lu}[\p{Ll}'’]*$/u.test(word) || !isCommonWord(lower, language)) return false;
  if (language === 'en' && /^I(?:['’]|$)/.test(word))
    return !/\p{Lu}\p{L}+ $/u.test(text.slice(Math.max(0, index - 20), index));
  // A capital letter marks a name except at the start of a sentence, and even there in "Will Smith" or "New York".
  const opensSentence =
    index === 0 || /(?:[.!?]\s+|\n(?: *[-*•] )?)$/.test(text.slice(Math.max(0, index - 8), index));
  const opensName = /^ \p{Lu}\p{Ll}/u.test(text.slice(index + word.length, index + word.length + 3));
  return opensSentence && !opensName && lower !== 'will' && lower !== 'a';
}
