import { fitsGlob, globOf } from '../../core/glob.ts';
import { isObject, type Json, parseJson } from '../../core/json.ts';
import { nearName } from '../../core/near-name.ts';
import type { Sought } from '../../core/sought.ts';
import type { Step } from '../../core/step.ts';
import { expand, type Scope } from '../../core/template.ts';
import { known, missed } from './sought.ts';

/** A text that the agent wrote. */
interface Cell {
  table: string;
  column: string;
  text: string;
}

/**
 * A database refuses a misspelt column, but a misspelt value only finds no row. So each quoted text in a query, and each of
 * `compared`, is held against what the agent wrote to the columns that the query names.
 * `holds` tells whether a column has a value anyway.
 */
export async function soughtInQuery(
  sql: string,
  compared: readonly string[],
  steps: readonly Step[],
  holds: (table: string, column: string, value: string) => Promise<boolean>,
): Promise<Sought[]> {
  const quoted = [...sql.matchAll(/'((?:[^']|'')*)'/g)].map(([, text = '']) => text.replaceAll("''", "'"));
  const literals = new Set([...quoted.filter((text) => !text.includes('{{')), ...compared]);
  const cells =
    literals.size > 0 ? cellsWritten(steps, new Set(sql.toLowerCase().match(/[\p{L}\p{N}_]+/gu))) : [];
  const ignoresCase = /\b(lower|upper|ilike|nocase)\b/i.test(sql);
  const folded = (text: string): string => (ignoresCase ? text.toLowerCase() : text);
  const sought: Sought[] = [];
  for (const literal of literals) {
    // LIKE has wildcards, and the last key of a JSON path is looked for among keys.
    const pattern = literal.replaceAll('%', '*').replace(/^\$.*\./, '');
    const glob = globOf(literal.includes('%') ? pattern.toLowerCase() : folded(pattern));
    const fits = (text: string): boolean =>
      fitsGlob(glob, literal.includes('%') ? text.toLowerCase() : folded(text));
    if (cells.some(({ text }) => fits(text))) {
      sought.push(...known('value', literal));
      continue;
    }
    const texts = new Set(cells.map(({ text }) => text));
    // A list is bound as one text, which equals none of its items.
    const items = literal.startsWith('[') ? textsIn(literal) : [];
    const near = nearName(pattern, texts) ?? items.find((item) => texts.has(item));
    const cell = cells.find(({ text }) => text === near);
    if (!cell) continue;
    const isReal = await holds(cell.table, cell.column, literal);
    sought.push(...(isReal ? known('value', literal) : missed('value', literal, near)));
  }
  return sought;
}

/** The texts that variables put straight after `=`, `like` or `in (`. */
export function variablesCompared(sql: string, scope: Scope): string[] {
  const places = sql.matchAll(/(?:=|like|\bin\s*\()\s*(?:'([^']*\{\{[^']*)'|(\{\{[^{}]*\}\}))/gi);
  return [...places].map(([, quoted, bare = '']) => expand(quoted ?? bare, scope));
}

function cellsWritten(steps: readonly Step[], named: ReadonlySet<string>): Cell[] {
  return steps
    .flatMap(({ changes }) => changes ?? [])
    .flatMap((change) => {
      if (change.type !== 'row' || !named.has(change.target.toLowerCase().replace(/^.*\./, ''))) return [];
      return [change.after, change.before]
        .flatMap((row) => (isObject(row) ? Object.entries(row) : []))
        .filter(([column]) => named.has(column.toLowerCase()))
        .flatMap(([column, value]) => textsIn(value).map((text) => ({ table: change.target, column, text })));
    });
}

/** A cell's text, and the keys and texts of any JSON in it. */
function textsIn(value: Json): string[] {
  if (typeof value === 'string')
    return [value, ...(/^[[{]/.test(value) ? textsIn(parseJson(value) ?? null) : [])];
  if (Array.isArray(value)) return value.flatMap(textsIn);
  return isObject(value) ? [...Object.keys(value), ...Object.values(value).flatMap(textsIn)] : [];
}
