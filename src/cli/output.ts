import { createWriteStream, fstatSync } from 'node:fs';
import type { Writable } from 'node:stream';
import { codeOf } from '../core/errors.ts';

/** Where results go. Node's own stream for a file drops the rest of a partial write, as on a full disk, with no error. */
export const stdout: Writable = fstatSync(1).isFile() ? createWriteStream('', { fd: 1 }) : process.stdout;

let failure: Error | undefined;
stdout.on('error', (error) => {
  failure ??= error;
});

/** Waits for the results to be written, and gives the error if some were not. A reader such as `head` may leave early. */
export async function outputError(): Promise<Error | undefined> {
  if (stdout.writableLength > 0) await new Promise((resolve) => stdout.write('', resolve));
  // A stream emits its error after it has called back.
  await new Promise(setImmediate);
  const error = failure ?? stdout.errored ?? undefined;
  return codeOf(error) === 'EPIPE' ? undefined : error;
}
