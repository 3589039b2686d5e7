import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../../../test/project.fixture.ts';
import { readDocument } from './document.ts';
import { readTaskFile } from './task-file.ts';

const saved = (name, text) => join(project({ [name]: text }).dir, name);
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
/** Each level is a list of ten of the one before. */
const aliases = (levels, first) =>
  Array.from({ length: levels }, (_, at) => `a${at + 1}: &a${at + 1} [${Array(10).fill(`*a${at}`)}]`).reduce(
    (text, line) => `${text}\n${line}`,
    `a0: &a0 ${first}`,
  );

test.each([
  ['deep.json', nested(101), 'deep.json:1:1: lists and maps are nested over the limit of 100'],
  ['deeper.json', nested(100_000), 'nested over the limit of 100'],
  ['deep.yaml', nested(101), 'nested over the limit of 100'],
  ['deeper.yaml', nested(20_000), 'nested over the limit of 100'],
  ['stacked.yaml', `a: &a ${nested(60)}\nb: ${'['.repeat(60)}*a${']'.repeat(60)}`, 'nested over the limit'],
  ['many.yaml', aliases(30, 'x'), /many.yaml:8:\d+: with any aliases written out, this is over the limit/],
  ['long.yaml', aliases(5, 'x'.repeat(2000)), 'over the limit of 5 million values or 128 MB'],
])('%s is refused', async (name, text, message) => {
  await expect(readDocument(saved(name, text))).rejects.toThrow(message);
});

test('what is within the limits is read', async () => {
  expect((await readDocument(saved('a.json', nested(100)))).value).toEqual(JSON.parse(nested(100)));
  expect((await readDocument(saved('a.yaml', aliases(5, 'x')))).value.a5.flat(5)).toHaveLength(100_000);
});

test.each([
  ['tasks.yaml', 16],
  ['tasks.csv', 128],
])('%s over %i MB is refused unread', async (name, megabytes) => {
  const file = saved(name, '');
  truncateSync(file, megabytes * 2 ** 20 + 1);
  await expect(readTaskFile(file, { types: {}, wanted: [] })).rejects.toThrow(`limit of ${megabytes} MB`);
});
