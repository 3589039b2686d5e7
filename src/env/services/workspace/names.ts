import { isUtf8 } from 'node:buffer';
import { type PathLike, readdirSync } from 'node:fs';

// A name that is not UTF-8 is kept as text with a lone surrogate for each byte over 127, after Python's PEP 383.

const OFFSET = 0xdc00;
const ESCAPED = /([\udc80-\udcff])/u;

/** In order. */
export function namesIn(folder: PathLike): string[] {
  const names = readdirSync(folder);
  const isLossy = names.some((name) => name.includes('\ufffd'));
  return (isLossy ? readdirSync(folder, 'buffer').map(textOf) : names).sort();
}

/** A path that holds such names, as the system spells it. */
export function onDisk(path: string): PathLike {
  if (!ESCAPED.test(path)) return path;
  const parts = path.split(ESCAPED);
  return Buffer.concat(
    parts.map((part, at) => (at % 2 ? Buffer.of(part.charCodeAt(0) - OFFSET) : Buffer.from(part))),
  );
}

function textOf(name: Buffer): string {
  return isUtf8(name)
    ? name.toString()
    : String.fromCharCode(...[...name].map((byte) => (byte > 127 ? OFFSET + byte : byte)));
}
