import { join } from 'node:path';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { folder, refusal, saved } from './saved.fixture.ts';
import { readSource } from './source.ts';

const text = 'input: l’été…\u00A0» costs €5\nid: a\n';

test.each([
  ['UTF-8 with a mark', Buffer.from(`\uFEFF${text}`)],
  ['UTF-16LE with a mark', Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['UTF-16BE with a mark', Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
  ['UTF-16LE', Buffer.from(text, 'utf16le')],
  ['UTF-16BE', Buffer.from(text, 'utf16le').swap16()],
  ['UTF-32', iconv.encode(text, 'utf-32le', { addBOM: true })],
  ['Windows-1252', Buffer.from('input: l\x92\xE9t\xE9\x85\xA0\xBB costs \x805\nid: a\n', 'latin1')],
  ['CRLF', text.replaceAll('\n', '\r\n')],
  ['CR', text.replaceAll('\n', '\r')],
  ['a DOS end mark', `${text}\x1A`],
])('reads %s', async (_, bytes) => {
  expect((await readSource(saved('a', bytes))).text).toBe(text);
});

test('blanks a Markdown fence and keeps the line numbers', async () => {
  expect((await readSource(saved('a', '```yaml\na: |\n  ```\n```\n'))).text).toBe('\na: |\n  ```\n');
});

test.each([
  [' \n', /^a: the file is empty/],
  [Buffer.from('PK\x03\x04\x14\0', 'latin1'), /^a: this is an Excel workbook.*CSV UTF-8/],
  ['{\\rtf1\\ansi', /rich text/],
  ['id,input,tags\nfirst,hello\0 there,a\n', /^a:2:12: this is a NUL/],
  [iconv.encode('id\nПривет', 'windows-1251'), /^a:2:1: .*Save the file as UTF-8/],
  [iconv.encode('id\nこんにちは', 'shift_jis'), /^a:2:1: .*Save the file as UTF-8/],
  [Buffer.concat([Buffer.from('é\n'), Buffer.from('é\n', 'latin1')]), /^a:2: this line is not UTF-8/],
])('refuses what it cannot read as text (%#)', async (bytes, message) => {
  expect(await refusal(readSource(saved('a', bytes)))).toMatch(message);
});

test('names a missing file and a folder', async () => {
  expect(await refusal(readSource(join(folder, 'gone.yaml')))).toMatch(/^gone.yaml: there is no such file/);
  expect(await refusal(readSource(folder))).toContain('this is a folder');
});
