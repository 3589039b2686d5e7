import { createReadStream } from 'node:fs';
import { TextDecoder } from 'node:util';
import { JSONParser } from '@streamparser/json';
import { InputError, messageOf } from '../core/errors.ts';
import { count } from '../core/text.ts';

/** The items of a file that holds one JSON array, one at a time. Yields nothing for any other file. */
export async function* arrayItems(file: string): AsyncGenerator<unknown> {
  const parser = new JSONParser({ paths: ['$.*'], keepStack: false });
  const ready: unknown[] = [];
  let seen = 0;
  parser.onValue = ({ value }) => {
    ready.push(value);
    seen++;
  };
  let opened = false;
  for await (const text of textOf(file)) {
    if (!opened && text.trim() === '') continue;
    if (!opened && !text.trimStart().startsWith('[')) return;
    opened = true;
    try {
      parser.write(text);
    } catch (error) {
      const cause = messageOf(error).replace(/ (at (chunk )?position|in state) .*/s, '');
      throw new InputError(
        `the JSON breaks after ${count(seen, 'complete item')} (${cause}). Export the file again.`,
        {
          file,
        },
      );
    }
    yield* ready.splice(0);
  }
  if (opened && !parser.isEnded) {
    throw new InputError(
      `the file is cut short after ${count(seen, 'complete item')}. If it is still being written, wait; otherwise copy it again.`,
      { file },
    );
  }
}

/** UTF-8, or UTF-16 where a byte order mark says so, as PowerShell writes. The decoder drops the mark. */
async function* textOf(file: string): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) {
    decoder ??= new TextDecoder(
      { fffe: 'utf-16le', feff: 'utf-16be' }[chunk.toString('hex', 0, 2)] ?? 'utf-8',
    );
    yield decoder.decode(chunk, { stream: true });
  }
}
