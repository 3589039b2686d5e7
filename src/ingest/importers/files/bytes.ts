import { createReadStream, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { codeOf, InputError, messageOf } from '../../../core/errors.ts';
import { decode, encodingOf } from '../../../files/text.ts';

// What an import refuses, so that a damaged or hostile file ends in a message.

export const MEGABYTE = 2 ** 20;

/** One result, span or row, which is the most that is ever held at once. */
export const LARGEST_RECORD = 256 * MEGABYTE;

/** Lists and objects inside one another. */
export const DEEPEST_JSON = 256;

export const MOST_MEMBERS = 1_000_000;

export const DEEPEST_FOLDER = 12;

const ALWAYS_UNPACKED = 2048 * MEGABYTE;
const HIGHEST_RATIO = 200;

export const tooInflated = `it unpacks to over ${ALWAYS_UNPACKED / MEGABYTE / 1024} GB and ${HIGHEST_RATIO} times its size, which is the limit. If you trust it, unpack it first.`;

export function isInflated(unpacked: number, packed: number): boolean {
  return unpacked > ALWAYS_UNPACKED && unpacked > packed * HIGHEST_RATIO;
}

/** Something that can be read from its start any number of times: a file, or a member of an archive. */
export interface ByteSource {
  /** As a message names it. */
  file: string;
  bytes(): AsyncIterable<Buffer>;
}

const CHUNK = 256 * 1024;

export interface TextFile extends ByteSource {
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
export async function headOf({ bytes }: ByteSource, length: number): Promise<Buffer> {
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

export const inNaturalOrder = new Intl.Collator('en', { numeric: true }).compare;

/** In order of name, without hidden files. A link to a folder is not followed, since it could lead back. */
export function contentsOf(folder: string): { files: string[]; folders: string[] } {
  try {
    const entries = readdirSync(folder, { withFileTypes: true })
      .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
      .sort((a, b) => inNaturalOrder(a.name, b.name));
    const paths = (directories: boolean): string[] =>
      entries.filter((entry) => entry.isDirectory() === directories).map(({ name }) => join(folder, name));
    return {
      files: paths(false).filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile()),
      folders: paths(true),
    };
  } catch (error) {
    throw codeOf(error) ? new InputError(whyUnreadable(error), { file: folder }) : error;
  }
}
