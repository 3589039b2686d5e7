import { isObject } from '../core/json.ts';
import { TempFile } from './temp-file.ts';

// One field of every trial in a run, in as little memory as its values allow. The values are parsed JSON.

/** A way to write some values as numbers. `pack` gives NaN for any other. */
interface Packing {
  pack(value: unknown): number;
  unpack(packed: number): unknown;
}

const numbers: Packing = {
  pack: (value) => (typeof value === 'number' ? value : NaN),
  unpack: (packed) => packed,
};

const half = 2 ** 24;
const hex = (part: number): string => (half + part).toString(16).slice(1);

/** By field, where it is not a number. */
const packings = new Map<string, Packing>(
  Object.entries({
    id: {
      pack: (id) => (typeof id === 'string' && /^[\da-f]{12}$/.test(id) ? Number.parseInt(id, 16) : NaN),
      unpack: (packed) => hex(Math.floor(packed / half)) + hex(packed % half),
    },
    startedAt: {
      pack(time) {
        const date = new Date(typeof time === 'string' ? time : NaN);
        return date.toJSON() === time ? date.getTime() : NaN;
      },
      unpack: (packed) => new Date(packed).toJSON(),
    },
  } satisfies Record<string, Packing>),
);

/** A row's code is one of these, or the place of its value in the column's list. */
const [isPacked, isOnDisk, isUndefined] = [0, 1, 2];

/** Up to this many values, a code takes one byte. A column lists so many, whatever else has been listed. */
const fewValues = 2 ** 8;

/** Lists each different value once, and has a code for each row. Where values seldom repeat, it packs them or moves them to disk. */
export class Column {
  readonly #overflow: Overflow;
  readonly #packing: Packing;
  readonly #values: unknown[] = [undefined, undefined, undefined];
  readonly #byValue = new Map<unknown, number>([[undefined, isUndefined]]);
  readonly #byText = new Map<string, number>();
  readonly #byHint = new Map<number, number>();
  readonly #codes = new Numbers();
  readonly #packed = new Numbers();

  constructor(overflow: Overflow, name: string) {
    this.#overflow = overflow;
    this.#packing = packings.get(name) ?? numbers;
  }

  at(row: number): unknown {
    const code = this.#codes.at(row);
    if (code > isOnDisk) return this.#values[code];
    const packed = this.#packed.at(row);
    return code === isPacked ? this.#packing.unpack(packed) : this.#overflow.read(packed);
  }

  set(row: number, value: unknown): void {
    const code =
      typeof value === 'object' && value ? this.#codeOfObject(row, value) : this.#codeOf(row, value);
    this.#codes.set(row, code);
  }

  #codeOf(row: number, value: unknown): number {
    const known = this.#byValue.get(value);
    if (known !== undefined) return known;
    const packed = this.#values.length < fewValues ? NaN : this.#packing.pack(value);
    if (!Number.isNaN(packed)) return this.#pack(row, packed, isPacked);
    const code = this.#add(row, value, JSON.stringify(value));
    if (code !== isOnDisk) this.#byValue.set(value, code);
    return code;
  }

  #codeOfObject(row: number, value: object): number {
    const hint = hintOf(value);
    const guess = this.#byHint.get(hint);
    if (guess !== undefined && isSame(this.#values[guess], value)) return guess;
    const text = JSON.stringify(value);
    const code = this.#byText.get(text) ?? this.#add(row, value, text);
    if (code === isOnDisk) return code;
    this.#byText.set(text, code);
    this.#byHint.set(hint, code);
    return code;
  }

  #add(row: number, value: unknown, text: string): number {
    const place = this.#values.length < fewValues ? undefined : this.#overflow.take(text);
    return place === undefined ? this.#values.push(value) - 1 : this.#pack(row, place, isOnDisk);
  }

  #pack(row: number, packed: number, code: number): number {
    this.#packed.set(row, packed);
    return code;
  }
}

const blockBits = 14;
const inBlock = 2 ** blockBits - 1;

/** A number for each row, in blocks that are each as narrow as their numbers allow. Ask only for a row that was set. */
class Numbers {
  /** A block whose rows all have one number is that number. */
  readonly #blocks: (number | Uint8Array | Uint16Array | Float64Array)[] = [];

  at(row: number): number {
    const block = this.#blocks[row >> blockBits] ?? 0;
    return typeof block === 'number' ? block : (block[row & inBlock] ?? 0);
  }

  set(row: number, value: number): void {
    const [number, at] = [row >> blockBits, row & inBlock];
    let block = this.#blocks[number] ?? value;
    if (typeof block === 'number' && block !== value) block = new (typeFor(block))(inBlock + 1).fill(block);
    if (typeof block !== 'number') {
      const Narrowest = typeFor(value);
      if (Narrowest.BYTES_PER_ELEMENT > block.BYTES_PER_ELEMENT) block = new Narrowest(block);
      block[at] = value;
    }
    this.#blocks[number] = block;
  }
}

function typeFor(value: number): typeof Uint8Array | typeof Uint16Array | typeof Float64Array {
  return (value & 0xff) === value ? Uint8Array : (value & 0xffff) === value ? Uint16Array : Float64Array;
}

/** For objects of figures: a column for each key. A value with other keys than the first is kept whole. */
export class RecordColumn {
  readonly #overflow: Overflow;
  readonly #whole: Column;
  #parts: { key: string; column: Column }[] | undefined;
  #blank: Record<string, unknown> = {};

  constructor(overflow: Overflow) {
    this.#overflow = overflow;
    this.#whole = new Column(overflow, '');
  }

  at(row: number): unknown {
    const whole = this.#whole.at(row);
    if (whole !== undefined) return whole;
    const record = { ...this.#blank };
    for (const { key, column } of this.#parts ?? []) record[key] = column.at(row);
    return record;
  }

  set(row: number, value: unknown): void {
    const record = isObject(value) ? value : undefined;
    if (record && !this.#parts) {
      this.#blank = record;
      this.#parts = Object.keys(record).map((key) => ({ key, column: new Column(this.#overflow, key) }));
    }
    const [keys, parts] = [Object.keys(record ?? {}), this.#parts ?? []];
    const fits = record && keys.length === parts.length && parts.every(({ key }, at) => key === keys[at]);
    this.#whole.set(row, fits ? undefined : value);
    if (fits) for (const { key, column } of parts) column.set(row, record[key]);
  }
}

/** How many characters of values the columns of one run may list, with what a list's entry takes beside its text. */
const listed = { most: 12 * 2 ** 20, each: 64 };

/** A value's place and length make one number, in which the length has this much room. */
const longestBytes = 2 ** 17;

/** Takes the new values of all columns, once those in memory are too many, as they are where every answer differs. */
export class Overflow {
  #listed = 0;
  #file: TempFile | undefined;

  /** Gives where the value is, or undefined if there is room for it in memory. */
  take(text: string): number | undefined {
    this.#listed += text.length + listed.each;
    if (this.#listed <= listed.most) return undefined;
    if (Buffer.byteLength(text) >= longestBytes) return undefined;
    this.#file ??= new TempFile();
    const [start, length] = this.#file.append(text);
    return start * longestBytes + length;
  }

  read(place: number): unknown {
    return JSON.parse(String(this.#file?.read(Math.floor(place / longestBytes), place % longestBytes)));
  }
}

/** A hash that reads little of each text. Equal values have the same, and most others do not. */
function hintOf(value: unknown): number {
  if (typeof value === 'string') {
    const { length } = value;
    return (length << 14) ^ (value.charCodeAt(length >> 1) << 7) ^ value.charCodeAt(length - 1);
  }
  if (typeof value === 'number') return (value * 1000) | 0;
  if (!value || typeof value !== 'object') return 1;
  let hint = 7;
  if (Array.isArray(value)) for (const item of value) hint = (hint * 31 + hintOf(item)) & 0x3fffffff;
  else
    for (const key in value)
      hint = (hint * 31 + hintOf((value as Record<string, unknown>)[key])) & 0x3fffffff;
  return hint;
}

/** For parsed JSON, on which it is many times quicker than `isDeepStrictEqual`. */
function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (!a || !b || typeof a !== 'object' || typeof b !== 'object') return false;
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((x, i) => isSame(x, b[i]));
  if (Array.isArray(b)) return false;
  const [left, right] = [a as Record<string, unknown>, b as Record<string, unknown>];
  let unmatched = 0;
  for (const key in left) {
    if (!isSame(left[key], right[key])) return false;
    unmatched++;
  }
  for (const _ in right) unmatched--;
  return unmatched === 0;
}
