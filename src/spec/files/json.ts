import { type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { InputError, type SpecPath } from '../../core/errors.ts';
import { clipped } from '../../core/text.ts';
import {
  addEntry,
  type Located,
  lineAround,
  locatedList,
  locatedMap,
  readNumeral,
  type Source,
  withinLimits,
} from './source.ts';

const causes: Record<string, string> = {
  PropertyNameExpected: 'a key is missing here. Add one in double quotes, or remove the extra comma.',
  ValueExpected: 'a value is missing here. Add one, or remove the extra comma.',
  ColonExpected: 'a colon is missing after the key. Add it.',
  CommaExpected: 'a comma is missing before this. Add it, or write a quote inside text as \\".',
  CloseBraceExpected: 'a { is never closed. Add the }, or check that the file is whole.',
  CloseBracketExpected: 'a [ is never closed. Add the ], or check that the file is whole.',
  EndOfFileExpected:
    'more follows the end of the value. Put several values in one [list], or one on each line of a .jsonl file.',
  UnexpectedEndOfComment: 'this comment is never closed. Add the */.',
  UnexpectedEndOfString: 'this text has no closing quote on its line. Add it, and write a line break as \\n.',
  InvalidEscapeCharacter: 'this text has a lone backslash. Write it as \\\\.',
  InvalidUnicode: 'this text has a \\u without four hex digits. Write a backslash as \\\\.',
  InvalidCharacter: 'this text holds a tab or another control character. Write a tab as \\t.',
};

/** Reads one JSON value from `start` to `end`, allowing comments and trailing commas. */
export function readJson(source: Source, start = 0, end = source.text.length): Located {
  return withinLimits(source, start, () => readValue(source, start, end));
}

function readValue(source: Source, start: number, end: number): Located {
  const errors: ParseError[] = [];
  const text = source.text.slice(start, end);
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error || !root) {
    throw new InputError(
      `not valid JSON: ${causeOf(error, text)}`,
      source.placeAt(start + (error?.offset ?? 0)),
    );
  }

  function locate(node: Node, path: SpecPath): Located {
    const offset = start + node.offset;
    const children = node.children ?? [];
    if (node.type === 'array') {
      const items = children.map((item, index) => locate(item, [...path, index]));
      return locatedList(items, offset);
    }
    if (node.type === 'number') {
      const typed = text.slice(node.offset, node.offset + node.length);
      return { value: readNumeral(typed, path, source, offset), offset };
    }
    if (node.type !== 'object') return { value: node.value, offset };
    const entries = new Map<string, Located>();
    for (const [key, value] of children.map((property) => property.children ?? [])) {
      if (!key || !value) continue;
      const entry = { ...locate(value, [...path, key.value]), keyOffset: start + key.offset };
      addEntry(entries, key.value, entry, source);
    }
    return locatedMap(entries, offset);
  }
  return locate(root, []);
}

/** Reads JSON Lines as a list. A value may run over several lines if those after its first are indented. */
export function readJsonLines(source: Source): Located {
  if (/^\s*\[\s*\{/.test(source.text)) return readJson(source);
  const records = source.text.matchAll(/^(?![^\S\n]*(?:\/\/|#|\n|$))[^\n]+/gm);
  const spans: [start: number, end: number][] = [];
  for (const { 0: line, index } of records) {
    const last = spans.at(-1);
    const isOpen = last && /[{[,]\s*$/.test(source.text.slice(...last)) && /^\s/.test(line);
    if (last && (isOpen || /^(\s+["\]}]|[\]}])/.test(line))) last[1] = index + line.length;
    else spans.push([index, index + line.length]);
  }
  const rows = spans.map(([start, end]) => {
    const withoutComma = source.text.slice(start, end).replace(/,\s*$/, '');
    return readJson(source, start, start + withoutComma.length);
  });
  return locatedList(rows, 0);
}

function causeOf(error: ParseError | undefined, text: string): string {
  if (!error) return 'there is no value. Add one.';
  const code = printParseErrorCode(error.error);
  const token = text.slice(error.offset, error.offset + error.length);
  const line = text.slice(...lineAround(text, error.offset));
  if (/^[“”„‘’]/.test(token) || (code === 'UnexpectedEndOfString' && /[“”]/.test(line))) {
    return 'it has curly quotes, as a word processor types them. Replace them with straight ones (").';
  }
  if (code !== 'InvalidSymbol') {
    if (/^\d/.test(token) && text[error.offset - 1] === '0') return 'a number cannot start with 0. Quote it.';
    return causes[code] ?? `${clipped(token, 40)} is not a number. Complete it or quote it.`;
  }
  if (/[\u00A0\u202F]/.test(token)) return 'this is a no-break space. Replace it with an ordinary space.';
  if (/^(NaN|Infinity)$/.test(token)) return `${token} is not a finite number. Give a number, or null.`;
  if (token.startsWith("'")) return 'it has single quotes. Use double quotes (").';
  if (token.startsWith('#')) return 'a comment cannot start with #. Use //.';
  return `unexpected ${clipped(token, 40)}. Put keys and text in double quotes; the only bare words are true, false and null.`;
}
