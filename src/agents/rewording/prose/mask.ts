import { markValues } from './find-values.ts';
import { type Language, languageOf } from './language.ts';
import { type InputPart, type Marks, markPattern } from './marks.ts';
import { hideIdentifiers, hideTokens } from './tokens.ts';

/** The input with a mark in place of all that relations must not touch, hiding the longest stretches first. */
export function mask(
  parts: readonly InputPart[],
  marks: Marks,
  context = '',
): { text: string; language: Language | null } {
  const prose = hideVerbatim(marks.join(parts), marks);
  const language = languageOf(prose) ?? languageOf(`${context}\n${prose}`);
  const valued = markValues(hideIdentifiers(hideMaterial(prose, marks), marks), marks);
  return { text: hideTokens(valued, marks, language), language };
}

const fenced = /(`{3,}|~{3,})[\s\S]*?(?:\1[`~]*|$)/g;

/** Indented and block-quoted lines, table rows, shell prompts, diffs, YAML keys and statements. */
const codeLine = new RegExp(
  [
    String.raw`^(?: {4}|\t|[>|]|[$%] |[-+]{3}|@@|#!|\/\/| *[a-z_][\w.-]*(?::(?: |$)| ?= ?))`,
    String.raw`[;\\]$`,
    '^ *(?:def|class|import|from|return|const|let|var|function|select|insert|update|for|if) .*[=(:*]',
    String.raw`^(?:import \S+|from \S+ import .*)$`,
  ].join('|'),
);

const closers = new Map(
  ['``', '""', "''", '“”', '„“', '‘’', '«»', '»«', '「」', '『』', '{}', '[]'].map((pair) => [
    pair[0],
    pair[1] ?? '',
  ]),
);
const opener = new RegExp(
  String.raw`[\x60“„‘«»「『{[]|(?<!\d)"|(?<![\p{L}\p{N}]|${markPattern})'|(?<=\w)\((?!s\))|<(?=[a-zA-Z!?/])`,
  'gu',
);

/** Hides code, JSON, markup and quotations. One that is never closed runs to the end of the text. */
function hideVerbatim(text: string, marks: Marks): string {
  const unfenced = text.replace(fenced, (block) => marks.hide(block));
  return hideEnclosed(unfenced, marks).replace(/[^\r\n]+/g, (line) =>
    codeLine.test(line) ? marks.hide(line) : line,
  );
}

function hideEnclosed(text: string, marks: Marks): string {
  let shown = '';
  let from = 0;
  for (const { index } of text.matchAll(opener)) {
    if (index < from) continue;
    const end = text[index] === '<' ? endOfElement(text, index) : endOfPair(text, index);
    shown += text.slice(from, index) + marks.hide(text.slice(index, end));
    from = end;
  }
  return shown + text.slice(from);
}

function endOfPair(text: string, start: number): number {
  const open = text[start];
  const close = closers.get(open) ?? ')';
  if (text.startsWith('``', start)) return after(text, '``', start + 2);
  if (text.startsWith('"""', start)) return after(text, '"""', start + 3);
  const nests = '{[('.includes(open ?? '');
  let depth = 1;
  let inString = false;
  for (let index = start + 1; index < text.length; index++) {
    const character = text[index];
    const isApostrophe = /['’]/.test(close) && /\p{L}/u.test(text[index + 1] ?? '');
    if (character === '\\' && open !== '`') index++;
    else if (nests && character === '"') inString = !inString;
    else if (inString || isApostrophe) continue;
    else if (character === close && --depth === 0) return index + 1;
    else if (nests && character === open) depth++;
  }
  return text.length;
}

/** Elements of one name may nest, so this takes everything up to the last closing tag of that name. */
function endOfElement(text: string, start: number): number {
  const name = /^<([a-zA-Z][\w-]*)(?=[\s>])/.exec(text.slice(start, start + 80))?.[1];
  if (name === undefined) return after(text, '>', start);
  const last = text.lastIndexOf(`</${name}>`);
  return last < start ? text.length : after(text, '>', last);
}

function after(text: string, needle: string, from: number): number {
  const index = text.indexOf(needle, from);
  return index < 0 ? text.length : index + needle.length;
}

const anyOf = (...sources: string[]): string =>
  String.raw`(?<![\p{L}\p{N}_-])(?:${sources.join('|')})(?![\p{L}\p{N}_-])`;

/** A task about wording itself: any of the text may be the thing to work on. */
const aboutWording = new RegExp(
  anyOf(
    'translate|proofread|transcribe|extract|spell|spelling|grammar|typos?|anagrams?|palindromes?|verbatim',
    'capitali[sz]e|upper ?case|lower ?case|word for word|exactly as|as written|same format|repeat (?:after|back|this)',
    String.raw`(?:how many|count|number of|reverse|sort) (?:\S{1,20} ){0,3}(?:words|letters|characters|vowels|sentences)`,
    String.raw`define|definition|synonyms?|antonyms?|rhymes?|meaning of|what does \S{1,30} mean`,
    'übersetzen?|traduis(?:ez)?|traduire|traduce|traduzca',
  ),
  'iu',
);
const aboutItself = /\bthis (?:sentence|question|prompt)\b|\b(?:in|of) this message\b/i;

/** "Post the following:" hands over text to be used as it is. */
const handsOver = new RegExp(
  `${anyOf(
    '(?<!do the )following|this|these|below|text|message|note|comment|subject|title|body|contents?|lines?',
    'reply|say|saying|says|write|send|post|repeat|print|output|summari[sz]e|classify|rewrite|folgende[nrs]?|suivante?',
  )}[^.!?:\\n]{0,40}:(?=\\s)`,
  'iu',
);

/** A dictated message may run over several sentences. */
const dictated = new RegExp(
  `(${anyOf('saying|that (?:says|reads)|with the (?:text|message|note|comment)')} )([^\\n]+)`,
  'giu',
);

const restOfSentence = String.raw`(?:[^.!?\n]|[.!?](?=\S))+`;

/** After one of these, the rest of the sentence may be a literal, unless a quotation or variable is all of it. */
const literalFollows = new RegExp(
  `(${anyOf(
    'say|says|reads|called|named|titled|entitled|label+ed|tagged|print|prints|echo|type|rename|output|write(?! an? )',
    'contain(?:s|ing)?|match(?:es|ing)?|mention(?:s|ing)?(?! that)|(?:search|grep|look) for',
    '(?:reply|respond|answer|starts?|ends?|begins?)(?: only| just)? (?:with|exactly)',
    '(?:the|with) (?:words?|phrase|text|string|subject|title|note|comment|message|reason)',
    String.raw`(?:title|subject|(?<!my )name|status|description|password|text|label|note|value) (?:\S{1,30} ){0,4}?(?:to|is|as)`,
  )} )(${markPattern}(?=,| (?:and|to|in|on|for|with|from) )|${restOfSentence})`,
  'giu',
);

/** Shell and SQL written straight into a sentence. Case matters: "Git is slow" is prose. */
const command = new RegExp(
  `${anyOf(
    'git|npm|npx|pip|cargo|docker|kubectl|curl|sudo|grep|sed|awk|ls|rm|mkdir|python3?|pytest|(?<=[Rr]un )(?:make|go|node|yarn)',
    'SELECT|INSERT INTO|DELETE FROM|CREATE TABLE|UPDATE(?= \\S{1,60} SET)|select(?= \\S{1,60} from)',
  )} ${restOfSentence}`,
  'gu',
);

/** Hides unquoted text that the agent is meant to use as it stands. */
function hideMaterial(text: string, marks: Marks): string {
  if (aboutItself.test(text)) return marks.hide(text);
  const hideLiteral = (_: string, cue: string, literal: string): string => cue + marks.hide(literal);
  return hideHandedOver(hideAroundWording(text, marks), marks)
    .replace(command, (found) => marks.hide(found))
    .replace(dictated, hideLiteral)
    .replace(literalFollows, hideLiteral);
}

/** Leaves only the words that open the request, and those only if nothing comes before them. */
function hideAroundWording(text: string, marks: Marks): string {
  const cue = aboutWording.exec(text) ?? /翻訳|校正/.exec(text);
  if (!cue) return text;
  if (/[.!?:\n。]/.test(text.slice(0, cue.index)) || cue.index > 20) return marks.hide(text);
  return text.slice(0, cue.index) + marks.hide(text.slice(cue.index));
}

function hideHandedOver(text: string, marks: Marks): string {
  const cue = handsOver.exec(text);
  const end = cue ? cue.index + cue[0].length + 1 : text.length;
  return text.slice(0, end) + marks.hide(text.slice(end));
}
