import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { type BigIntStats, lstatSync, type Stats } from 'node:fs';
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
const tickMs = (isWholeSecond: boolean): number => (isWholeSecond ? 2000 : 20);

/** Take it before reading the file. No program can set `ctime` back. */
export function stampOf({ ino, size, mode, mtimeNs, ctimeNs, ctimeMs }: BigIntStats): Stamp {
  return {
    id: `${ino} ${size} ${mode} ${mtimeNs} ${ctimeNs}`,
    settled: Date.now() - Number(ctimeMs) > tickMs(ctimeNs % 1_000_000_000n === 0n),
  };
}

/** True only if the content is sure to be what it was at the earlier stamp. */
export function untouched(earlier: Stamp | undefined, now: Stamp): boolean {
  return earlier?.settled === true && earlier.id === now.id;
}

/** Tells whether a folder has gained or lost an entry, or changed its mode. It is asked around every call, so it is quick. */
export class FolderWatch {
  readonly #path: string;
  /** From the last look, unless another change could have left the same time behind. */
  #seen: Stats | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  /** True only if it is sure to be as it was when this was last asked. Ask before reading the folder. */
  isUntouched(): boolean {
    const now = lstatSync(this.#path, { throwIfNoEntry: false });
    if (now && now.ctimeMs === this.#seen?.ctimeMs && now.ino === this.#seen.ino) return true;
    this.#seen = now && Date.now() - now.ctimeMs > tickMs(now.ctimeMs % 1000 === 0) ? now : undefined;
    return false;
  }
}
