import { isDeepStrictEqual } from 'node:util';
import { HarnessError } from '../../../core/errors.ts';
import type { Json } from '../../../core/json.ts';
import type { Scope } from '../../../core/template.ts';
import { type Database, rowsOf } from './connection.ts';
import { bindStatements } from './statements.ts';

/** The rows of a check's query. */
export function query(database: Database, sql: string, scope: Scope): Json[][] {
  const [statement, ...more] = bindStatements(sql, scope);
  if (!statement || more.length > 0) throw new HarnessError('a check takes exactly one statement');
  database.exec('pragma query_only = on');
  const rows = rowsOf(database, statement);

  // To SQLite any number is less than any text, so `sum(amount) > '40'` is never true, and a rule could never be hit.
  const [numeric = statement] = bindStatements(sql, scope, true);
  if (isDeepStrictEqual(numeric, statement) || isDeepStrictEqual(rowsOf(database, numeric), rows))
    return rows;
  throw new HarnessError(
    `a variable here is digits as text, and the query would give other rows if it were a number. Type it, as in "types: { amount: number }", or write '{{amount}}' in quotes to mean text.`,
  );
}
