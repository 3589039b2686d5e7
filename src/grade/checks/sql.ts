import { z } from 'zod';
import type { Json } from '../../core/json.ts';
import { defineCheck, type Observation } from './check.ts';
import type { Matcher } from './matchers.ts';
import { passesOnNone } from './sought.ts';
import { soughtInQuery, variablesCompared } from './sql-literals.ts';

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
    const database = service('sql', question.service);
    const rows = (await database.query?.(sql, scope)) ?? [];
    const [first, ...others] = rows;
    const lone = first?.length === 1 && others.length === 0 ? first[0] : undefined;
    if (!question.matcher && (lone === 0 || lone === false || lone === null)) {
      throw new Error(
        `the query gave a lone ${lone}, which is a row but reads as "no". Say what it should equal: equals: [[${lone}]]`,
      );
    }
    const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;
    const hasValue = async (table: string, column: string, value: string): Promise<boolean> => {
      const lookUp = `select 1 from ${table.split('.').map(quoted).join('.')} where cast(${quoted(column)} as text) = '{{value}}' limit 1`;
      // The agent may have dropped the table since.
      const found = await database.query?.(lookUp, { ...scope, values: { value } }).catch(() => []);
      return Boolean(found?.length);
    };
    return {
      sought: await soughtInQuery(
        sql,
        passesOnNone(question) ? variablesCompared(sql, scope) : [],
        steps,
        hasValue,
      ),
      holds: rows.length > 0,
      found: rows.length > 0 ? JSON.stringify(rows) : 'no rows',
      ...valueFor(question.matcher, rows, lone),
    };
  },
});

/** A matcher that is about one value gets the lone value, where the rows are just that. */
function valueFor(
  matcher: Matcher | undefined,
  rows: Json[][],
  lone: Json | undefined,
): Pick<Observation, 'value' | 'unsure'> {
  if (matcher?.name === 'atLeast' || matcher?.name === 'atMost') {
    const numbers =
      rows.length > 0 &&
      rows.every((row) => row.length === 1 && (typeof row[0] === 'number' || row[0] === null));
    // With several numbers, there is no telling whether the bound is on them or on how many there are.
    return numbers ? { value: lone, unsure: lone === undefined } : { value: rows };
  }
  const aboutOne =
    matcher?.name === 'matches' || (matcher?.name === 'equals' && !Array.isArray(matcher.operand));
  const substring =
    matcher?.name === 'contains' && typeof matcher.operand === 'string' && typeof lone === 'string';
  return { value: (aboutOne || substring) && lone !== undefined ? lone : rows };
}
