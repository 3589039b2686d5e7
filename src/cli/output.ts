import { createWriteStream, fstatSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import type { Writable } from 'node:stream';
import { codeOf } from '../core/errors.ts';
import { escapeControls } from '../core/text.ts';
import type { Style } from '../present/terminal/layout.ts';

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

/** Colour on a terminal, never under NO_COLOR (no-color.org), and anywhere under FORCE_COLOR. */
export function styleOf(stream: NodeJS.WriteStream): Style {
  const { NO_COLOR, FORCE_COLOR } = process.env;
  const forced = FORCE_COLOR ? !['0', 'false'].includes(FORCE_COLOR) : undefined;
  return {
    colour: !NO_COLOR && (forced ?? isInteractive(stream)),
    width: Math.max(40, Math.min(stream.columns || 100, 120)),
  };
}

export function isInteractive(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && process.env.TERM !== 'dumb';
}

/** A message that may quote the user's files, with its lines kept and nothing in it that a terminal would act on. */
export function printable(text: string): string {
  return text.split('\n').map(escapeControls).join('\n');
}

/** With nobody at the terminal, the answer is no. */
export async function confirm(question: string): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => prompt.once('close', () => resolve('')));
  const answer = await Promise.race([prompt.question(`${question} [y/N] `).catch(() => ''), closed]);
  prompt.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** Prints a message on standard error. */
export function say(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}
