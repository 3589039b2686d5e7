export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export function isObject(value: Json | undefined): value is JsonObject;
export function isObject(value: unknown): value is Record<string, unknown>;
export function isObject(value: unknown): boolean {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Past these, walking a value could overflow the stack, and building it could exhaust memory. */
const deepest = 500;
const mostValues = 5_000_000;

/**
 * The value that `text` holds, or undefined when it is not JSON, or is too deep or has too many values. An integer past
 * 2^53, such as a 64-bit id, becomes the text of its digits, since a number would round it to another id.
 */
export function parseJson(text: string): Json | undefined {
  const value = parseRoundedJson(text);
  const exact = value !== undefined && /\d{16}/.test(text) ? withLongIntegersQuoted(text) : text;
  return exact === text ? value : parseOwnJson(exact);
}

function withLongIntegersQuoted(json: string): string {
  const marks = /"|-?\d[\d.eE+-]*/g;
  let [quoted, from] = ['', 0];
  for (let found = marks.exec(json); found; found = marks.exec(json)) {
    if (found[0] === '"') marks.lastIndex = closingQuote(json, found.index) + 1;
    else if (isLongInteger(found[0])) {
      quoted += `${json.slice(from, found.index)}"${found[0]}"`;
      from = marks.lastIndex;
    }
  }
  return quoted + json.slice(from);
}

/** Whether this is the text of an integer that a number cannot hold exactly. */
export function isLongInteger(value: Json | undefined): boolean {
  return typeof value === 'string' && /^-?[1-9]\d{15,}$/.test(value) && !Number.isSafeInteger(Number(value));
}

/** As `parseJson`, but every number stays a number. For code that must tell a long integer from the same digits in quotes. */
export function parseRoundedJson(text: string): Json | undefined {
  // Most text that is asked about is plain words, and a throw costs far more than this look.
  if (!/^\s*([[{"\d-]|true|false|null)/.test(text)) return undefined;
  return isSimple(text) || isManageable(text) ? parseOwnJson(text) : undefined;
}

/** Whether it is too short, or has too few brackets, to be past a limit. Searching is quicker than reading each character. */
function isSimple(text: string): boolean {
  if (text.length <= 2 * deepest) return true;
  let brackets = 0;
  for (const mark of '[{')
    for (let at = text.indexOf(mark); at >= 0 && brackets <= deepest; at = text.indexOf(mark, at + 1))
      brackets++;
  return brackets <= deepest && text.length <= mostValues;
}

function isManageable(text: string): boolean {
  let [depth, values] = [0, 0];
  for (let at = 0; at < text.length; at++) {
    const mark = text[at];
    if (mark === '"') at = closingQuote(text, at);
    else if (mark === ']' || mark === '}') depth--;
    else if (mark === ',' && ++values > mostValues) return false;
    else if ((mark === '[' || mark === '{') && (++depth > deepest || ++values > mostValues)) return false;
  }
  return true;
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let escapes = 0;
    while (text[at - 1 - escapes] === '\\') escapes++;
    if (escapes % 2 === 0) return at;
  }
  return text.length;
}

/** As `parseJson` with no limits, for what Seatrial itself wrote. */
export function parseOwnJson(text: string): Json | undefined {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return undefined;
  }
}

/** Follows a JSON Pointer (RFC 6901). Undefined when nothing is there. */
export function atPointer(root: Json | undefined, pointer: string): Json | undefined {
  let value = root;
  for (const token of pointer.split('/').slice(1)) {
    const key = token.replaceAll('~1', '/').replaceAll('~0', '~');
    if (Array.isArray(value)) value = /^(0|[1-9]\d*)$/.test(key) ? value[Number(key)] : undefined;
    else value = isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  }
  return value;
}

/** A copy of `value` with every string, at any depth, replaced by what `change` makes of it. */
export function mapStrings(value: Json, change: (text: string) => Json): Json {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  return isObject(value) ? mapValues(value, (item) => mapStrings(item, change)) : value;
}

export function mapValues<From, To>(
  record: Readonly<Record<string, From>>,
  change: (value: From, key: string) => To,
): Record<string, To> {
  // The copy makes `__proto__` a key like any other. `Object.fromEntries` is several times slower.
  const changed: Record<string, unknown> = { ...record };
  for (const key of Object.keys(record)) changed[key] = change(record[key] as From, key);
  return changed as Record<string, To>;
}

/** A value as it reads inside a sentence: text as it is, anything else as JSON. */
export function asText(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** Text that spells a number, as a cell of a table does. With a leading zero or over 15 digits it is an id. */
export function isNumeral(value: Json | undefined): value is string {
  return typeof value === 'string' && /^-?(0|[1-9]\d{0,14})(\.\d+)?$/.test(value);
}
