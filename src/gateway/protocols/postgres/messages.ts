// PostgreSQL's frontend/backend protocol, version 3: https://www.postgresql.org/docs/current/protocol-message-formats.html
import type { Frame, FrameReader } from '../frames.ts';

export interface Message extends Frame {
  /** One letter. Empty for the first packet of a connection, which has none. */
  type: string;
  body: Buffer;
}

/** What the first four bytes of a connection's first packet can say. */
export const opening = { version3: 196_608, cancel: 80_877_102, ssl: 80_877_103, gss: 80_877_104 };

export const cutMessage: FrameReader<Message> = (bytes) => cutAfter(1, bytes, 2 ** 30);

/** The server itself takes no longer first packet than this. */
export const cutOpening: FrameReader<Message> = (bytes) => cutAfter(0, bytes, 10_000);

function cutAfter(typeLength: number, bytes: Buffer, longest: number): Message | number {
  if (bytes.length < typeLength + 4) return typeLength + 4;
  const length = bytes.readInt32BE(typeLength);
  if (length < 4 || length > longest) throw new Error('this is not the PostgreSQL protocol');
  const end = typeLength + length;
  if (bytes.length < end) return end;
  const type = bytes.toString('latin1', 0, typeLength);
  return { type, body: bytes.subarray(typeLength + 4, end), bytes: bytes.subarray(0, end) };
}

/** A number is written in four bytes, and text with a zero after it. */
export function message(type: string, ...fields: (string | number | Uint8Array)[]): Buffer {
  const body = Buffer.concat(
    fields.map((field) => {
      if (typeof field === 'string') return Buffer.from(`${field}\0`);
      return typeof field === 'number' ? int32(field) : field;
    }),
  );
  return Buffer.concat([Buffer.from(type), int32(body.length + 4), body]);
}

function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

export function errorMessage(severity: 'ERROR' | 'FATAL', code: string, text: string): Buffer {
  return message('E', `S${severity}`, `V${severity}`, `C${code}`, `M${text}`, '');
}

/** `ERROR 23505: duplicate key value violates unique constraint "orders_pkey"` */
export function errorText({ body }: Message): string {
  const fields = body.toString().split('\0');
  const field = (letter: string): string => fields.find((text) => text.startsWith(letter))?.slice(1) ?? '';
  return `${field('S')} ${field('C')}: ${field('M')}`;
}

/** Reads the fields of a message in order. Throws if it is too short. */
export class Fields {
  readonly #body: Buffer;
  #at = 0;

  constructor({ body }: Message) {
    this.#body = body;
  }

  text(): string {
    const end = this.#body.indexOf(0, this.#at);
    return this.bytes((end < 0 ? this.#body.length : end) + 1 - this.#at)
      .subarray(0, -1)
      .toString();
  }

  int16(): number {
    return this.bytes(2).readUInt16BE();
  }

  int32(): number {
    return this.bytes(4).readInt32BE();
  }

  /** A parameter or a column, which may be NULL. */
  value(): Buffer | null {
    const length = this.int32();
    return length < 0 ? null : this.bytes(length);
  }

  /** A count, then that many items. */
  list<Item>(item: (index: number) => Item): Item[] {
    return Array.from({ length: this.int16() }, (_, index) => item(index));
  }

  bytes(length: number): Buffer {
    if (length < 0 || this.#at + length > this.#body.length) throw new Error('a message is too short');
    this.#at += length;
    return this.#body.subarray(this.#at - length, this.#at);
  }
}
