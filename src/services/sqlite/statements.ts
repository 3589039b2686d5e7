import type { Json } from '../../core/json.ts';
import { expand, lookUp, type Scope, tokenize } from '../../core/template.ts';

export interface Statement {
  /** With `?` for each parameter. */
  sql: string;
  parameters: Json[];
}

// A comment, a string, a quoted name, a placeholder, a word, or any other character.
const lexeme =
  /--[^\n]*|\/\*[\s\S]*?\*\/|'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|\{\{[^{}]*\}\}|\$\{[^{}]*\}|\w+|[\s\S]/g;

/**
 * Splits a script into statements, and makes each placeholder a bound parameter. A string that holds one,
 * such as `'%{{name}}%'`, is bound whole.
 */
export function bindStatements(script: string, scope: Scope): Statement[] {
  const statements: Statement[] = [];
  let current: Statement = { sql: '', parameters: [] };
  for (const [text] of script.matchAll(lexeme)) {
    if (text === ';' && !insideTrigger(current.sql)) {
      statements.push(current);
      current = { sql: '', parameters: [] };
    } else if (/^(--|\/\*)/.test(text)) current.sql += ' ';
    else {
      const parameter = parameterIn(text, scope);
      current.sql += parameter === undefined ? text : '?';
      if (parameter !== undefined) current.parameters.push(parameter);
    }
  }
  return [...statements, current].filter(({ sql }) => sql.trim() !== '');
}

function parameterIn(text: string, scope: Scope): Json | undefined {
  if (!/\{\{|\$\{/.test(text)) return undefined;
  if (/^['"]/.test(text)) {
    const quote = text.charAt(0);
    return expand(text.slice(1, -1).replaceAll(quote + quote, quote), scope);
  }
  const [token] = tokenize(text);
  return token && token.type !== 'text' ? lookUp(token, scope) : undefined;
}

/** A trigger's body holds statements of its own, up to `; END`. */
function insideTrigger(sql: string): boolean {
  return /^\s*create\s+(temp(orary)?\s+)?trigger\b/i.test(sql) && !/;\s*end\s*$/i.test(sql);
}
