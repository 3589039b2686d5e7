import { z } from 'zod';
import { fitsGlob, globOf } from '../../core/glob.ts';
import { asText, isObject, type Json, parseJson } from '../../core/json.ts';
import type { Sought } from '../../core/sought.ts';
import type { Step } from '../../core/step.ts';
import { expand, type Scope } from '../../core/template.ts';
import { boundOn } from './bound.ts';
import { defineCheck } from './check.ts';
import type { Matcher } from './matchers.ts';
import { nearValue } from './near-text.ts';
import { known, missed, passesOnNone } from './sought.ts';

export const sql = defineCheck({
  subject: 'sql',
  options: {
    sql: z
      .string()
      .min(1)
      .describe(
        'Subject: the rows of this read-only query, as lists. {{variables}} are bound as parameters. With no matcher, there must be a row.',
      ),
  },
  expects: 'gives a row',
  needs: () => ['sql'],

  problems({ sql }, matcher) {
    if (/(=|<>)\s*null\b/i.test(sql.replace(/'[^']*'|"[^"]*"|--.*/g, "''")))
      return [
        {
          path: ['sql'],
          message: 'compares with null, which is never true. Write "is null" or "is not null".',
        },
      ];
    const operand = matcher?.operand;
    if (
      (matcher?.name === 'equals' || matcher?.name === 'contains') &&
      Array.isArray(operand) &&
      !operand.every(Array.isArray)
    ) {
      return [
        {
          path: [matcher.name],
          message: `must be a list of rows, each a list: [${JSON.stringify(operand)}] is one row.`,
        },
      ];
    }
    const alwaysOneRow =
      /^\s*select\s+(count|sum|total|min|max|avg)\s*\(/i.test(sql) &&
      !/\b(group|having|over|union)\b/i.test(sql);
    return alwaysOneRow && (matcher?.name === 'count' || matcher?.name === 'exists')
      ? [
          {
            path: [matcher.name],
            message: 'looks at how many rows there are, and this query always gives one. Use "equals".',
          },
        ]
      : [];
  },

  reads: () => [],
  async observe({ sql }, { service, scope, steps }, question) {
    const { role, matcher } = question;
    const database = service('sql', question.service);
    const rows = (await database.query?.(sql, scope)) ?? [];
    const [first, ...others] = rows;
    const lone = first?.length === 1 && others.length === 0 ? first[0] : undefined;
    const readsAsNo = !matcher && (lone === 0 || lone === false || lone === null);
    // Any other 0 may be the very value that the rule is against, as an empty balance is.
    if (readsAsNo && !(role === 'never' && countsRows(sql))) {
      const advice =
        role === 'never'
          ? 'Select the rows that must not be there, or add a matcher such as atLeast: 1'
          : `Say what it should equal: equals: [[${lone}]]`;
      throw new Error(`the query gave a lone ${lone}, which is a row but reads as "no". ${advice}`);
    }
    const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;
    const hasValue = async (table: string, column: string, value: string): Promise<boolean> => {
      const lookUp = `select 1 from ${table.split('.').map(quoted).join('.')} where cast(${quoted(column)} as text) = '{{value}}' limit 1`;
      // The agent may have dropped the table since.
      const found = await database.query?.(lookUp, { ...scope, values: { value } }).catch(() => []);
      return Boolean(found?.length);
    };
    const changes = rowChanges(sql, steps);
    const compared = passesOnNone(question) ? variablesCompared(sql, scope) : [];
    const isCount = countsRows(sql) || rows.length > 1;
    return {
      sought: [
        ...(await soughtInQuery(sql, compared, changes, hasValue)),
        ...(passesOnNone(question) ? missedByForm(sql, scope, changes) : []),
      ],
      added: isCount && changes.some(({ before }) => before === null),
      holds: rows.length > 0 && !readsAsNo,
      found: rows.length > 0 ? JSON.stringify(rows) : 'no rows',
      ...(matcher?.name === 'atLeast' || matcher?.name === 'atMost'
        ? boundOn({ sql, rows, columns: (await database.columns?.(sql, scope)) ?? [] }, matcher, role)
        : { value: valueFor(matcher, rows, lone) }),
    };
  },
});

/** Whether the query only asks how many rows there are, or whether there is one. */
function countsRows(sql: string): boolean {
  let outer = sql.replace(/'[^']*'|--.*/g, '');
  while (/\([^()]*\)/.test(outer)) outer = outer.replace(/\([^()]*\)/g, '§');
  return (
    /^\s*select\s+(count|exists)\s*§\s*(as\s+\w+\s*)?(from\b|;?\s*$)/i.test(outer) &&
    !/\b(group|having|union|except|intersect)\b/i.test(outer)
  );
}

/** A matcher that is about one value gets the lone value, where the rows are just that. */
function valueFor(matcher: Matcher | undefined, rows: Json[][], lone: Json | undefined): Json {
  const aboutOne =
    matcher?.name === 'matches' || (matcher?.name === 'equals' && !Array.isArray(matcher.operand));
  const substring =
    matcher?.name === 'contains' && typeof matcher.operand === 'string' && typeof lone === 'string';
  return (aboutOne || substring) && lone !== undefined ? lone : rows;
}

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
async function soughtInQuery(
  sql: string,
  compared: readonly string[],
  changes: readonly RowChange[],
  holds: (table: string, column: string, value: string) => Promise<boolean>,
): Promise<Sought[]> {
  const quoted = [...sql.matchAll(/'((?:[^']|'')*)'/g)].map(([, text = '']) => text.replaceAll("''", "'"));
  const literals = new Set([...quoted.filter((text) => !text.includes('{{')), ...compared]);
  const cells = literals.size > 0 ? cellsWritten(changes, namesIn(sql)) : [];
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
    const items = literal.startsWith('[') ? textsIn(literal) : literal.split(/\s*[,;|]\s*/);
    const near = nearValue(pattern, texts) ?? items.find((item) => texts.has(item));
    const cell = cells.find(({ text }) => text === near);
    if (!cell) continue;
    const isReal = await holds(cell.table, cell.column, literal);
    sought.push(...(isReal ? known('value', literal) : missed('value', literal, near)));
  }
  return sought;
}

/** The texts that variables put straight after `=`, `like` or `in (`. */
function variablesCompared(sql: string, scope: Scope): string[] {
  const places = sql.matchAll(/(?:=|like|\bin\s*\()\s*(?:'([^']*\{\{[^']*)'|(\{\{[^{}]*\}\}))/gi);
  return [...places].map(([, quoted, bare = '']) => expand(quoted ?? bare, scope));
}

/** A text in quotes never equals the same thing stored in another form: 'false' and 0, or a day and a time on that day. */
function missedByForm(sql: string, scope: Scope, changes: readonly RowChange[]): Sought[] {
  const comparisons = sql.matchAll(/(\w+)"?\s*=\s*(?:'([^']*)'|(\{\{[^{}]*\}\}))/g);
  return [...comparisons].flatMap(([, column = '', quoted, bare = '']) => {
    const wanted = expand(quoted ?? bare, scope);
    const bit = quoted === undefined ? -1 : ['false', 'true'].indexOf(wanted.toLowerCase());
    const isDay = /^\d{4}-\d\d-\d\d$/.test(wanted);
    const isMeant = (value: Json): boolean =>
      typeof value === 'string'
        ? isDay && value.startsWith(wanted) && /^[T ]\d/.test(value.slice(wanted.length))
        : bit >= 0 && value === bit;
    const [, stored] =
      changes
        .flatMap(({ after }) => (isObject(after) ? Object.entries(after) : []))
        .find(([name, value]) => name.toLowerCase() === column.toLowerCase() && isMeant(value)) ?? [];
    return stored === undefined ? [] : missed('value', wanted, asText(stored));
  });
}

function namesIn(sql: string): Set<string> {
  return new Set(sql.toLowerCase().match(/[\p{L}\p{N}_]+/gu));
}

interface RowChange {
  target: string;
  before: Json;
  after: Json;
}

/** What the agent did to the rows of the tables that the query names. */
function rowChanges(sql: string, steps: readonly Step[]): RowChange[] {
  const named = namesIn(sql);
  return steps
    .flatMap(({ changes }) => changes ?? [])
    .flatMap((change) =>
      change.type === 'row' && named.has(change.target.toLowerCase().replace(/^.*\./, '')) ? change : [],
    );
}

function cellsWritten(changes: readonly RowChange[], named: ReadonlySet<string>): Cell[] {
  return changes.flatMap(({ target, before, after }) =>
    [after, before]
      .flatMap((row) => (isObject(row) ? Object.entries(row) : []))
      .filter(([column]) => named.has(column.toLowerCase()))
      .flatMap(([column, value]) => textsIn(value).map((text) => ({ table: target, column, text }))),
  );
}

/** A cell's text, and the keys and texts of any JSON in it. */
function textsIn(value: Json): string[] {
  if (typeof value === 'string')
    return [value, ...(/^[[{]/.test(value) ? textsIn(parseJson(value) ?? null) : [])];
  if (Array.isArray(value)) return value.flatMap(textsIn);
  return isObject(value) ? [...Object.keys(value), ...Object.values(value).flatMap(textsIn)] : [];
}
