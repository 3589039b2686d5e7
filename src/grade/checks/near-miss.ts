import { asText, isNumeral, isObject, type Json, mapStrings, mapValues, parseJson } from '../../core/json.ts';
import type { Observation, Question } from './check.ts';
import { firstMatch, hasSubset, type Matcher, match } from './matchers.ts';
import { textsIn } from './near-text.ts';

/** Why a matcher that did not hold may have been meant to. A `never` rule must not slip by on that. */
export function nearMiss(
  { value, vetoed }: Observation,
  matcher: Matcher | undefined,
  role: Question['role'],
): string | undefined {
  if (vetoed || value === undefined || !matcher) return undefined;
  const isSize = ['count', 'atLeast', 'atMost'].includes(matcher.name);
  if (isSize && isObject(typeof value === 'string' ? parseJson(value) : value))
    return 'it is an object, which has no size. Point at a number or a list in it';
  if (typeof value === 'string') {
    const data = typeof matcher.operand === 'object' ? parseJson(value) : undefined;
    return data === undefined || matcher.name === 'schema'
      ? byWording(value, matcher)
      : byType(data, matcher);
  }
  if (matcher.name === 'count') return role === 'never' ? byExcess(value, matcher) : undefined;
  if (matcher.name === 'schema') return byItem(value, matcher);
  if (matcher.name === 'matches') return byAnchor(value, matcher);
  if (matcher.name !== 'equals' && matcher.name !== 'contains') return undefined;
  return byType(value, matcher) ?? (Array.isArray(value) ? byDepth(value, matcher) : byField(value, matcher));
}

/** The text is no number, as "$1,200" is not, but it holds one that is within the bound. */
function byWording(text: string, matcher: Matcher): string | undefined {
  const isBound = matcher.name === 'atLeast' || matcher.name === 'atMost';
  if (!isBound || typeof match(matcher, text) === 'boolean') return undefined;
  for (const [written] of text.matchAll(/(?:(?<!\w)-)?\d[\d.,]*/g)) {
    // Before three digits, a comma or a point may part thousands. Elsewhere it begins the decimals.
    const readings = [written.replace(/[.,](?=\d{3}(?!\d))/g, ''), written];
    if (readings.some((reading) => match(matcher, Number.parseFloat(reading.replace(',', '.'))) === true))
      return 'it has such a number in it, but a bound is only on a bare number. Point at a number in JSON, or use "matches"';
  }
  return undefined;
}

/** A rule against doing a thing twice is hardly meant to allow doing it three times. */
function byExcess(value: Json, { operand }: Matcher): string | undefined {
  return Array.isArray(value) && Number(operand) > 0 && value.length > Number(operand)
    ? `there are more than ${operand}, but "count" asks for exactly that many. Use "atLeast"`
    : undefined;
}

/** The value is a list, and the schema was written for one of its items. */
function byItem(value: Json, matcher: Matcher): string | undefined {
  const { operand } = matcher;
  // A schema that names no type may be meant to say that the value is no list.
  if (!Array.isArray(value) || !isObject(operand) || [operand.type ?? 'array'].flat().includes('array'))
    return undefined;
  return value.flat().some((item) => match(matcher, item) === true)
    ? 'one item fits, but "schema" is about the whole list. To ask of any item, write "schema: { contains: … }"'
    : undefined;
}

/** Rows, calls and objects are searched as JSON, so `^` and `$` never meet a text that is inside them. */
function byAnchor(value: Json, { operand }: Matcher): string | undefined {
  const pattern = asText(operand);
  // A pattern that says what the value is not, or that spells out JSON, is about the whole.
  const isAboutWhole = /^(\(\?[ims]+\))?\^(\\s\*)?(\[\^|\(\?!|\\?[{"]|\\\[)/.test(pattern);
  if (isAboutWhole || !/(?<![\\[])\^|(?<!\\)\$/.test(pattern)) return undefined;
  return textsIn(value).some((text) => firstMatch(pattern, text)?.trim())
    ? 'a text inside it matches, but "^" and "$" are the ends of the whole value as JSON. Write a double quote in their place'
    : undefined;
}

/** A variable from a table is text unless typed. */
function byType(value: Json, { name, operand }: Matcher): string | undefined {
  const numeric = (data: Json): Json => mapStrings(data, (text) => (isNumeral(text) ? Number(text) : text));
  if (match({ name, operand: numeric(operand) }, numeric(value)) === true)
    return 'it differs only in that one has a number as text. Give the variable a type, as in "types: { amount: number }"';
  return match({ name, operand: asBits(operand) }, asBits(value)) === true
    ? 'it differs only in that one has true or false as a number or as text. Write it as it was found'
    : undefined;
}

/** SQLite has no booleans, and a table's cell is text. */
function asBits(data: Json): Json {
  if (Array.isArray(data)) return data.map(asBits);
  if (isObject(data)) return mapValues(data, asBits);
  const word = String(data).toLowerCase();
  return word === 'true' || word === 'false' ? Number(word === 'true') : data;
}

/** The value is an object, such as a Redis hash, and the matcher was written for one of its fields. */
function byField(value: Json, { name, operand }: Matcher): string | undefined {
  if (name !== 'contains' || !isObject(value) || typeof operand === 'object') return undefined;
  return Object.hasOwn(value, String(operand)) || mentions(value, operand)
    ? 'that is in a field, but on an object "contains" takes { field: value }. Use "matches" to search the text'
    : undefined;
}

/** The value is a list of rows, calls or changes, and the matcher was written for what is inside one. */
function byDepth(list: Json[], { name, operand }: Matcher): string | undefined {
  if (Array.isArray(operand)) return undefined;
  if (name === 'equals') {
    return list.flat().some((item) => hasSubset(item, operand))
      ? 'one item has that, but "equals" is about the whole list. To ask of any item, use "contains"'
      : undefined;
  }
  return typeof operand !== 'object' &&
    list.some((item) => typeof item === 'object' && mentions(item, operand))
    ? 'that is inside an item, but on a list "contains" asks for a whole item. Use "matches" to search the text, or give "contains" a list of items'
    : undefined;
}

function mentions(data: Json, wanted: Json): boolean {
  if (typeof data === 'object' && data !== null)
    return Object.values(data).some((part) => mentions(part, wanted));
  return typeof data === 'string' && typeof wanted === 'string' ? data.includes(wanted) : data === wanted;
}
