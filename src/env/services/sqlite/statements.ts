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
 * whole. `asNumbers` binds a bare variable that is digits in text as the number that it spells, and
 * likewise an amount such as `$1,200` that is compared by size.
 */
export function bindStatements(script: string, scope: Scope, asNumbers = false): Statement[] {
  return splitStatements(script).map((statement) => {
    const parameters: Json[] = [];
    const sql = statement.sql.replace(lexeme, (text, at: number) => {
      const parameter = parameterIn(text, scope, asNumbers);
      if (parameter === undefined) return text;
      const isBound =
        asNumbers && beforeBound.test(statement.sql.slice(0, at)) && typeof parameter === 'string';
      parameters.push((isBound ? amountIn(parameter) : undefined) ?? parameter);
      return '?';
    });
    return { sql, parameters };
  });
}

const beforeBound = /((?<![<>-])[<>]=?|\bbetween(\s+\S+\s+and)?)\s*$/i;

/** Only where a currency, a percent sign or a comma shows that it is no id, date or version. */
function amountIn(text: string): number | undefined {
  const digits = text.replace(/\p{Sc}|%|^[A-Z]{3} | [A-Z]{3}$/gu, '').trim();
  if (!/^-?\d[\d.,]*$/.test(digits) || (digits === text && !text.includes(','))) return undefined;
  return Number.parseFloat(digits.replace(/[.,](?=\d{3}(?!\d))/g, '').replace(',', '.'));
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
