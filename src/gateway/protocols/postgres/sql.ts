/** One thing that a statement does. */
export interface Action {
  /** `INSERT refunds`, `DROP TABLE orders`, `COMMIT` */
  name: string;
  does: 'read' | 'write' | 'begin' | 'commit' | 'rollback';
}

/** What SQL's own PREPARE has named on one connection. */
export type Prepared = Map<string, Action[]>;

const words = (text: string): Set<string> => new Set(text.split(' '));

const queries = words('SELECT WITH VALUES TABLE INSERT UPDATE DELETE MERGE (');
const writing = words('CALL DO GRANT REVOKE COMMENT REFRESH REASSIGN IMPORT SECURITY NOTIFY');
const modifiers = words('OR REPLACE GLOBAL LOCAL TEMP TEMPORARY UNLOGGED UNIQUE RECURSIVE CONSTRAINT');
const twoWordKinds = words('MATERIALIZED FOREIGN EVENT DEFAULT');
const fillers = words('IF NOT EXISTS ONLY CONCURRENTLY TABLE INTO FROM');
const explainOptions = words('ANALYZE ANALYSE VERBOSE');

/** What a text of one or more statements does, as far as its words tell. What a function does is not seen. */
export function actionsOf(sql: string, prepared: Prepared = new Map()): Action[] {
  return statementsIn(sql).flatMap((tokens) => actionsIn(tokens, prepared));
}

function actionsIn(tokens: readonly SqlToken[], prepared: Prepared): Action[] {
  const keys = keysOf(tokens);
  const [verb = '', second = ''] = keys;
  const after = (at: number): Action[] => actionsIn(tokens.slice(at), prepared);
  if (queries.has(verb)) return queryActions(tokens, keys);
  switch (verb) {
    case 'BEGIN':
    case 'START':
      return [{ name: 'BEGIN', does: 'begin' }];
    case 'COMMIT':
    case 'END':
      return [{ name: 'COMMIT', does: 'commit' }];
    case 'ROLLBACK':
    case 'ABORT':
      return [
        keys.includes('TO') ? { name: 'ROLLBACK TO', does: 'read' } : { name: 'ROLLBACK', does: 'rollback' },
      ];
    case 'CREATE':
    case 'ALTER':
    case 'DROP': {
      const at = keys.findIndex((key, index) => index > 0 && !modifiers.has(key));
      const end = at + (twoWordKinds.has(keys[at] ?? '') ? 2 : 1);
      const kind = [verb, ...keys.slice(Math.max(at, 1), end)].join(' ');
      return named(kind, keys[end] === 'ON' ? [] : namesAt(tokens, end, verb === 'DROP'), 'write');
    }
    case 'TRUNCATE':
      return named(verb, namesAt(tokens, 1, true), 'write');
    case 'COPY':
      if (second === '(') return after(2);
      return named(verb, namesAt(tokens, 1), keys.includes('FROM') ? 'write' : 'read');
    case 'EXPLAIN': {
      const from = second === '(' ? keys.indexOf(')') + 1 : 1;
      const at = keys.findIndex((key, index) => index >= Math.max(from, 1) && !explainOptions.has(key));
      const runs = at > 0 && /ANALY[SZ]E(?! (FALSE|OFF|0))/.test(keys.slice(0, at).join(' '));
      return runs ? after(at) : [{ name: verb, does: 'read' }];
    }
    case 'PREPARE':
      if (keys.includes('AS')) prepared.set(second, after(keys.indexOf('AS') + 1));
      return [{ name: verb, does: 'read' }];
    case 'EXECUTE':
      return prepared.get(second) ?? [{ name: verb, does: 'read' }];
    default:
      return named(verb, verb === 'CALL' ? namesAt(tokens, 1) : [], writing.has(verb) ? 'write' : 'read');
  }
}

/** A query is named by every table that it writes, WITH clauses included, or else by the first that it reads. */
function queryActions(tokens: readonly SqlToken[], keys: readonly string[]): Action[] {
  const writes = keys.flatMap((key, at) => {
    if (!/^(INSERT|UPDATE|DELETE|MERGE)$/.test(key) || !/^[()]?$/.test(keys[at - 1] ?? '')) return [];
    const isStatement =
      key === 'UPDATE' ? keys.includes('SET', at) : /^(INTO|FROM)$/.test(keys[at + 1] ?? '');
    return isStatement ? named(key, namesAt(tokens, at + 1), 'write') : [];
  });
  if (writes.length > 0) return writes;
  if (keys.includes('INTO')) return named('CREATE TABLE', namesAt(tokens, keys.indexOf('INTO')), 'write');
  return named('SELECT', tablesRead(tokens, keys).slice(0, 1), 'read');
}

const afterFrom = words(
  'WHERE GROUP HAVING WINDOW ORDER LIMIT FOR UNION INTERSECT EXCEPT RETURNING SET SELECT',
);

function tablesRead(tokens: readonly SqlToken[], keys: readonly string[]): string[] {
  // One for each open bracket. FROM also turns up in EXTRACT(… FROM …) and IS DISTINCT FROM.
  const levels = [{ isQuery: true, inFrom: false }];
  return keys.flatMap((key, at) => {
    const level = levels.at(-1);
    if (key === '(') levels.push({ isQuery: queries.has(keys[at + 1] ?? ''), inFrom: false });
    else if (key === ')') levels.pop();
    if (!level || /^(DISTINCT|DELETE)$/.test(keys[at - 1] ?? '')) return [];
    const opens = key === 'JOIN' || (level.isQuery && /^(FROM|TABLE|USING)$/.test(key));
    level.inFrom = opens || (level.inFrom && !afterFrom.has(key));
    return opens || (level.inFrom && key === ',') ? namesAt(tokens, at + 1) : [];
  });
}

/** What statements do beyond their step's name: each table that they read, and the other writes of an upsert, a MERGE or a TRUNCATE. */
export function otherNamesOf(sql: string): string[] {
  return statementsIn(sql).flatMap((tokens) => {
    const keys = keysOf(tokens);
    if (keys[0] === 'TRUNCATE') return namesAt(tokens, 1, true).map((table) => `DELETE ${table}`);
    if (!queries.has(keys[0] ?? '') && !/^(COPY|CREATE|DECLARE)$/.test(keys[0] ?? '')) return [];
    const verbs = keys.filter(
      (key, at) => /^(INSERT|UPDATE|DELETE)$/.test(key) && /^(DO|THEN)$/.test(keys[at - 1] ?? ''),
    );
    const written = namesAt(tokens, keys.indexOf('INTO'));
    const read = keys[0] === 'COPY' && keys[1] !== '(' ? [] : tablesRead(tokens, keys);
    return [
      ...read.map((table) => `SELECT ${table}`),
      ...verbs.flatMap((verb) => written.map((table) => `${verb} ${table}`)),
    ];
  });
}

function keysOf(tokens: readonly SqlToken[]): string[] {
  return tokens.map(({ type, text }) => (type === 'word' ? text.toUpperCase() : text));
}

function named(verb: string, names: readonly string[], does: Action['does']): Action[] {
  return names.length > 0 ? names.map((name) => ({ name: `${verb} ${name}`, does })) : [{ name: verb, does }];
}

/** Names as changes give them: folded as the server folds them, and without the schema if that is `public`. */
function namesAt(tokens: readonly SqlToken[], from: number, list = false): string[] {
  let at = from;
  while (fillers.has(tokens[at]?.text.toUpperCase() ?? '')) at++;
  const parts: string[] = [];
  for (let token = tokens[at]; token?.type === 'word' || token?.type === 'name'; token = tokens[++at]) {
    parts.push(
      token.type === 'word' ? token.text.toLowerCase() : token.text.slice(1, -1).replaceAll('""', '"'),
    );
    if (tokens[++at]?.text !== '.') break;
  }
  if (parts.length === 0) return [];
  const name = parts.slice(parts.at(-2) === 'public' ? -1 : -2).join('.');
  return [name, ...(list && tokens[at]?.text === ',' ? namesAt(tokens, at + 1, true) : [])];
}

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
