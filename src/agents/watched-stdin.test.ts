import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { expect, test } from 'vitest';
import { watchedStdin } from './watched-stdin.ts';

// Longer than a socket holds, so most of it is still unsent when a program that ignores it ends.
const text = Array.from({ length: 200_000 }, (_, line) => `${line}\n`).join('');

test.each([
  ['true', false],
  ['read line', true],
  ['test $(wc -l) = 200000', true],
])('tells whether "%s" read a long input', async (script, wasRead) => {
  const stdin = await watchedStdin(text, tmpdir());
  const [code] = await once(
    spawn('sh', ['-c', script], { stdio: [stdin?.socket, 'ignore', 'ignore'] }),
    'exit',
  );
  expect([code, await stdin?.wasRead()]).toEqual([0, wasRead]);
});
