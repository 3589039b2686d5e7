import { createReadStream } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { codeOf, InputError, messageOf } from '../../../core/errors.ts';
import { decode, encodingOf } from '../../../files/text.ts';
import { isInflated, tooInflated } from './limits.ts';

/** Something that can be read from its start any number of times: a file, or a member of an archive. */
export interface Readout {
  /** As a message names it. */
  file: string;
  bytes(): AsyncIterable<Buffer>;
}

const CHUNK = 256 * 1024;

export interface TextFile extends Readout {
  text(): AsyncIterable<string>;
}

/** A file's content with gzip undone and no byte-order mark, as text and as UTF-8. */
export function fileAt(file: string): TextFile {
  let encoding: Promise<string> | undefined;
  async function* text(): AsyncGenerator<string> {
    encoding ??= encodingOf(unpacked(file), file);
    yield* decode(unpacked(file), await encoding);
  }
  async function* bytes(): AsyncGenerator<Buffer> {
    for await (const piece of text()) if (piece) yield Buffer.from(piece);
  }
  return { file, text, bytes };
}

/** The first `length` bytes, or a chunk more. */
export async function headOf({ bytes }: Readout, length: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of bytes()) {
    chunks.push(chunk);
    size += chunk.length;
    if (size >= length) break;
  }
  return Buffer.concat(chunks);
}

export async function isGzip(file: string): Promise<boolean> {
  const [start]: Buffer[] = await createReadStream(file, { end: 1 }).toArray();
  return start?.toString('hex') === '1f8b';
}

async function* unpacked(file: string): AsyncGenerator<Buffer> {
  try {
    const packed = await isGzip(file);
    const stored = createReadStream(file, { highWaterMark: CHUNK });
    if (!packed) return yield* stored;
    let size = 0;
    for await (const chunk of through(stored, createGunzip({ chunkSize: CHUNK }))) {
      size += chunk.length;
      if (isInflated(size, stored.bytesRead)) throw new InputError(tooInflated, { file });
      yield chunk;
    }
  } catch (error) {
    throw codeOf(error) ? new InputError(whyUnreadable(error), { file }) : error;
  }
}

/** An error in either stream reaches whoever reads the result. */
export function through(source: Readable, decoder: NodeJS.ReadWriteStream): AsyncIterable<Buffer> {
  return pipeline(source, decoder, () => {}) as AsyncIterable<Buffer>;
}

export function whyUnreadable(error: unknown): string {
  const code = codeOf(error);
  if (code === 'ENOENT' || code === 'ENOTDIR') return 'there is no such file. Check the path.';
  if (code === 'Z_BUF_ERROR') return 'the compressed file is cut short. Copy it again.';
  if (code?.startsWith('Z_')) return `the compressed file is damaged (${messageOf(error)}). Copy it again.`;
  return `the file cannot be read (${messageOf(error)}). Check its permissions.`;
}
