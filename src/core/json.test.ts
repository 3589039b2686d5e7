import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson, parseRoundedJson } from './json.ts';

const within = (depth, text) => '['.repeat(depth) + text + ']'.repeat(depth);

test('depth is limited to 500, whatever brackets, quotes and backslashes the strings hold', () => {
  const tricky = fc.string({ unit: fc.constantFrom('[', ']', '{', '"', '\\', ',', 'é') });
  fc.assert(
    fc.property(fc.array(tricky), (strings) => {
      const before = strings.map((text) => `${JSON.stringify(text)},`).join('');
      const text = (depth) => `[${before}${within(depth - 1, '0')}]`;
      expect(JSON.stringify(parseJson(text(500)))).toBe(text(500));
      expect(parseJson(text(501))).toBeUndefined();
    }),
  );
});

test('any other JSON is read as JSON.parse reads it, and any part of it without throwing', () => {
  fc.assert(
    fc.property(fc.json(), fc.nat(), (json, at) => {
      const padding = ' '.repeat(1000);
      expect(parseRoundedJson(padding + json)).toEqual(JSON.parse(json));
      expect(parseJson(`${padding}[${json.slice(0, at % json.length)}`)).toBeUndefined();
    }),
  );
});

test('over five million values are not built', () => {
  expect(parseJson(`[${'0,'.repeat(5_000_000)}0]`)).toBeUndefined();
});

test('an integer past 2^53 keeps its digits, and no other value changes', () => {
  fc.assert(
    fc.property(fc.bigInt(-(2n ** 70n), 2n ** 70n), fc.string(), (id, text) => {
      const note = `${text} 1234567890123456789`;
      const json = `{"note":${JSON.stringify(note)},"ids":[${id}, 0.1234567890123456789,1234567890123456789e2]}`;
      const kept = Number.isSafeInteger(Number(id)) ? Number(id) : String(id);
      expect(parseJson(json)).toEqual({
        note,
        ids: [kept, Number('0.1234567890123456789'), Number('1234567890123456789e2')],
      });
    }),
  );
  expect(['9007199254740991', '9007199254740993', '{9007199254740993: 1}'].map(parseJson)).toEqual([
    9007199254740991,
    '9007199254740993',
    undefined,
  ]);
});
