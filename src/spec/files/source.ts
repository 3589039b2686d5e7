import { existsSync, statSync } from 'node:fs';
import { InputError, type Place } from '../../core/errors.ts';
import { readText } from '../../files/text.ts';
import { refuseLargeFile } from './limits.ts';

/** A user's file as text, with no byte-order mark and every line ending in \n. */
export interface Source {
  file: string;
  text: string;
  placeAt(offset: number): Required<Place>;
}

export async function readSource(file: string): Promise<Source> {
  if (existsSync(file)) refuseLargeFile(file, statSync(file).size);
  const source = sourceOf(file, tidied(await readText(file)));
  if (source.text.trim()) return source;
  throw new InputError('the file is empty. Fill it in, or check that it was saved.', { file });
}

export function tidied(decoded: string): string {
  // Joining files leaves a byte-order mark at each seam.
  const text = decoded.replace(/\r*\n|\r/g, '\n').replace(/^\uFEFF+/gm, '');
  return withoutFence(text);
}

/** Text copied from a chat or a README comes with its Markdown fence. Blanking it keeps the line numbers. */
function withoutFence(text: string): string {
  return /^\s*```\w*\n/.test(text) ? text.replace(/```\w*/, '').replace(/^```\s*(?![\s\S])/m, '') : text;
}

function sourceOf(file: string, text: string): Source {
  const starts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
  function placeAt(offset: number): Required<Place> {
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { file, line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  }
  return { file, text, placeAt };
}

/** The offsets of the start and the end of the line that holds `offset`. */
export function lineAround(text: string, offset: number): [start: number, end: number] {
  const end = text.indexOf('\n', offset);
  return [offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1, end < 0 ? text.length : end];
}
