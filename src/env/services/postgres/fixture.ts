import type pg from 'pg';
import { messageOf } from '../../../core/errors.ts';
import { asText, type Json } from '../../../core/json.ts';
import { expand, lookUp, placeholdersIn, type Scope, tokenize } from '../../../core/template.ts';
import { type SqlToken, statementAt } from '../../../gateway/protocols/postgres/sql.ts';
import { copyInto } from './driver.ts';

// What a dump says of its own server's roles and settings. Here everything belongs to the trial's role.
const leftOut = [
  /^alter\s.*\sowner\s+to\s+(\w+|"[^"]*")$/is,
  /^(grant|revoke|alter\s+default\s+privileges|(re)?set\s+session\s+authorization)\b/i,
  /^(set\s+transaction_timeout|comment\s+on\s+extension)\b/i,
  /^\\(un)?restrict\b/,
];

/** Runs a fixture as `role`. `source` names it in an error. */
export async function loadFixture(
  client: pg.Client,
  role: string,
  statements: readonly ScriptStatement[],
  source: string,
): Promise<void> {
  const kept = statements.filter(({ sql }) => !leftOut.some((pattern) => pattern.test(sql)));
  const inserts = (at: number): boolean => /^insert\b/i.test(kept[at]?.sql ?? '');
  let inTransaction = false;
  await client.query(`set role ${role}`);
  for (const [at, statement] of kept.entries()) {
    // A run of inserts shares one transaction, because a snapshot's cost grows with the number that wrote a table.
    const batches = !inTransaction && inserts(at);
    try {
      if (batches && !inserts(at - 1) && inserts(at + 1)) await client.query('begin');
      await runStatement(client, role, statement);
      if (batches && inserts(at - 1) && !inserts(at + 1)) await client.query('commit');
    } catch (error) {
      throw new Error(`${source}:${statement.line}: ${messageOf(error)}`);
    }
    if (/^(begin|start)\b/i.test(statement.sql)) inTransaction = true;
    else if (/^(commit|end|abort|rollback(?!.*\bto\b))\b/is.test(statement.sql)) inTransaction = false;
  }
  if (inTransaction) throw new Error(`${source}: it begins a transaction and never commits it`);
  // A dump empties search_path, among other things.
  await client.query('discard all');
}

async function runStatement(
  client: pg.Client,
  role: string,
  { sql, parameters, rows }: ScriptStatement,
): Promise<void> {
  if (/^(\\c(onnect)?|(create|alter|drop)\s+database)\b/i.test(sql))
    throw new Error(
      'Seatrial makes the database itself. Remove this, or dump one database without --create.',
    );
  if (sql.startsWith('\\'))
    throw new Error(`${sql.split(/\s/)[0]} is a command of psql's, not SQL. Remove it.`);
  if (rows !== undefined) return copyInto(client, sql, rows);
  // Many extensions can only be installed by a superuser.
  const installs = /^create\s+extension\b/i.test(sql);
  await client.query(installs ? `reset role; ${sql}; set role ${role}` : sql, parameters);
}

interface ScriptStatement {
  /** With `$1` and so on for its parameters, and no comments. It may be one of psql's own commands. */
  sql: string;
  parameters: (string | null)[];
  line: number;
  /** The lines that follow `COPY … FROM STDIN`. */
  rows?: string;
}

/**
 * Splits a script as psql would. With a scope, each placeholder becomes a bound parameter, and a string that
 * holds one, such as `'%{{name}}%'`, is bound whole.
 */
export function readScript(script: string, scope?: Scope): ScriptStatement[] {
  const statements: ScriptStatement[] = [];
  let line = 1;
  let at = 0;
  const advance = (to: number): void => {
    for (; at < to; at++) if (script[at] === '\n') line++;
  };
  const find = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    return pattern.exec(script);
  };
  while (at < script.length) {
    const skipped = find(/\s+|--[^\n]*|(\\[^\n]*)/y);
    if (skipped) {
      if (skipped[1]) statements.push({ sql: skipped[1].trim(), parameters: [], line });
      advance(at + skipped[0].length);
      continue;
    }
    const { tokens, end } = statementAt(script, at);
    const statement: ScriptStatement = { ...bind(tokens, scope), line };
    advance(end);
    if (/^copy\s.*\bfrom\s+stdin\b/is.test(statement.sql)) {
      advance(script.indexOf('\n', at) + 1 || script.length);
      const mark = find(/(?<=\n)\\\.(?=\r?\n|$)/g);
      statement.rows = script.slice(at, mark?.index);
      advance(mark ? mark.index + 2 : script.length);
    }
    if (statement.sql) statements.push(statement);
  }
  return statements;
}

function bind(tokens: readonly SqlToken[], scope?: Scope): Pick<ScriptStatement, 'sql' | 'parameters'> {
  const parameters: (string | null)[] = [];
  const texts = tokens.map((token) => {
    if (token.type === 'space') return token.text.includes('\n') ? '\n' : ' ';
    const value = scope && parameterIn(token, scope);
    if (value !== undefined) return `$${parameters.push(value === null ? null : asText(value))}`;
    return scope ? token.text.replace(/\\(\{\{|\$\{)/g, '$1') : token.text;
  });
  return { sql: texts.join('').trim(), parameters };
}

function parameterIn({ type, text }: SqlToken, scope: Scope): Json | undefined {
  if (type === 'word' || type === 'other' || placeholdersIn(text).length === 0) return undefined;
  const [first] = tokenize(text);
  if (type === 'placeholder' && first && first.type !== 'text') return lookUp(first, scope);
  if (text.startsWith("'")) return expand(text.slice(1, -1).replaceAll("''", "'"), scope);
  throw new Error(`a variable can stand alone or in a plain 'string', but cannot be bound inside ${text}`);
}
