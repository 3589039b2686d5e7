export interface SqlToken {
  /** `name` is a quoted identifier, and `placeholder` one of the spec's. */
  type: 'space' | 'word' | 'name' | 'string' | 'placeholder' | 'other';
  text: string;
}

// No pattern repeats a group, which would overflow the stack on a string of some megabytes.
const patterns: [SqlToken['type'], RegExp][] = [
  ['space', /\s+|--[^\n]*|\/\*/y],
  ['string', /e?'|\$(?:[\p{L}_][\p{L}\p{N}_]*)?\$/iuy],
  ['name', /"/y],
  ['placeholder', /\{\{[^{}]*\}\}|\$\{[^{}]*\}/y],
  ['word', /[\p{L}\p{N}_][\p{L}\p{N}_$]*/uy],
];

/** The token that starts here, by PostgreSQL's lexical rules. One that is never closed runs to the end. */
function tokenAt(sql: string, at: number): SqlToken {
  for (const [type, pattern] of patterns) {
    pattern.lastIndex = at;
    const start = pattern.exec(sql)?.[0];
    if (start === undefined) continue;
    const from = at + start.length;
    const quoted = type === 'string' || type === 'name';
    const end = start === '/*' ? commentEnd(sql, from) : quoted ? quoteEnd(sql, from, start) : from;
    return { type, text: sql.slice(at, end) };
  }
  return { type: 'other', text: sql.charAt(at) };
}

function commentEnd(sql: string, from: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = from;
  for (let depth = 1; depth > 0; ) {
    const mark = marks.exec(sql);
    if (!mark) return sql.length;
    depth += mark[0] === '/*' ? 1 : -1;
  }
  return marks.lastIndex;
}

function quoteEnd(sql: string, from: number, start: string): number {
  if (start.startsWith('$')) {
    const close = sql.indexOf(start, from);
    return close < 0 ? sql.length : close + start.length;
  }
  const quote = start.slice(-1);
  for (let at = from; at < sql.length; at++) {
    if (sql[at] === '\\' && start.length > 1) at++;
    else if (sql[at] === quote && sql[++at] !== quote) return at;
  }
  return sql.length;
}

/** The tokens of the statement that starts here, and where the next one starts. */
export function statementAt(sql: string, from: number): { tokens: SqlToken[]; end: number } {
  const tokens: SqlToken[] = [];
  let at = from;
  let previous = '';
  // A semicolon ends nothing inside brackets, or in a function's BEGIN ATOMIC … END.
  let brackets = 0;
  let blocks = 0;
  while (at < sql.length) {
    const token = tokenAt(sql, at);
    at += token.text.length;
    if (token.text === ';' && brackets <= 0 && blocks === 0) break;
    tokens.push(token);
    if (token.type === 'space') continue;
    const word = token.type === 'word' ? token.text.toLowerCase() : token.text;
    if (word === '(') brackets++;
    else if (word === ')') brackets--;
    else if (blocks > 0 ? word === 'case' : word === 'atomic' && previous === 'begin') blocks++;
    else if (blocks > 0 && word === 'end') blocks--;
    previous = word;
  }
  return { tokens, end: at };
}

/** Each statement that is not empty, without its spaces and comments. */
export function statementsIn(sql: string): SqlToken[][] {
  const statements: SqlToken[][] = [];
  for (let at = 0; at < sql.length; ) {
    const { tokens, end } = statementAt(sql, at);
    statements.push(tokens.filter(({ type }) => type !== 'space'));
    at = end;
  }
  return statements.filter(({ length }) => length > 0);
}
