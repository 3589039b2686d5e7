import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { folder, refusal, saved } from './saved.fixture.ts';
import { readSource } from './source.ts';

const text = 'input: l’été…\u00A0» costs €5\nid: a\n';

test.each([
  ['UTF-8 with a mark', Buffer.from(`\uFEFF${text}`)],
  ['UTF-16LE with a mark', Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['UTF-16BE with a mark', Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
  ['UTF-16LE', Buffer.from(text, 'utf16le')],
  ['UTF-16BE', Buffer.from(text, 'utf16le').swap16()],
  ['Windows-1252', Buffer.from('input: l\x92\xE9t\xE9\x85\xA0\xBB costs \x805\nid: a\n', 'latin1')],
  ['CRLF', text.replaceAll('\n', '\r\n')],
  ['CR', text.replaceAll('\n', '\r')],
])('reads %s', async (_, bytes) => {
  expect((await readSource(saved('a', bytes))).text).toBe(text);
});

test.each([
  ['Windows-1252 that ends in its only accent', '636166e9', 'café'],
  ['"Łódź" in Windows-1250', 'a3f3649f', '£ódŸ'],
])('says once how it has read %s', async (_, hex, word) => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const file = saved('a', Buffer.from(`69640a${hex}`, 'hex'));
  await readSource(file);
  expect((await readSource(file)).text).toBe(`id\n${word}`);
  expect(warn.mock.calls.map(([message]) => message)).toEqual([
    expect.stringMatching(`read as Windows-1252, which gives "${word}".*Windows-1250. Save it as UTF-8`),
  ]);
});

test('blanks a Markdown fence and keeps the line numbers', async () => {
  expect((await readSource(saved('a', '```yaml\na: |\n  ```\n```\n'))).text).toBe('\na: |\n  ```\n');
});

test.each([
  [' \n', /^a: the file is empty/],
  [Buffer.from('PK\x03\x04\x14\0', 'latin1'), /^a: this is an Excel workbook.*CSV UTF-8/],
  ['{\\rtf1\\ansi', /rich text/],
  ['id,input,tags\nfirst,hello\0 there,a\n', /^a:2:12: this is a NUL/],
  [Buffer.from('69640acff0e8e2e5f2', 'hex'), /^a: .*may be windows-1251. Save the file as UTF-8/],
  [
    Buffer.from('69642c696e7075740a312cc4e3bac30a', 'hex'),
    /^a: the text is not UTF-8, UTF-16 or Windows-1252/,
  ],
  [Buffer.from('69640a928d95b682f095d48be082b582c482ad82be82b382a2', 'hex'), /^a: .*may be Shift_JIS/],
  [Buffer.from('fffe00006100000062000000', 'hex'), /^a:1:\d+: .*save the file as UTF-8/],
  [Buffer.concat([Buffer.from('é\n'), Buffer.from('Zoë\n', 'latin1')]), /^a: "Zo\uFFFD" is not UTF-8/],
])('refuses what it cannot read as text (%#)', async (bytes, message) => {
  expect(await refusal(readSource(saved('a', bytes)))).toMatch(message);
});

test('names a missing file and a folder', async () => {
  expect(await refusal(readSource(join(folder, 'gone.yaml')))).toMatch(/^gone.yaml: there is no such file/);
  expect(await refusal(readSource(folder))).toContain('this is a folder');
});
