import { InputError, messageOf } from '../../../core/errors.ts';
import { type Json, parseJson } from '../../../core/json.ts';
import { count } from '../../../core/text.ts';
import type { Readout } from './bytes.ts';
import { JsonBreak, JsonCursor } from './json-cursor.ts';

// A file holds *records*: the items of a JSON array, the lines of JSON Lines, or its one object. A *path* leads from
// a record to values in it, by keys and `*` for every item of a list: `results.*.score`. The record itself is ''.

export interface Found {
  path: string;
  value: Json;
}

export type Choice = 'take' | 'enter' | 'skip';

/** The values at these paths, in the file's order, one in memory at a time. */
export function valuesAt(source: Readout, paths: readonly string[]): AsyncGenerator<Found> {
  return walk(source, (path) => {
    if (paths.includes(path)) return 'take';
    return path === '' || paths.some((each) => each.startsWith(`${path}.`)) ? 'enter' : 'skip';
  });
}

/** Reads no further than the first value at this path. */
export async function firstAt(source: Readout, path: string): Promise<Json | undefined> {
  for await (const { value } of valuesAt(source, [path])) return value;
  return undefined;
}

/** The first record of a small file, whole. */
export async function documentIn(source: Readout): Promise<Json> {
  const record = await firstAt(source, '');
  if (record !== undefined) return record;
  throw new InputError('the file is empty. Export it again.', { file: source.file });
}

export async function* walk(source: Readout, choose: (path: string) => Choice): AsyncGenerator<Found> {
  const cursor = new JsonCursor(source.bytes());
  let whole = 0;

  async function* visit(path: string): AsyncGenerator<Found> {
    const first = await cursor.peek();
    if (first === undefined) throw new JsonBreak('cut');
    if (',:]}\0'.includes(first))
      throw new JsonBreak('syntax', `a value cannot start with ${JSON.stringify(first)}`);
    const choice = choose(path);
    const below = (key: string): string => (path === '' ? key : `${path}.${key}`);
    if (choice === 'take') {
      yield { path, value: parse(await cursor.value(true)) };
      if (path === '' || path.endsWith('*')) whole++;
    } else if (choice === 'enter' && first === '[') {
      for await (const _ of members('[', ']')) yield* visit(below('*'));
    } else if (choice === 'enter' && first === '{') {
      for await (const _ of members('{', '}')) yield* visit(below(await key()));
    } else await cursor.value(false);
  }

  async function* members(open: string, close: string): AsyncGenerator<void> {
    await cursor.expect(open);
    if (await cursor.accept(close)) return;
    do yield;
    while (await cursor.accept(','));
    await cursor.expect(close);
  }

  async function key(): Promise<string> {
    if ((await cursor.peek()) !== '"') await cursor.expect('"');
    const name = String(parse(await cursor.value(true)));
    await cursor.expect(':');
    return name;
  }

  try {
    if ((await cursor.peek()) === '[') for await (const _ of members('[', ']')) yield* visit('');
    else while ((await cursor.peek()) === '{') yield* visit('');
    if ((await cursor.peek()) !== undefined) throw new JsonBreak('syntax', 'other text follows');
  } catch (error) {
    throw error instanceof JsonBreak ? new InputError(explain(error, whole), { file: source.file }) : error;
  } finally {
    await cursor.close();
  }
}

export const cutShort = (where = ''): string =>
  `the file is cut short${where}. If it is still being written, wait; otherwise copy it again.`;

function explain({ kind, message }: JsonBreak, whole: number): string {
  const after = whole > 0 ? ` after ${count(whole, 'complete item')}` : '';
  if (kind === 'limit') return `${message}${after}, which is the limit. Remove that part of the file.`;
  return kind === 'cut' ? cutShort(after) : `the JSON breaks${after} (${message}). Export the file again.`;
}

const longInteger = /[:,[]\s*-?\d{16,}\s*[,\]}]/;
const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"|NaN|-?Infinity|-?\d[\d.eE+-]*/g;

/** Python's `NaN` and `Infinity` become null, and an integer too long for a number becomes the text of its digits. */
function parse(text: string): Json {
  const plain = longInteger.test(text) ? undefined : parseJson(text);
  if (plain !== undefined) return plain;
  try {
    return JSON.parse(text.replace(tokens, standard)) as Json;
  } catch (error) {
    throw new JsonBreak('syntax', messageOf(error).replace(/,? (in JSON|after JSON|\.*").*/s, ''));
  }
}

function standard(token: string): string {
  if (/^(NaN|-?Infinity)$/.test(token)) return 'null';
  return /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
}
