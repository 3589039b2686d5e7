import { type SqlToken, statementsIn } from './tokens.ts';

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
  const keys = tokens.map(({ type, text }) => (type === 'word' ? text.toUpperCase() : text));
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
  // FROM also turns up in EXTRACT(… FROM …) and IS DISTINCT FROM.
  const inQuery = [true];
  for (const [at, key] of keys.entries()) {
    if (key === '(') inQuery.push(queries.has(keys[at + 1] ?? ''));
    else if (key === ')') inQuery.pop();
    else if ((key === 'FROM' || key === 'TABLE') && inQuery.at(-1) && keys[at - 1] !== 'DISTINCT') {
      const names = namesAt(tokens, at + 1);
      if (names.length > 0) return named('SELECT', names, 'read');
    }
  }
  return [{ name: 'SELECT', does: 'read' }];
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
