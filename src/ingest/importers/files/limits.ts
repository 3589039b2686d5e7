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
