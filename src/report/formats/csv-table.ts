type Field = string | number | boolean | null | undefined;

/** Each column's heading, and how to read it from a row. */
export type Columns<Row> = Record<string, (row: Row) => Field>;

/** What a spreadsheet takes for a formula: these signs or their full-width forms, even after blanks. */
const FORMULA = /^[\s\p{Cf}]*[=+\-@＝＋－＠]|^[\t\r\n]/u;

/** Control characters other than tabs and line breaks. A NUL alone makes many readers refuse the file. */
const CONTROL = /[^\P{Cc}\t\r\n]/gu;

/** An RFC 4180 table with a heading row. */
export function csvTable<Row>(columns: Columns<Row>, rows: readonly Row[]): string {
  const readers = Object.values(columns);
  const lines = rows.map((row) => readers.map((read) => field(read(row))));
  return [Object.keys(columns), ...lines].map((line) => `${line.join(',')}\r\n`).join('');
}

function field(value: Field): string {
  if (typeof value !== 'string') return String(value ?? '');
  const text = value.replace(CONTROL, '\uFFFD');
  // Where the list separator is a semicolon, a spreadsheet begins a new cell after each one, whatever the quotes.
  const split = text.replace(/;(?=[ "]*[=+\-@])/g, ";'");
  return `"${FORMULA.test(text) ? "'" : ''}${split.replaceAll('"', '""')}"`;
}
