import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import type { BigIntStats } from 'node:fs';
import type { Json } from '../../core/json.ts';

/** In bytes. */
export const largestText = 256 * 1024;

/** How a snapshot holds a file or an object: as its text, or by its hash if it is large or binary. */
export function contentOf(bytes: Buffer): Json {
  return bytes.length <= largestText && isText(bytes) ? bytes.toString() : digestOf(bytes);
}

export function digestOf(bytes: Buffer): Json {
  return { sha256: createHash('sha256').update(bytes).digest('hex'), bytes: bytes.length };
}

export function isText(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0);
}

/** What a file's metadata says of its content. */
export interface Stamp {
  id: string;
  /** False if the file was written so lately that another write could leave the same times behind. */
  settled: boolean;
}

/** File times move in ticks: 10 ms at most on Linux, and up to 2 s where they are whole seconds. */
const tickMs = (ctimeNs: bigint): number => (ctimeNs % 1_000_000_000n === 0n ? 2000 : 20);

/** Take it before reading the file. No program can set `ctime` back. */
export function stampOf({ ino, size, mode, mtimeNs, ctimeNs, ctimeMs }: BigIntStats): Stamp {
  return {
    id: `${ino} ${size} ${mode} ${mtimeNs} ${ctimeNs}`,
    settled: Date.now() - Number(ctimeMs) > tickMs(ctimeNs),
  };
}

/** True only if the content is sure to be what it was at the earlier stamp. */
export function untouched(earlier: Stamp | undefined, now: Stamp): boolean {
  return earlier?.settled === true && earlier.id === now.id;
}
