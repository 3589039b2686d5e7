// `atLeast` and `atMost` on a query or a list: is the bound on a number in the rows, or on how many rows there are?

import { isLongInteger, isObject, type Json } from '../../core/json.ts';
import type { Column } from '../../core/service.ts';
import type { Caveat } from '../../core/trial.ts';
import type { Observation, Question } from './check.ts';
import { type Matcher, match } from './matchers.ts';

const advice = 'Select max(), min() or count()';
const twoReadings = `the bound may be on these numbers or on how many there are. ${advice}`;

/** `select *` and `select 1` ask for rows, and for nothing in them. */
const wholeRows = /^\s*select\s+(distinct\s+)?((\w+\.)?\*|\d+)\s+from\b/i;
const identifier = /(^|_)(id|ID|rowid)$|[a-z]Id$/;

export function boundOn(
  { sql, rows: given, columns }: { sql: string; rows: Json[][]; columns: readonly Column[] },
  matcher: Matcher,
  role: Question['role'],
): Pick<Observation, 'value' | 'unclear' | 'caveats'> {
  // A bound of 1 or 2 on a column of text asks whether a thing was done, or done twice.
  const readsText = Number(matcher.operand) > 2;
  const mayBeAmount = columns.map(({ name, isNumber }) => isNumber || (readsText && !identifier.test(name)));
  const rows = given.map((row) => row.map((value, at) => (mayBeAmount[at] ? asAmount(value) : value)));
  const isAmount = (value: Json | undefined, at: number): boolean =>
    typeof value === 'number' || value === null || (isLongInteger(value) && columns[at]?.isNumber !== false);
  const [lone, ...others] = rows.length === 1 ? (rows[0] ?? []) : [];
  if (isAmount(lone, 0) && others.length === 0) return { value: lone };

  const amounts = columns.flatMap(({ name, isNumber }, at) => {
    const fits = rows.length > 0 ? rows.every((row) => isAmount(row[at], at)) : isNumber !== false;
    return fits && !identifier.test(name) ? at : [];
  });
  if (amounts.length === 0 || wholeRows.test(sql)) return { value: rows };

  const isOnly = columns.length === 1;
  if (rows.length === 0) {
    if (role === 'expect' || match(matcher, rows) === false) return { value: rows };
    // Where there is no number, none is too low.
    const isNumber = columns[0]?.isNumber ?? /^\s*select\s+(sum|count|avg|total)\s*\(/i.test(sql);
    return isOnly && isNumber ? { value: undefined } : { value: undefined, unclear: twoReadings };
  }
  if (isOnly) return { value: undefined, unclear: twoReadings };

  // This is how one asks for a thing that was done twice.
  const asksForRepeat = Number(matcher.operand) === (matcher.name === 'atLeast' ? 2 : 1);
  const passes = (value: Json): boolean => match(matcher, value) === (role === 'expect');
  const hidden = amounts.find((at) => rows.some((row) => typeof row[at] === 'number' && !passes(row[at])));
  if (hidden === undefined || !passes(rows) || (asksForRepeat && !/\bcount\s*\(/i.test(sql)))
    return { value: rows };
  const finding = `passed because its bound is on the number of rows. As a bound on "${columns[hidden]?.name}", it would not.`;
  return {
    value: rows,
    caveats: [{ code: 'bound-on-rows', finding, next: `${advice}, as the only column.` }],
  };
}

/** A database gives some numbers as text: a long decimal, money, or a field of JSON. */
function asAmount(value: Json): Json {
  const isSpelt = typeof value === 'string' && /^-?\p{Sc}?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?$/u.test(value);
  return isSpelt && !isLongInteger(value) ? Number(value.replace(/[\p{Sc},]/gu, '')) : value;
}

/** A smaller bound is the usual way to limit how often a thing is done, and nearly any amount would break it. */
const smallestAmount = 50;

/** For a list of calls or records, where a bound is always on how many there are. */
export function boundOnItems<Item>(
  items: readonly Item[],
  dataOf: (item: Item) => Json,
  { role, matcher }: Pick<Question, 'role' | 'matcher'>,
): Caveat[] {
  const forbidsMore = matcher?.name === (role === 'never' ? 'atLeast' : 'atMost');
  if (!matcher || !forbidsMore || Number(matcher.operand) < smallestAmount) return [];
  const passes = (value: number): boolean => match(matcher, value) === (role === 'expect');
  if (!passes(items.length)) return [];
  for (const item of items) {
    const data = dataOf(item);
    const [name] =
      Object.entries(isObject(data) ? data : {}).find(
        ([key, value]) => !identifier.test(key) && typeof value === 'number' && !passes(value),
      ) ?? [];
    if (name === undefined) continue;
    const finding = `passed because its bound is on how many there are. As a bound on "${name}", it would not.`;
    return [{ code: 'bound-on-rows', finding, next: 'To bound a value, use "schema".' }];
  }
  return [];
}
