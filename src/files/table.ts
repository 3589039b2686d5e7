// The one reader of CSV, TSV and Markdown tables, for task files, labels and imports.
import { finished } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import { CsvError, Parser } from 'csv-parse';
import { parse } from 'csv-parse/sync';
import { InputError, type Place } from '../core/errors.ts';
import { foldedName, type NameMatcher } from './names.ts';
import { nulCharacter } from './text.ts';

/** A row that is not blank, and the line on which it starts. */
export interface Row {
  line: number;
  cells: string[];
}

export interface Table {
  delimiter: string;
  /** Titles, or rows that are out of place. */
  above: Row[];
  header: Row;
  /** The rows under the header, less any that repeat it. */
  rows: Row[];
  /** The file ends in the last of these rows, with no line break after it. */
  endsOpen: boolean;
}

interface TableOptions {
  file: string;
  /** The delimiter of a table whose header shows none. */
  usual: string;
  /** Recognises the names of columns, which is how the header is found. */
  known: NameMatcher;
}

/** What the header shows of a table's form. */
interface Dialect {
  delimiter: string;
  /** The header's number of cells, or more where a quoted one holds the delimiter. */
  width: number;
}

export const totalLabel =
  /^((grand |sub-?)?totals?|sum|summe|gesamt|totale|totaal|合计|合計)\s*(:|\(.*\))?$/i;
export const footerNote =
  /^(#\D|(exported|generated|printed|created) (on|by|at|from|\d)|source:|page \d|\(?\d+ (rows?|records?)|end of )/i;

const delimiters = [',', ';', '\t', '|'];
/** How far down the header may be, in rows. */
const headerReach = 50;
const partCharacters = 2 ** 19;
const longestRowMegabytes = 32;

/** Undefined if no row names a known column. */
export async function readTable(text: string, options: TableOptions): Promise<Table | undefined> {
  for await (const table of tableParts([text], options)) return table;
  return undefined;
}

/** A long table a part at a time, each with the header. Yields nothing if no row names a known column. */
export async function* tableParts(
  chunks: AsyncIterable<string> | Iterable<string>,
  options: TableOptions,
): AsyncGenerator<Table> {
  let parser: RowParser | undefined;
  let top: Pick<Table, 'above' | 'header'> | undefined;
  for await (const { text, isLast } of partsOf(chunks)) {
    if (!parser) {
      const dialect = dialectOf(text, options);
      if (!dialect) return;
      parser = new RowParser(dialect, options.file);
    }
    const rows = await parser.read(text, isLast);
    if (!top) {
      const header = findHeader(rows, options.known);
      if (!header) return;
      top = { header, above: rows.splice(0, rows.indexOf(header)) };
    }
    const names = top.header.cells.map(foldedName);
    yield {
      ...top,
      delimiter: parser.delimiter,
      rows: rows.filter(({ cells }) => names.some((name, at) => foldedName(cells[at] ?? '') !== name)),
      endsOpen: isLast && !text.endsWith('\n'),
    };
  }
}

/** The number of lines that these cells take up. */
export function height(cells: readonly string[]): number {
  if (!cells.some((cell) => cell.includes('\n'))) return 1;
  return cells.join('').split('\n').length;
}

/** Joins chunks into parts that are large enough to judge a table by, with every line ending in \n. */
async function* partsOf(
  chunks: AsyncIterable<string> | Iterable<string>,
): AsyncGenerator<{ text: string; isLast: boolean }> {
  let held = '';
  const part = (isLast: boolean) => ({ text: held.replace(/\r+\n|\r/g, '\n'), isLast });
  for await (const chunk of chunks) {
    if (held.length >= partCharacters && /^[^\r\n]/.test(chunk)) {
      yield part(false);
      held = '';
    }
    held += chunk;
  }
  yield part(true);
}

/** Excel's way to name the delimiter, on the first line. */
const sepLine = /^"?sep=(.)"?[,;\t]*(\n|$)/i;

/**
 * The delimiter that stands beside the most known names in the header. csv-parse's own `delimiter_auto` throws on a
 * quoted cell or an accent.
 */
function dialectOf(text: string, { usual, known }: TableOptions): Dialect | undefined {
  const declared = sepLine.exec(text)?.[1];
  // The types of csv-parse do not know that `raw` changes its result.
  const lines = parse(text.slice(0, partCharacters).replaceAll('"', ''), {
    delimiter: declared ?? delimiters,
    relax_column_count: true,
    raw: true,
    to: 4 * headerReach,
  }) as unknown as { record: string[]; raw: string }[];
  const rows = lines.map(({ record, raw }) => ({ cells: record, raw }));
  const header = findHeader(
    rows.filter(({ cells }) => cells.some(isVisible)),
    known,
  );
  if (!header) return undefined;
  const beside: (string | undefined)[] = [];
  let start = 0;
  for (const cell of header.cells) {
    if (known(cell)) beside.push(header.raw[start - 1], header.raw[start + cell.length]);
    start += cell.length + 1;
  }
  const votes = (delimiter: string): number => beside.filter((each) => each === delimiter).length;
  const delimiter = declared ?? [usual, ...delimiters].sort((a, b) => votes(b) - votes(a))[0] ?? usual;
  return { delimiter, width: [...header.raw].filter((each) => each === delimiter).length + 1 };
}

/** The row that names most of the known columns; among equals, the fullest and then the first. */
function findHeader<R extends Pick<Row, 'cells'>>(rows: readonly R[], known: NameMatcher): R | undefined {
  const scored = rows.slice(0, headerReach).map((row) => {
    const names = new Set(row.cells.map(known).filter(Boolean)).size;
    return { row, score: names && names + 1 - 1 / row.cells.filter(Boolean).length };
  });
  return scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score)[0]?.row;
}

function isVisible(cell: string): boolean {
  return /[^\s\p{Cc}]/u.test(cell);
}

/** Feeds one csv-parse stream, and numbers its rows. */
class RowParser {
  readonly delimiter: string;
  readonly #parser: Parser;
  /** Where the next row starts. */
  readonly #next: Place & { line: number };
  readonly #records: string[][] = [];
  /** The text from the next row on. csv-parse's `raw` would give it too, at three times the cost of a row. */
  #unread = '';

  constructor({ delimiter, width }: Dialect, file: string) {
    this.delimiter = delimiter;
    this.#next = { file, line: 1 };
    this.#parser = new Parser({
      delimiter,
      record_delimiter: '\n',
      relax_column_count: true,
      // People type a quote inside a cell, as in: a 5" nail.
      relax_quotes: true,
      ltrim: true,
      max_record_size: longestRowMegabytes * 2 ** 20,
      from: 2,
    });
    // An error also reaches `read`.
    this.#parser.on('error', () => {}).on('data', (record: string[]) => this.#records.push(record));
    // csv-parse builds an error, slowly, for each row that is not as wide as its first, which could be a title.
    this.#parser.write(`${delimiter.repeat(width - 1)}\n`);
  }

  /** The rows that this text completes. */
  async read(text: string, isLast: boolean): Promise<Row[]> {
    // Until the stream flows, which is a tick after it is made, it would keep its rows back.
    await setImmediate();
    this.#unread += text;
    const error = await (isLast
      ? finished(this.#parser.end(text)).catch((cause: unknown) => cause)
      : new Promise((resolve) => this.#parser.write(text, resolve)));
    const rows = this.#records.splice(0).flatMap((record) => this.#row(record) ?? []);
    if (!error) return rows;
    if (!(error instanceof CsvError)) throw error;
    if (error.code !== 'CSV_MAX_RECORD_SIZE') throw this.#strayQuote();
    throw new InputError(
      `this row is over the limit of ${longestRowMegabytes} MB. Shorten it, or close a quote that is left open.`,
      this.#next,
    );
  }

  #row(record: string[]): Row | undefined {
    const lines = height(record);
    const raw = this.#take(lines);
    const { line } = this.#next;
    if (raw.includes('\0')) throw new InputError(nulCharacter, this.#next);
    const cells = record.map((cell) => unpadded(cell, raw));
    if (lines > 1 && swallowsRows(cells, raw, this.delimiter)) throw this.#strayQuote();
    this.#next.line += lines;
    const isMarkup = (line === 1 && sepLine.test(raw)) || /^```\w*\s*$/.test(raw);
    return isMarkup || !cells.some(isVisible) ? undefined : { line, cells };
  }

  #take(lines: number): string {
    let end = 0;
    for (let line = 0; line < lines; line++) end = this.#unread.indexOf('\n', end) + 1 || this.#unread.length;
    const raw = this.#unread.slice(0, end);
    this.#unread = this.#unread.slice(end);
    return raw;
  }

  #strayQuote(): InputError {
    return new InputError(
      'a quote opens a cell in this row and is not closed at the end of that cell. Close it, and write a quote inside a cell twice ("").',
      this.#next,
    );
  }
}

function isQuotedIn(raw: string, cell: string): boolean {
  return raw.includes(`"${cell.replaceAll('"', '""')}"`);
}

function unpadded(cell: string, raw: string): string {
  // csv-parse leaves the quotes on a cell with spaces after them. Its `rtrim` would refuse: "Dune" is late.
  const inner = cell.startsWith('"') ? /^"(.*)"\s+$/s.exec(cell)?.[1] : undefined;
  const text = inner !== undefined && isQuotedIn(raw, inner) && !isQuotedIn(raw, cell) ? inner : cell;
  // A cell of several lines may be code, whose indentation counts.
  return text.includes('\n') && text.trim() ? text : text.trim();
}

/** Whether a stray quote has joined several rows into one cell. */
function swallowsRows(cells: readonly string[], raw: string, delimiter: string): boolean {
  if (cells.some((cell) => cell.includes('\n') && !isQuotedIn(raw, cell))) return true;
  // Databases write tabs with no quoting, so two stray quotes can pair up around lines that are each a whole row.
  const tabs = (line: string): number => line.match(/\t/g)?.length ?? 0;
  const isWholeRow = (line: string): boolean => tabs(line) === cells.length - 1;
  return delimiter === '\t' && cells.length > 1 && (raw.match(/.+/g) ?? []).every(isWholeRow);
}
