import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { Tracker } from './tracker.ts';

it('tracks files whose names are not UTF-8, each apart', async () => {
  const root = mkdtempSync(join(tmpdir(), 'tracker-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const latin1 = (path) => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')]);
  mkdirSync(latin1('é'));
  for (const path of ['café', 'cafè', 'é/a']) writeFileSync(latin1(path), path);
  writeFileSync(join(root, '\u{1f480}'), 'whole');
  const changes = await new Tracker(root).changes();
  expect(Object.fromEntries(changes.map(({ target, after }) => [target, after]))).toEqual({
    'caf\udce8': 'cafè',
    'caf\udce9': 'café',
    '\udce9/a': 'é/a',
    '\u{1f480}': 'whole',
  });
});
