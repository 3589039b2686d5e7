import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { openRun } from '../../../engine/run/open.ts';
import { fileWith, folderWith, refusal } from '../results.fixture.ts';
import { valuesAt } from './json.ts';

async function valuesIn(text: string, path: string, chunkSize = 1000): Promise<unknown[]> {
  const all = Buffer.from(text);
  async function* bytes() {
    for (let at = 0; at < all.length; at += chunkSize) yield all.subarray(at, at + chunkSize);
  }
  const values = [];
  for await (const { value } of valuesAt({ file: 'f', bytes }, [path])) values.push(value);
  return values;
}

it('reads what JSON.parse reads, wherever the chunks end, and notices any cut', async () => {
  const value = fc.oneof(fc.jsonValue({ stringUnit: 'grapheme' }), fc.constantFrom('\\', '\\"]}', '"'));
  const exact = value.filter((each) => !/\d{16}/.test(JSON.stringify(each)));
  await fc.assert(
    fc.asyncProperty(
      exact,
      fc.array(exact),
      fc.integer({ min: 1, max: 9 }),
      fc.nat(),
      async (skipped, items, size, cut) => {
        const text = JSON.stringify({ skipped, items }, null, size % 2);
        expect(await valuesIn(text, 'items.*', size)).toEqual(JSON.parse(text).items);
        await expect(valuesIn(text.slice(0, 1 + (cut % (text.length - 1))), 'items.*', size)).rejects.toThrow(
          'cut short',
        );
      },
    ),
    { seed: 1, numRuns: 150 },
  );
});

it("reads Python's NaN and long integers, and leaves text alone", async () => {
  const text =
    '{"a": [NaN, -Infinity, 123456789012345678901234567890, 0.12345678901234567, "NaN, 12345678901234567890,"]}';
  expect(await valuesIn(text, 'a')).toEqual([
    [null, null, '123456789012345678901234567890', 0.12345678901234566, 'NaN, 12345678901234567890,'],
  ]);
});

const log = readFileSync(new URL('../samples/inspect.eval', import.meta.url));

/** The log, with the size that its directory gives for the first sample changed. */
function claiming(size: number): Buffer {
  const copy = Buffer.from(log);
  copy.writeUInt32LE(size, copy.indexOf('samples/', copy.indexOf('PK\x01\x02')) - 22);
  return copy;
}

it.each([
  ['the compressed file is cut short', gzipSync('task,passed\na,1\n').subarray(0, -9)],
  ['the archive is cut short or damaged', log.subarray(0, -100)],
  ['unpacks to over 256 MB', claiming(2 ** 29)],
  ['unpacks to over 2 GB', claiming(2 ** 32 - 2)],
  ['larger than the archive says', claiming(10)],
  ['the file is cut short.', `[${'{"task":"a","pass":1},'.repeat(60)}"${'x'.repeat(2 ** 25)}`],
  ['nested over 256 levels', '['.repeat(100_000)],
  ['found no results in a known format', 'name: refunds\n'],
  ['found no results in a known format', Buffer.from([0x89, 0x50, 0, 0, 0, 0, 1, 2])],
])('says that %s', async (words, content) => {
  expect(await refusal(fileWith(content))).toContain(words);
});

it('searches a folder, names what it passed over, and stops at a damaged file or a deep one', async () => {
  const files = {
    'a.csv': 'task,pass\na,1',
    'deeper/b.jsonl.gz': gzipSync('{"task":"a","pass":0}'),
    'config.json': { x: 1 },
  };
  const { trials, header } = await openRun(folderWith(files));
  expect(trials).toMatchObject([{ repeat: 1 }, { repeat: 2 }]);
  expect(header.notes).toEqual([
    expect.stringContaining('config.json'),
    expect.stringContaining('repeats of one agent'),
  ]);
  expect(await refusal(folderWith({ ...files, 'c.json': '{"resu' }))).toContain(
    'c.json: the file is cut short',
  );
  expect(await refusal(folderWith({ [`${'d/'.repeat(13)}a.csv`]: '' }))).toContain('nested over 12 deep');
});
