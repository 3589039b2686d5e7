// RESP2 and RESP3: https://redis.io/docs/latest/develop/reference/protocol-spec/
import { isUtf8 } from 'node:buffer';
import type { Json } from '../../../core/json.ts';
import type { Frame, FrameReader } from '../frames.ts';

export interface Value extends Frame {
  /** The first byte: `+`, `$`, `*` and so on. Every kind of null is `_`. */
  type: string;
  /** Of anything but an aggregate. */
  data: Buffer;
  /** Of an aggregate. A map's keys and values alternate. */
  items: Value[];
}

export interface Command extends Frame {
  words: Buffer[];
}

const nothing = Buffer.alloc(0);
/** Redis's own limit on an inline command. */
const longestLine = 64 * 1024;
/** Each word is an object in memory, many times its size on the wire. */
const mostWords = 1_000_000;
/** `_\r\n` */
const shortestValue = 3;

export const cutValue: FrameReader<Value> = (bytes) => valueAt(bytes, 0);

function valueAt(bytes: Buffer, from: number): Value | number {
  const lineEnd = bytes.indexOf('\r\n', from);
  if (lineEnd < 0 && bytes.length - from > 16 * longestLine) throw new Error('a line is too long');
  if (lineEnd < 0) return bytes.length + 1;
  const type = bytes.toString('latin1', from, from + 1);
  const line = bytes.subarray(from + 1, lineEnd);
  let end = lineEnd + 2;
  if ('+-:_,#('.includes(type)) return { type, data: line, items: [], bytes: bytes.subarray(from, end) };
  const size = Number(line.toString());
  if (!'$!=*~>%|'.includes(type) || !Number.isInteger(size))
    throw new Error('this is not the Redis protocol');
  if (size < 0) return { type: '_', data: nothing, items: [], bytes: bytes.subarray(from, end) };
  if ('$!='.includes(type)) {
    if (bytes.length < end + size + 2) return end + size + 2;
    return {
      type,
      data: bytes.subarray(end, end + size),
      items: [],
      bytes: bytes.subarray(from, end + size + 2),
    };
  }
  const items: Value[] = [];
  // Attributes are a map, and then the value that they describe.
  for (let left = type === '%' ? size * 2 : type === '|' ? size * 2 + 1 : size; left > 0; left--) {
    const item = valueAt(bytes, end);
    // Asking for all that must still come saves reading a long list again for each piece of it.
    if (typeof item === 'number') return item + (left - 1) * shortestValue;
    items.push(item);
    end += item.bytes.length;
  }
  return { type, data: nothing, items, ...(type === '|' && items.at(-1)), bytes: bytes.subarray(from, end) };
}

/** An array of strings, or an inline command: a line of words. */
export const cutCommand: FrameReader<Command> = (bytes) => {
  const end = bytes.subarray(0, longestLine).indexOf('\n') + 1;
  if (end === 0 && bytes.length >= longestLine) throw new Error('a line is too long');
  if (end === 0) return bytes.length + 1;
  if (bytes.toString('latin1', 0, 1) !== '*')
    return { bytes: bytes.subarray(0, end), words: wordsIn(bytes.subarray(0, end)) };
  if (Number(bytes.toString('latin1', 1, end)) > mostWords) throw new Error('a command has too many words');
  const value = cutValue(bytes);
  if (typeof value === 'number') return value;
  if (value.items.some(({ type }) => type !== '$')) throw new Error('a command must be a list of strings');
  return { bytes: value.bytes, words: value.items.map(({ data }) => data) };
};

const escapes: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', a: '\x07' };

/** Splits a line with the quotes and escapes that redis-cli takes. */
export function wordsIn(line: Buffer): Buffer[] {
  const word = /([^ \t\r\n"']*)(?:"((?:[^"\\]|\\.)*)"|'((?:\\'|[^'])*)')?(?:[ \t\r\n]+|$)/sy;
  const text = line.toString('latin1').replace(/^[ \t\r\n]+/, '');
  const words: Buffer[] = [];
  while (word.lastIndex < text.length) {
    const [whole, bare = '', double = '', single = ''] = word.exec(text) ?? [];
    if (whole === undefined) throw new Error('its quotes are unbalanced');
    const unescaped = double.replace(
      /\\(?:x([\da-fA-F]{2})|(.))/gs,
      (_, hex: string | undefined, letter: string) =>
        hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (escapes[letter] ?? letter),
    );
    words.push(Buffer.from(bare + unescaped + single.replaceAll("\\'", "'"), 'latin1'));
  }
  return words;
}

export type Words = readonly (string | Buffer)[];

export function encode(words: Words): Buffer {
  const parts = words.flatMap((word) => [`$${Buffer.byteLength(word)}\r\n`, word, '\r\n']);
  return Buffer.concat([`*${words.length}\r\n`, ...parts].map((part) => Buffer.from(part)));
}

export function isError({ type }: Value): boolean {
  return type === '-' || type === '!';
}

/** Text where it is UTF-8, and otherwise with `\xff` for each byte outside ASCII, as redis-cli shows it. */
export function textOf(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  const hex = (byte: string): string => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return bytes.toString('latin1').replace(/[^ -[\]-~]/g, hex);
}

export function jsonOf({ type, data, items }: Value): Json {
  if (type === '_') return null;
  if (type === '#') return data.toString() === 't';
  if (type === '%')
    return Object.fromEntries(pairs(items).map(([key, value]) => [textOf(key.data), jsonOf(value)]));
  if ('*~>'.includes(type)) return items.map(jsonOf);
  const text = textOf(type === '=' ? data.subarray('txt:'.length) : data);
  return ':,'.includes(type) && Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER ? Number(text) : text;
}

export function pairs<Item>(items: readonly Item[]): [Item, Item][] {
  return items.flatMap((item, at): [Item, Item][] => {
    const next = items[at + 1];
    return at % 2 === 0 && next !== undefined ? [[item, next]] : [];
  });
}
