import type { Readable } from 'node:stream';
import { createInflateRaw } from 'node:zlib';
import type { Entry, ZipFile } from 'yauzl';
import { InputError, messageOf } from '../../../core/errors.ts';
import { count } from '../../../core/text.ts';
import {
  type ByteSource,
  isInflated,
  LARGEST_RECORD,
  MEGABYTE,
  MOST_MEMBERS,
  through,
  tooInflated,
} from './bytes.ts';

export interface Archive {
  /** By name. A name that was written twice has its later content. Nothing is ever unpacked to disk. */
  members: Map<string, ByteSource>;
  close(): void;
}

/** By their numbers in the zip specification (APPNOTE 4.4.5). */
const methods: Record<number, (stored: Readable) => AsyncIterable<Buffer>> = {
  0: (stored) => stored,
  8: (stored) => through(stored, createInflateRaw()),
  93: fromZstd,
};

export async function openArchive(file: string): Promise<Archive> {
  const { default: yauzl } = await import('yauzl');
  let zip: ZipFile | undefined;
  try {
    const opened = await yauzl.openPromise(file, { autoClose: false });
    zip = opened;
    return { members: await membersOf(opened, file), close: () => opened.close() };
  } catch (error) {
    zip?.close();
    if (error instanceof InputError) throw error;
    const cause = messageOf(error).replace(/\. .*/s, '');
    throw new InputError(`the archive is cut short or damaged (${cause}). Copy it again.`, { file });
  }
}

async function membersOf(zip: ZipFile, file: string): Promise<Map<string, ByteSource>> {
  if (zip.entryCount > MOST_MEMBERS)
    throw new InputError(`the archive has over ${count(MOST_MEMBERS, 'member')}, which is the limit.`, {
      file,
    });
  const members = new Map<string, ByteSource>();
  let size = 0;
  for await (const entry of zip.eachEntry()) {
    size += entry.uncompressedSize;
    if (isInflated(size, zip.fileSize)) throw new InputError(tooInflated, { file });
    const name = `${file} (${entry.fileName})`;
    members.set(entry.fileName, { file: name, bytes: () => contentOf(zip, entry, name) });
  }
  return members;
}

async function* contentOf(zip: ZipFile, entry: Entry, file: string): AsyncGenerator<Buffer> {
  const { compressionMethod, uncompressedSize } = entry;
  const unpack = methods[compressionMethod];
  if (!unpack || entry.isEncrypted())
    throw new InputError('this member is encrypted, or packed with neither deflate nor zstd.', { file });
  if (uncompressedSize > LARGEST_RECORD)
    throw new InputError(`this member unpacks to over ${LARGEST_RECORD / MEGABYTE} MB, which is the limit.`, {
      file,
    });
  let size = 0;
  try {
    for await (const chunk of unpack(await zip.openReadStreamPromise(entry, { decodeFileData: false }))) {
      size += chunk.length;
      if (size > uncompressedSize) throw new Error('it is larger than the archive says');
      yield chunk;
    }
  } catch (error) {
    throw new InputError(`this member is damaged (${messageOf(error)}). Copy the archive again.`, { file });
  }
}

/** A block of 128 KB can be packed in 4 bytes, so a slice of this size unpacks to 32 MB at most. */
const ZSTD_SLICE = 1024;

/** Node's own zlib has zstd only from version 22.15. */
async function* fromZstd(stored: Readable): AsyncGenerator<Buffer> {
  const { Decompress } = await import('fzstd');
  const ready: Buffer[] = [];
  const decoder = new Decompress((block) => void ready.push(Buffer.from(block)));
  for await (const chunk of stored as AsyncIterable<Buffer>) {
    for (let at = 0; at < chunk.length; at += ZSTD_SLICE) {
      decoder.push(chunk.subarray(at, at + ZSTD_SLICE));
      yield* ready.splice(0);
    }
  }
  decoder.push(new Uint8Array(), true);
  yield* ready;
}
