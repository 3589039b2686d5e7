import { asText, type Json } from '../../../core/json.ts';
import { expand, lookUp, placeholdersIn, type Scope, tokenize } from '../../../core/template.ts';
import { type SqlToken, statementAt } from '../../../gateway/protocols/postgres/tokens.ts';

export interface ScriptStatement {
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
