import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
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
