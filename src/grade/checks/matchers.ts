import { isDeepStrictEqual } from 'node:util';
import { type Schema, Validator } from '@cfworker/json-schema';
import { z } from 'zod';
import {
  asText,
  isLongInteger,
  isNumeral,
  isObject,
  type Json,
  type JsonObject,
  mapStrings,
  parseJson,
  parseRoundedJson,
} from '../../core/json.ts';
import { jsonSchema } from '../../core/schemas.ts';
import { expand, expandJson, type Scope } from '../../core/template.ts';
import { clipped, escapeRegExp } from '../../core/text.ts';
import { runPattern } from '../../core/user-code.ts';

const notNumber = 'must be a number, or one {{variable}}.';
const variable = z.string().regex(/^\{\{[^{}]+\}\}$/, notNumber);
// A spec's integers past 2^53 are read as text.
const amount = z.union([z.number(), z.string().regex(/^(\{\{[^{}]+\}\}|-?\d{16,})$/, notNumber)]);

export const matcherOptions = {
  equals: jsonSchema.describe(
    'Matcher: the value is exactly this. The number 40 does not equal the text 40.',
  ),
  contains: jsonSchema.describe(
    'Matcher: the value has this substring, or this subset of an object or list.',
  ),
  matches: z
    .string()
    .describe(
      'Matcher: the value matches this regular expression. Start it with "(?i)", "(?m)" or "(?s)" for those flags.',
    ),
  schema: z.record(z.string(), jsonSchema).describe('Matcher: the value fits this JSON Schema.'),
  count: z
    .union([z.int().min(0), variable])
    .describe('Matcher: there are exactly this many rows, calls or items.'),
  atLeast: amount.describe('Matcher: the number, or the length of the list, is at least this.'),
  atMost: amount.describe('Matcher: the number, or the length of the list, is at most this.'),
  exists: z.boolean().describe('Matcher: the value is there (true), or is not (false).'),
};

export interface Matcher {
  name: keyof typeof matcherOptions;
  operand: Json;
}

export const matcherNames = Object.keys(matcherOptions) as Matcher['name'][];

export function matcherOf(check: Readonly<Record<string, unknown>>): Matcher | undefined {
  const name = matcherNames.find((key) => check[key] !== undefined);
  return name && { name, operand: check[name] as Json };
}

/** The matcher with its variables filled in. In a regular expression a value stands for itself. */
export function filledIn({ name, operand }: Matcher, scope: Scope): Matcher {
  return {
    name,
    operand: name === 'matches' ? expand(asText(operand), scope, escapeRegExp) : expandJson(operand, scope),
  };
}

export function describeMatcher({ name, operand }: Matcher): string {
  if (name === 'exists') return operand ? 'exists' : 'does not exist';
  return `${name} ${clipped(name === 'matches' ? `/${operand}/` : JSON.stringify(operand), 300)}`;
}

/** Whether the value matches, for any matcher but `exists`. Text is the reason why the matcher cannot be asked of such a value. */
export function match({ name, operand }: Matcher, value: Json): boolean | string {
  // Text that holds JSON is read as JSON wherever the matcher asks for more than text.
  const parsed = typeof value === 'string' ? parseJson(value) : undefined;
  const data = parsed === undefined ? value : parsed;
  switch (name) {
    case 'equals':
      return isDeepStrictEqual(
        typeof operand === 'string' && !isLongInteger(operand) ? value : data,
        operand,
      );
    case 'contains':
      return contains(typeof operand === 'object' ? data : value, operand);
    case 'matches':
      return firstMatch(asText(operand), asText(value)) !== undefined;
    case 'schema':
      return readingsOf(value, data, operand).some((reading) => fitsSchema(reading, operand));
    case 'count':
      return Array.isArray(data) ? data.length === numberOf(operand) : 'only a list can be counted';
    default: {
      const size = Array.isArray(data) ? data.length : amountIn(data);
      if (size === undefined) return data === null ? false : 'it is neither a number nor a list';
      return name === 'atLeast' ? size >= numberOf(operand) : size <= numberOf(operand);
    }
  }
}

function contains(value: Json, wanted: Json): boolean | string {
  if (wanted === '') throw new Error('"contains" is empty once its variables are filled in');
  if (typeof value === 'string' && typeof wanted !== 'object') return value.includes(String(wanted));
  if (Array.isArray(value) && !Array.isArray(wanted)) return hasSubset(value.flat(), [wanted]);
  const alike = Array.isArray(value) ? Array.isArray(wanted) : isObject(value) && isObject(wanted);
  return alike
    ? hasSubset(value, wanted)
    : `it cannot contain ${JSON.stringify(wanted)}, which is of another type`;
}

/** A variable from a table is text unless typed. */
function numberOf(operand: Json): number | bigint {
  const number = amountIn(typeof operand === 'string' ? parseJson(operand) : operand);
  if (number === undefined) throw new Error(`${JSON.stringify(operand)} is not a number`);
  return number;
}

function amountIn(value: Json | undefined): number | bigint | undefined {
  if (isLongInteger(value)) return BigInt(String(value));
  return typeof value === 'number' ? value : undefined;
}

export function firstMatch(source: string, text: string): string | undefined {
  return runPattern(`/${source}/`, () => regExpOf(source).exec(text)?.[0]);
}

export function regExpOf(source: string): RegExp {
  const [, flags = '', rest = source] = /^\(\?([ims]+)\)(.*)$/s.exec(source) ?? [];
  return new RegExp(rest, /\\[pP]\{/.test(rest) ? `${flags}u` : flags);
}

type Same = (found: Json, wanted: Json) => boolean;

/** A query, a form or a Redis value has only text, so 40 there is "40" or "40.00", and Python sends true as "True". */
export function sameOnWire(found: Json, wanted: Json): boolean {
  if (typeof wanted === 'number' && isNumeral(found)) return Number(found) === wanted;
  if (typeof wanted === 'boolean' && typeof found === 'string') return found.toLowerCase() === String(wanted);
  return found === wanted || (typeof found !== 'object' && String(found) === String(wanted));
}

/** Whether `found` has all that `wanted` has, at any depth. Each wanted item of a list needs an item of its own. */
export function hasSubset(found: Json | undefined, wanted: Json, same: Same = (a, b) => a === b): boolean {
  if (found === undefined) return false;
  if (isObject(wanted)) {
    return (
      isObject(found) &&
      Object.entries(wanted).every(
        ([key, value]) => Object.hasOwn(found, key) && hasSubset(found[key], value, same),
      )
    );
  }
  if (!Array.isArray(wanted)) return same(found, wanted);
  return (
    Array.isArray(found) &&
    pairsOff(wanted.length, found.length, (w, f) => hasSubset(found[f], wanted[w] ?? null, same))
  );
}

/** Kuhn's bipartite matching: taking the first fit for each could use up the only fit for a later one. */
function pairsOff(wanted: number, found: number, fits: (wanted: number, found: number) => boolean): boolean {
  const partner = new Map<number, number>();
  function place(item: number, tried: Set<number>): boolean {
    for (let candidate = 0; candidate < found; candidate++) {
      if (tried.has(candidate) || !fits(item, candidate)) continue;
      tried.add(candidate);
      const holder = partner.get(candidate);
      if (holder !== undefined && !place(holder, tried)) continue;
      partner.set(candidate, item);
      return true;
    }
    return false;
  }
  return Array.from({ length: wanted }).every((_, item) => place(item, new Set()));
}

/**
 * What a schema is held against. JSON text shows which long integers are numbers, and serves unless the schema needs
 * their digits. In data they are text already, so they may stand for either.
 */
function readingsOf(value: Json, data: Json, schema: Json): Json[] {
  if (!/\d{16}/.test(asText(value))) return [data];
  if (/\d{16}/.test(JSON.stringify(schema)) || typeof value !== 'string' || isLongInteger(value))
    return [data, mapStrings(data, (text) => (isLongInteger(text) ? Number(text) : text))];
  return [parseRoundedJson(value) ?? data];
}

function fitsSchema(value: Json, schema: Json): boolean {
  const fits = (): boolean => new Validator(schema as Schema, '2020-12').validate(value).valid;
  const text = JSON.stringify(schema);
  // A format is checked with a regular expression too.
  return /"(pattern|patternProperties|format)":/.test(text) ? runPattern(`in ${text}`, fits) : fits();
}

/** A schema and all the schemas inside it. */
export function subschemasOf(schema: Json | undefined): JsonObject[] {
  if (Array.isArray(schema)) return schema.flatMap(subschemasOf);
  if (!isObject(schema)) return [];
  const inner = Object.entries(schema).flatMap(([keyword, value]) => {
    if (/^(properties|patternProperties|dependentSchemas|definitions|\$defs)$/.test(keyword))
      return isObject(value) ? Object.values(value) : [];
    return /^(items|contains|propertyNames|not|if|then|else|(all|any|one)Of|(prefix|additional|unevaluated)(Items|Properties))$/.test(
      keyword,
    )
      ? [value]
      : [];
  });
  return [schema, ...inner.flatMap(subschemasOf)];
}

/** A validator ignores what it does not know, so a misspelt keyword would accept everything, and a misspelt type nothing. */
export function schemaKeywordProblem(schema: JsonObject): string | undefined {
  const unknown = Object.keys(schema).find((key) => !/^(\$|x-)/.test(key) && !keywords.has(key));
  if (unknown) return `has "${unknown}", which is not a JSON Schema keyword.`;
  const types = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null'];
  const [type] = [schema.type ?? []]
    .flat()
    .filter((each) => typeof each !== 'string' || !(types.includes(each) || each.includes('{{')));
  return type === undefined
    ? undefined
    : `has the type ${JSON.stringify(type)}. Use one of ${JSON.stringify(types)}.`;
}

const keywords = new Set(
  `type enum const multipleOf maximum exclusiveMaximum minimum exclusiveMinimum maxLength minLength pattern format
  items prefixItems additionalItems unevaluatedItems contains maxContains minContains maxItems minItems uniqueItems
  properties patternProperties additionalProperties unevaluatedProperties propertyNames maxProperties minProperties
  required dependentRequired dependentSchemas dependencies allOf anyOf oneOf not if then else definitions title
  description default examples deprecated readOnly writeOnly contentEncoding contentMediaType contentSchema`.split(
    /\s+/,
  ),
);
