import { type Marks, markPattern } from './marks.ts';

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
export function hideVerbatim(text: string, marks: Marks): string {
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
