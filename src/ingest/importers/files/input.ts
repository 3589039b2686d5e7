import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { InputError } from '../../../core/errors.ts';
import { type ByteSource, fileAt, headOf, isGzip, MEGABYTE, type TextFile } from './bytes.ts';
import { cutShort, walk } from './json.ts';

/** A file, with enough known of its content to tell its format. */
export interface Input extends TextFile {
  kind: 'empty' | 'json' | 'zip' | 'text' | 'binary';
  /** Whether JSON near the file's start has every one of these paths, as `valuesAt` writes them. */
  has(...paths: string[]): boolean;
  /** Whether the JSON is one record, and no list of them. */
  single: boolean;
  /** What is wrong with the JSON near the file's start. */
  damage?: InputError;
}

/** How much of a file is looked at. */
const sampleLimits = { bytes: 32 * MEGABYTE, records: 50, items: 20, depth: 7 };

export async function openInput(file: string): Promise<Input> {
  const source = fileAt(file);
  const kind = kindOf(await headOf(source, 4096));
  if (kind === 'json') await refuseIfCut(file);
  const { paths, damage } = kind === 'json' ? await outline(source) : { paths: new Map(), damage: undefined };
  return {
    ...source,
    kind,
    single: paths.get('') === 1,
    has: (...wanted) => wanted.every((path) => paths.has(path)),
    ...(damage && { damage }),
  };
}

function kindOf(head: Buffer): Input['kind'] {
  const start = head.toString('latin1', 0, 4096);
  if (start.startsWith('PK\x03\x04')) return 'zip';
  if (start.includes('\0')) return 'binary';
  if (head.toString('latin1').trim() === '') return 'empty';
  return /^\s*(\{|\[\s*([[\]{"\d]|$)|$)/.test(start) ? 'json' : 'text';
}

/** The first of `places` whose items have keys that `suits` accepts. The records themselves are at ''. */
export function placeWhere(
  { has }: Input,
  places: readonly string[],
  suits: (has: (key: string) => boolean) => boolean,
): string | undefined {
  return places.find((place) => suits((key) => has(place ? `${place}.${key}` : key)));
}

/** Detects a truncated large file from its end, so that it need not be read through first. */
async function refuseIfCut(file: string): Promise<void> {
  const { size } = await stat(file);
  if (size <= sampleLimits.bytes || (await isGzip(file))) return;
  const tail = Buffer.concat(await createReadStream(file, { start: size - 1024 }).toArray());
  if (/[^\s\0\]}][\s\0]*$/.test(tail.toString('latin1'))) throw new InputError(cutShort(), { file });
}

class SeenEnough extends Error {}

async function outline({
  file,
  bytes,
}: ByteSource): Promise<{ paths: Map<string, number>; damage?: InputError }> {
  const paths = new Map<string, number>();
  async function* start(): AsyncGenerator<Buffer> {
    let size = 0;
    for await (const chunk of bytes()) {
      yield chunk;
      size += chunk.length;
      if (size > sampleLimits.bytes) throw new SeenEnough();
    }
  }
  try {
    // No value is yielded, so one call of `next` walks the whole text.
    await walk({ file, bytes: start }, (path) => {
      const visits = (paths.get(path) ?? 0) + 1;
      paths.set(path, visits);
      if (path === '' && visits > sampleLimits.records) throw new SeenEnough();
      const isNew = visits <= sampleLimits.items && paths.size < 10_000;
      return path === '' || (isNew && path.split('.').length < sampleLimits.depth) ? 'enter' : 'skip';
    }).next();
  } catch (error) {
    if (error instanceof InputError) return { paths, damage: error };
    if (!(error instanceof SeenEnough)) throw error;
  }
  return { paths };
}
