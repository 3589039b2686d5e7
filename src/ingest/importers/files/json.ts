import { InputError, messageOf } from '../../../core/errors.ts';
import { isLongInteger, type Json, parseJson } from '../../../core/json.ts';
import { count } from '../../../core/text.ts';
import { type ByteSource, DEEPEST_JSON, LARGEST_RECORD, MEGABYTE } from './bytes.ts';

// A file holds *records*: the items of a JSON array, the lines of JSON Lines, or its one object. A *path* leads from
// a record to values in it, by keys and `*` for every item of a list: `results.*.score`. The record itself is ''.

interface Found {
  path: string;
  value: Json;
}

type Choice = 'take' | 'enter' | 'skip';

/** The values at these paths, in the file's order, one in memory at a time. */
export function valuesAt(source: ByteSource, paths: readonly string[]): AsyncGenerator<Found> {
  return walk(source, (path) => {
    if (paths.includes(path)) return 'take';
    return path === '' || paths.some((each) => each.startsWith(`${path}.`)) ? 'enter' : 'skip';
  });
}

/** Reads no further than the first value at this path. */
export async function firstAt(source: ByteSource, path: string): Promise<Json | undefined> {
  for await (const { value } of valuesAt(source, [path])) return value;
  return undefined;
}

/** The first record of a small file, whole. */
export async function documentIn(source: ByteSource): Promise<Json> {
  const record = await firstAt(source, '');
  if (record !== undefined) return record;
  throw new InputError('the file is empty. Export it again.', { file: source.file });
}

export async function* walk(source: ByteSource, choose: (path: string) => Choice): AsyncGenerator<Found> {
  const cursor = new JsonCursor(source.bytes());
  let whole = 0;

  async function* visit(path: string): AsyncGenerator<Found> {
    const first = await cursor.peek();
    if (first === undefined) throw new JsonError('cut');
    if (',:]}\0'.includes(first))
      throw new JsonError('syntax', `a value cannot start with ${JSON.stringify(first)}`);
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
    if ((await cursor.peek()) !== undefined) throw new JsonError('syntax', 'other text follows');
  } catch (error) {
    throw error instanceof JsonError ? new InputError(explain(error, whole), { file: source.file }) : error;
  } finally {
    await cursor.close();
  }
}

export const cutShort = (where = ''): string =>
  `the file is cut short${where}. If it is still being written, wait; otherwise copy it again.`;

function explain({ kind, message }: JsonError, whole: number): string {
  const after = whole > 0 ? ` after ${count(whole, 'complete item')}` : '';
  if (kind === 'limit') return `${message}${after}, which is the limit. Remove that part of the file.`;
  return kind === 'cut' ? cutShort(after) : `the JSON breaks${after} (${message}). Export the file again.`;
}

const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"|NaN|-?Infinity|-?\d[\d.eE+-]*/g;

/** Python's `NaN` and `Infinity` become null, and an integer too long for a number becomes the text of its digits. */
function parse(text: string): Json {
  const plain = parseJson(text);
  if (plain !== undefined) return plain;
  try {
    return JSON.parse(text.replace(tokens, standard)) as Json;
  } catch (error) {
    throw new JsonError('syntax', messageOf(error).replace(/,? (in JSON|after JSON|\.*").*/s, ''));
  }
}

function standard(token: string): string {
  if (/^(NaN|-?Infinity)$/.test(token)) return 'null';
  return isLongInteger(token) ? `"${token}"` : token;
}

/** The text is not JSON, or is past a limit. Whoever reads it adds the place. */
class JsonError extends Error {
  readonly kind: 'cut' | 'syntax' | 'limit';

  constructor(kind: JsonError['kind'], message = '') {
    super(message);
    this.kind = kind;
  }
}

const [QUOTE, BACKSLASH, COMMA, SPACE] = [0x22, 0x5c, 0x2c, 0x20];
const opens = (byte: number): boolean => byte === 0x7b || byte === 0x5b;
const closes = (byte: number): boolean => byte === 0x7d || byte === 0x5d;

/**
 * Finds where each value of a stream begins and ends, and leaves its parsing to `JSON.parse`. Streaming parsers build
 * values in JavaScript, several times slower, and stop at the `NaN` that Python writes.
 */
class JsonCursor {
  readonly #chunks: AsyncIterator<Buffer>;
  #chunk: Buffer = Buffer.alloc(0);
  #at = 0;
  #depth = 0;
  #inString = false;
  #escaped = false;

  constructor(chunks: AsyncIterable<Buffer>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  /** The next character that is not white space, left unread. Undefined at the end. */
  async peek(): Promise<string | undefined> {
    do {
      for (; this.#at < this.#chunk.length; this.#at++) {
        const byte = this.#chunk[this.#at] ?? 0;
        if (byte > SPACE || byte === 0) return String.fromCharCode(byte);
      }
    } while (await this.#refill());
    return undefined;
  }

  /** Reads the next character if it is this one. */
  async accept(character: string): Promise<boolean> {
    const found = (await this.peek()) === character;
    if (found) this.#at++;
    return found;
  }

  async expect(character: string): Promise<void> {
    if (await this.accept(character)) return;
    const found = await this.peek();
    if (found === undefined) throw new JsonError('cut');
    throw new JsonError('syntax', `expected ${character} but found ${JSON.stringify(found)}`);
  }

  /** Reads past the next value. Returns its text if `keep` is set. */
  async value(keep: boolean): Promise<string> {
    const parts: Buffer[] = [];
    let size = 0;
    for (;;) {
      const start = this.#at;
      const ended = this.#scan();
      size += this.#at - start;
      if (keep) parts.push(this.#chunk.subarray(start, this.#at));
      if (keep && size > LARGEST_RECORD)
        throw new JsonError('limit', `one record is over ${LARGEST_RECORD / MEGABYTE} MB`);
      if (ended) return (parts.length === 1 && parts[0] ? parts[0] : Buffer.concat(parts)).toString();
      if (!(await this.#refill())) throw new JsonError('cut');
    }
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }

  /** Moves to the end of the value, and says so, or else to the end of the chunk. */
  #scan(): boolean {
    const chunk = this.#chunk;
    while (this.#at < chunk.length) {
      if (this.#inString) {
        this.#passString();
        if (!this.#inString && this.#depth === 0) return true;
        continue;
      }
      const byte = chunk[this.#at] ?? 0;
      if (this.#depth === 0 && (byte <= SPACE || byte === COMMA || closes(byte))) return true;
      this.#at++;
      if (byte === QUOTE) this.#inString = true;
      else if (closes(byte) && --this.#depth === 0) return true;
      else if (opens(byte) && ++this.#depth > DEEPEST_JSON)
        throw new JsonError('limit', `the JSON is nested over ${DEEPEST_JSON} levels deep`);
    }
    return false;
  }

  #passString(): void {
    const chunk = this.#chunk;
    let at = this.#at + (this.#escaped ? 1 : 0);
    while (at < chunk.length && chunk[at] !== QUOTE) at += chunk[at] === BACKSLASH ? 2 : 1;
    this.#escaped = at > chunk.length;
    this.#inString = at >= chunk.length;
    this.#at = Math.min(at + 1, chunk.length);
  }

  async #refill(): Promise<boolean> {
    const { done, value } = await this.#chunks.next();
    if (!done) [this.#chunk, this.#at] = [value, 0];
    return !done;
  }
}
