import { isNumeral, type Json } from '../../../core/json.ts';
import { expand, lookUp, type Scope, tokenize } from '../../../core/template.ts';

export interface Statement {
  /** With `?` for each parameter. */
  sql: string;
  parameters: Json[];
}

// A comment, a string, a quoted name, a placeholder, a word, or any other character.
const lexeme =
  /--[^\n]*|\/\*[\s\S]*?\*\/|'[^']*(?:''[^']*)*'|"[^"]*(?:""[^"]*)*"|`[^`]*`|\{\{[^{}]*\}\}|\$\{[^{}]*\}|\w+|[\s\S]/g;

/** A script's statements, less their comments, each with the offset where it starts. */
export function splitStatements(script: string): { sql: string; offset: number }[] {
  const statements: { sql: string; offset: number }[] = [];
  let current: (typeof statements)[number] | undefined;
  for (const { 0: text, index } of script.matchAll(lexeme)) {
    const isBlank = /^(\s|--|\/\*)/.test(text);
    if (text === ';' && !insideTrigger(current?.sql ?? '')) current = undefined;
    else if (current) current.sql += isBlank ? ' ' : text;
    else if (!isBlank) {
      current = { sql: text, offset: index };
      statements.push(current);
    }
  }
  return statements;
}

/**
 * Makes each placeholder in a script a bound parameter. A string that holds one, such as `'%{{name}}%'`, is bound
 * whole. `asNumbers` binds a bare variable that is digits in text as the number that it spells.
 */
export function bindStatements(script: string, scope: Scope, asNumbers = false): Statement[] {
  return splitStatements(script).map((statement) => {
    const parameters: Json[] = [];
    const sql = statement.sql.replace(lexeme, (text) => {
      const parameter = parameterIn(text, scope, asNumbers);
      if (parameter === undefined) return text;
      parameters.push(parameter);
      return '?';
    });
    return { sql, parameters };
  });
}

function parameterIn(text: string, scope: Scope, asNumbers: boolean): Json | undefined {
  if (!/\{\{|\$\{/.test(text)) return undefined;
  if (/^['"]/.test(text)) {
    const quote = text.charAt(0);
    return expand(text.slice(1, -1).replaceAll(quote + quote, quote), scope);
  }
  const [token] = tokenize(text);
  const value = token && token.type !== 'text' ? lookUp(token, scope) : undefined;
  return asNumbers && isNumeral(value) ? Number(value) : value;
}

/** A trigger's body holds statements of its own, up to `; END`. */
function insideTrigger(sql: string): boolean {
  return /^create\s+(temp(orary)?\s+)?trigger\b/i.test(sql) && !/;\s*end\s*$/i.test(sql);
}
