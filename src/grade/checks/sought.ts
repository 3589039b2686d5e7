import { fitsGlob, globOf } from '../../core/glob.ts';
import { asText, isNumeral, isObject, type Json, type JsonObject, parseJson } from '../../core/json.ts';
import { nearName, nearPath } from '../../core/near-name.ts';
import type { Sought } from '../../core/sought.ts';
import type { Step } from '../../core/step.ts';
import { clipped, escapeRegExp } from '../../core/text.ts';
import type { Question } from './check.ts';
import { hasSubset, sameOnWire } from './matchers.ts';
import { hiddenByFormat, nearText, nearValue } from './near-text.ts';

// Checks note here what they looked for, and what they saw that was much like it. Whether it was a slip is decided
// over the whole run, by the audit of near misses.

/** Whether the check has its good result when its subject is not found. Otherwise a slip fails it, and so shows itself. */
export function passesOnNone({ role, matcher }: Pick<Question, 'role' | 'matcher'>): boolean {
  const holdsOnNone =
    matcher?.name === 'atMost' ||
    (matcher?.name === 'exists' && !matcher.operand) ||
    (matcher?.name === 'count' && Number(matcher.operand) === 0);
  return role === 'never' || holdsOnNone;
}

export function known(type: Sought['type'], name: string): Sought[] {
  return [{ type, name, known: true }];
}

/** What never occurs may be rightly unused, so it is noted only if there is something near it. */
export function missed(type: Sought['type'], name: string, near: string | undefined): Sought[] {
  return near === undefined ? [] : [{ type, name, known: false, near }];
}

/** The work of tools, in which every common name turns up. */
const vendored = /(^|\/)(node_modules|site-packages|\.git)\//;
const separators = { file: '/', object: '/', key: ':', table: '.' };

/** A file, key, object or table that a check names. If it is not there, it is held against those that the agent changed. */
export function soughtTarget(
  type: keyof typeof separators,
  name: string,
  isThere: boolean,
  steps: readonly Step[],
): Sought[] {
  if (isThere) return known(type, name);
  const targets = steps
    .flatMap(({ changes }) => changes ?? [])
    .filter(
      (change) => (change.type === 'row' ? 'table' : change.type) === type && !vendored.test(change.target),
    )
    .map(({ target }) => target);
  const plain = name.replace(/^\.\/|^s3:\/\/[^/]*\//, '').replaceAll('**/', '');
  // It was there for a time.
  if (targets.includes(name.replace(/^\.\//, ''))) return known(type, name);
  const changed = new Set(targets);
  // A folder stands for all that is in it. A name with a dot is taken for a file.
  const near =
    nearPath(plain, changed, separators[type]) ??
    (separators[type] === '/' && !/\.[^/]*$/.test(plain)
      ? nearPath(`${plain.replace(/\/$/, '')}/*`, changed)
      : undefined);
  return missed(type, name, near);
}

/** For a JSON Pointer that leads nowhere in this data. */
export function missedPointer(pointer: string, data: Json): Sought[] {
  const keys = pointer.split('/').slice(1);
  const unwrapped = `/${keys.slice(keys.findIndex((key) => !wrapper.test(key))).join('/')}`;
  const near = nearPath(pointer, pointersIn(data, '')) ?? nearName(unwrapped, pointersIn(data, ''));
  return missed('field', pointer, near);
}

/** Keys that only wrap what is in them. Under any other, such as `error`, a field is not the one of the same name outside. */
const wrapper =
  /^(body|json|data|payload|query|params|parameters|args|arguments|input|output|result|response|api|v\d+)$/;

/** Enough items of a list to learn its fields from. */
const sampled = 20;

function* pointersIn(data: Json, from: string): Generator<string> {
  if (typeof data !== 'object' || data === null) return;
  const entries = Object.entries(Array.isArray(data) ? data.slice(0, sampled) : data);
  for (const [key] of entries) yield `${from}/${key}`;
  for (const [key, value] of entries) yield* pointersIn(value, `${from}/${key}`);
}

/** The keys and texts of a wanted subset, held against what was found in their place. */
export function soughtInData(
  wanted: Json,
  found: readonly Json[],
  steps: readonly Step[],
  type: 'field' | 'argument' = 'field',
): Sought[] {
  const items = itemsIn(found);
  if (typeof wanted === 'string') return soughtValue(wanted, items, steps);
  if (typeof wanted !== 'object' || wanted === null) return [];
  // A list that was meant as a choice, or an object such as { gt: 100 }, is never found where a plain value is.
  const isList = Array.isArray(wanted);
  const there = (isList ? found : items).filter((item) => item !== null && item !== '');
  const isKnown = there.some((item) => typeof item === 'object');
  const shape: Sought[] = there.length > 0 ? [{ type: 'json', name: asText(wanted), known: isKnown }] : [];
  if (!isKnown) return shape;
  const parts = isList
    ? wanted.flatMap((item) => soughtInData(item, found.flat(), steps, type))
    : soughtKeys(wanted, items, steps, type);
  return [...shape, ...parts];
}

function soughtKeys(
  wanted: JsonObject,
  items: readonly Json[],
  steps: readonly Step[],
  type: 'field' | 'argument',
): Sought[] {
  const objects = items.filter((item) => isObject(item));
  return Object.entries(wanted).flatMap(([key, value]) => {
    const there = objects.flatMap((object) => (Object.hasOwn(object, key) ? [object[key] ?? null] : []));
    const isOnlyListed = typeof value !== 'object' && !there.includes(value) && there.flat().includes(value);
    if (isOnlyListed && type === 'field') return missed('value', asText(value), JSON.stringify([value]));
    if (there.length > 0)
      return [...known(type, key), ...missedInList(value, there), ...soughtInData(value, there, steps, type)];
    const keys = [...new Set(objects.flatMap(Object.keys))];
    const others = keys.filter((other) => !Object.hasOwn(wanted, other));
    const isAlike = (other: string): boolean =>
      namesSameThing(key, other, type) &&
      objects.some((object) => (typeof object[other] === 'boolean') === (typeof value === 'boolean'));
    const near = nearName(key, keys) ?? placeOf(key, value, objects, wanted) ?? others.find(isAlike);
    return missed(type, key, near ?? otherPlace(key, value, objects));
  });
}

/** `order` and `order_id`. Among a call's few arguments, also a part of a longer name, as `id` is of `order_id`. */
function namesSameThing(key: string, other: string, type: 'field' | 'argument'): boolean {
  const [own = [], others = []] = [key, other].map((name) =>
    name.split(/[_-]|(?<=[a-z])(?=[A-Z])/).map((word) => word.toLowerCase()),
  );
  const stem = (words: string[]): string => words.join(' ').replace(/ id$/, '');
  if (stem(own) === stem(others)) return true;
  return (
    type === 'argument' &&
    (own.every((word) => others.includes(word)) || (other === 'id' && own.at(-1) === 'id'))
  );
}

/** An object is not found in a list that has it, unless it is written in a list too. */
function missedInList(wanted: Json, found: readonly Json[]): Sought[] {
  const fits = (item: Json): boolean => hasSubset(item, wanted, sameOnWire);
  return isObject(wanted) && !found.some(fits) && found.flat().some(fits)
    ? missed('value', asText(wanted), asText([wanted]))
    : [];
}

/** A key may have been meant as a path, as `order.id`, or as the part of a request that holds the fields, as `body`. */
function otherPlace(key: string, value: Json, objects: readonly JsonObject[]): string | undefined {
  const has = (name: string): boolean => objects.some((object) => Object.hasOwn(object, name));
  const [first = '', ...rest] = key.split(/[./[\]]/).filter((part) => /[^$]/.test(part));
  if (first !== key && has(first)) return rest.length > 0 ? `${first}: { ${rest.join('.')}: … }` : first;
  return wrapper.test(key) && isObject(value) ? Object.keys(value).find(has) : undefined;
}

function itemsIn(values: readonly Json[]): Json[] {
  return values.flatMap((value) => (Array.isArray(value) ? itemsIn(value) : [value]));
}

/**
 * Where the wanted value is: further in, or under another key. Another key is no sign for a value as common as `true`
 * or 1, nor is one that the check names itself.
 */
function placeOf(
  key: string,
  value: Json,
  objects: readonly Json[],
  named: JsonObject = {},
): string | undefined {
  const isTelling =
    ['string', 'number'].includes(typeof value) && !/^(true|false|yes|no|0|1|)$/i.test(String(value));
  for (const object of itemsIn(objects).filter((item) => isObject(item))) {
    for (const [other, inner] of Object.entries(object)) {
      const mayHold = other === key || (isTelling && !Object.hasOwn(named, other));
      if (mayHold && [inner, ...itemsIn([inner])].some((item) => hasSubset(item, value, sameOnWire)))
        return other;
      // A queue's message is often JSON in a string.
      const parsed = itemsIn([inner]).map((item) => (typeof item === 'string' && parseJson(item)) || item);
      const rest = placeOf(key, value, parsed);
      if (rest) return `${other}/${rest}`;
    }
  }
  return undefined;
}

/** A value that a service gave out is real, as when there is a customer Jon beside the customer John. */
function soughtValue(wanted: string, found: readonly Json[], steps: readonly Step[]): Sought[] {
  if (found.includes(wanted)) return known('value', wanted);
  const texts = new Set(found.filter((item) => typeof item === 'string'));
  // An agent may give a file by its whole path.
  const near =
    nearValue(wanted, texts) ??
    [...texts].find((text) => wanted.includes('/') && text.endsWith(`/${wanted}`)) ??
    meantFor(wanted, found);
  // As in `to: [{ email }]`.
  const holder = found.find((item) => isObject(item) && placeOf('', wanted, [item]));
  if (holder) return missed('value', wanted, clipped(asText(holder), 200));
  if (near === undefined) return [];
  const whole = new RegExp(`["']${escapeRegExp(wanted)}\\\\?["']`);
  const isReal = steps.some(
    ({ kind, real, result }) => kind === 'tool' && whole.test(result ?? real?.body ?? ''),
  );
  return isReal ? known('value', wanted) : missed('value', wanted, near);
}

/** A value is compared whole and as text. This is one that it would have found as a bound, a pattern, a part or a boolean. */
function meantFor(wanted: string, found: readonly Json[]): string | undefined {
  const isBound = /^([<>]=?|[≤≥]|!=)\s*-?\d/.test(wanted);
  const isBoolean = /^(yes|no|on|off)$/i.test(wanted);
  const glob = wanted.replace(/^\^|\$$/g, '').replace(/\.[*+]|^%|%$|^(?=@)/g, '*');
  const globs = /[\p{L}\p{N}/]/u.test(wanted) ? glob.split('|').map((each) => globOf(each)) : [];
  // One more word often makes another value, as "not paid" does.
  const wordsIn = (text: string): number => text.split(/\s+/).length;
  const part = new RegExp(`(^|\\s)${escapeRegExp(wanted)}[.,;:!?]?(\\s|$)`);
  const meant = found.find((item) => {
    if (typeof item === 'boolean') return isBoolean;
    if (isBound) return typeof item === 'number' || isNumeral(item);
    if (typeof item !== 'string' || wanted === '') return false;
    // Mail may go to "Kim <kim@example.com>", or to several addresses in one text.
    if (wanted.includes('@') && item.split(/[\s,;<>]+/).includes(wanted)) return true;
    return globs.some((each) => fitsGlob(each, item)) || (wordsIn(item) > 2 && part.test(item));
  });
  return meant === undefined ? undefined : clipped(asText(meant), 200);
}

/** What a matcher looks for in the value that it was put to. */
export function soughtByMatcher(
  { role, matcher }: Pick<Question, 'role' | 'matcher'>,
  value: Json | undefined,
  steps: readonly Step[],
): Sought[] {
  if (!matcher || value === undefined) return [];
  const { name, operand } = matcher;
  if (name !== 'schema' && (role !== 'never' || !['equals', 'contains', 'matches'].includes(name))) return [];
  if (
    name === 'matches' ||
    (name === 'contains' && typeof operand === 'string' && typeof value === 'string')
  ) {
    const [wanted, text] = [asText(operand), asText(value)];
    return missed('text', wanted, nearText(name, wanted, text) ?? hiddenByFormat(name, wanted, text));
  }
  if (typeof operand !== 'object') return soughtInData(operand, [value], steps);

  const data = typeof value === 'string' ? (parseJson(value) ?? value) : value;
  // A schema accepts an object that lacks one of its properties, so a slip there also passes an `expect`.
  if (name === 'schema') {
    const shape = shapeOf(operand);
    return isObject(shape)
      ? soughtKeys(shape, itemsIn([data]), steps, 'field').filter(({ type }) => type === 'field')
      : [];
  }
  if (operand === null) return [];
  const sought = soughtInData(operand, [data], steps);
  if (name === 'equals' && isObject(operand) && isObject(data)) {
    // Whether an object has these keys and no more, where it may have been meant as a subset.
    const hasMore = Object.keys(data).some((key) => !Object.hasOwn(operand, key));
    if (!hasMore) sought.push(...known('value', asText(operand)));
    else if (hasSubset(data, operand))
      sought.push(...missed('value', asText(operand), `contains: ${asText(operand)}`));
  }
  return sought;
}

/** For a pointer into this text. */
export function soughtJson(name: string, text: string): Sought[] {
  const data = parseJson(text);
  return text.trim() === '' ? [] : [{ type: 'json', name, known: typeof data === 'object' && data !== null }];
}

/** The properties that a schema names, as an object that has them. */
function shapeOf(schema: Json | undefined): Json {
  if (!isObject(schema)) return null;
  const { properties, required, items, contains } = schema;
  if (items ?? contains) return shapeOf(items ?? contains);
  const described = isObject(properties) ? properties : {};
  const names = [...Object.keys(described), ...(Array.isArray(required) ? required.map(asText) : [])];
  return Object.fromEntries(names.map((name) => [name, shapeOf(described[name])]));
}
