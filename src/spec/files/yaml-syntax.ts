import {
  Composer,
  type CST,
  type Document,
  isScalar,
  Lexer,
  type ParsedNode,
  Parser,
  visit,
  type YAMLError,
} from 'yaml';
import { InputError } from '../../core/errors.ts';
import { deepest, lineAround, type Source, tooDeep } from './source.ts';
import { yamlOptions } from './yaml-options.ts';
import { unquotedTemplate, unquotedValue } from './yaml-quoting.ts';

/** The file's one document, or an error that names the likely cause rather than the parser's symptom. */
export function parseYaml(source: Source): ParsedNode {
  const documents = [...new Composer(yamlOptions).compose(tokensOf(source))];
  for (const document of documents) {
    rejectNoBreakSpaces(document, source);
    const problem = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
    if (problem) throw explain(problem, causeOffset(problem, document), source);
  }
  const [first, second] = documents.filter(({ contents }) => !isScalar(contents) || contents.source !== '');
  if (second) {
    throw new InputError(
      'a second YAML document starts here, and only one is read. Remove the --- line and join the two.',
      source.placeAt(second.range[0]),
    );
  }
  if (first?.contents) return first.contents;
  throw new InputError('the file is empty but for comments. Fill it in.', { file: source.file });
}

/** Depth is checked as the text is read, since the composer recurses, and an overflow there can abort the process. */
function* tokensOf(source: Source): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(source.text)) {
    yield* parser.next(lexeme);
    // The stack also holds the document, and the scalar being read.
    if (parser.stack.length > deepest + 2) throw new InputError(tooDeep, source.placeAt(parser.offset));
  }
  yield* parser.end();
}

/** YAML takes a no-break space for a letter, so one in the indentation or after `key:` changes the structure. */
function rejectNoBreakSpaces(document: Document.Parsed, source: Source): void {
  for (const match of source.text.matchAll(/^ *(?:- +)*(?:-|[\w.-]+: *)?[\u00A0\u202F\u200B\u3000]/gm)) {
    const offset = match.index + match[0].length - 1;
    if (offset < document.range[0] || offset > document.range[2]) continue;
    let isText = false;
    visit(document, {
      Scalar(_, { type, range }) {
        isText ||= type !== 'PLAIN' && !!range && range[0] < offset && offset < range[1];
      },
    });
    if (isText) continue;
    throw new InputError(
      'this is a no-break space, as pasted from a web page or a word processor. Replace it with an ordinary space.',
      source.placeAt(offset),
    );
  }
}

/** A quote left open is reported where the parser gave up, which may be many lines below where it opened. */
function causeOffset({ pos: [reported] }: YAMLError, document: Document.Parsed): number {
  let offset = reported;
  visit(document, {
    Scalar(_, { type, range }) {
      if (type?.startsWith('QUOTE') && range && range[0] < reported && reported <= range[1])
        offset = range[0];
    },
  });
  return offset;
}

function explain({ code, message }: YAMLError, offset: number, source: Source): InputError {
  const place = source.placeAt(offset);
  const line = source.text.slice(...lineAround(source.text, offset));
  if (code === 'TAB_AS_INDENT' || /^ *\t/.test(line)) {
    return new InputError('this line is indented with a tab, which YAML forbids. Indent with spaces.', place);
  }
  if (/(^\s*|[:,[{-]\s+|[[{])[“”„‘]/.test(line) || /^[^"]*"[^"]*[“”][^"]*$/.test(line)) {
    return new InputError(
      'this line has curly quotes, as a word processor types them. Replace them with straight ones (").',
      place,
    );
  }
  if (code === 'BAD_DQ_ESCAPE') {
    return new InputError(
      'a backslash inside double quotes starts an escape. Use single quotes, or write it as \\\\.',
      place,
    );
  }
  const quoting =
    unquotedTemplate(source, place.line) ?? unquotedValue(source, offset, 'YAML cannot read this as text');
  if (quoting) return quoting;
  const fix = /[[{].* #\S/.test(source.text.slice(0, offset).trimEnd().split('\n').at(-1) ?? '')
    ? 'A # after a space starts a comment: quote the text that holds it.'
    : 'Check the indentation, colons, quotes and brackets here and just above.';
  return new InputError(`not valid YAML: ${message.replace(/\.?$/, '.')} ${fix}`, place);
}
