import fc from 'fast-check';
import { expect, it } from 'vitest';
import { cutCommand, cutValue, encode, jsonOf, wordsIn } from './resp.ts';

it('reads any command back, and asks for no more of a part than there is', () => {
  const words = fc.array(fc.uint8Array().map((bytes) => Buffer.from(bytes)));
  fc.assert(
    fc.property(words, fc.nat(), (given, at) => {
      const bytes = encode(given);
      expect(cutCommand(Buffer.concat([bytes, bytes]))).toEqual({ bytes, words: given });
      const part = bytes.subarray(0, at % bytes.length);
      expect(cutCommand(part)).toSatisfy((needed) => needed > part.length && needed <= bytes.length);
    }),
  );
});

it.each([
  ['*-1\r\n', null],
  ['%1\r\n+a\r\n~2\r\n#t\r\n,1.5\r\n', { a: [true, 1.5] }],
  ['|1\r\n+ttl\r\n:1\r\n=6\r\ntxt:ab\r\n', 'ab'],
  [':9007199254740993\r\n', '9007199254740993'],
])('reads %j', (text, data) => {
  const value = cutValue(Buffer.from(text));
  expect(typeof value === 'number' ? value : [value.bytes.length, jsonOf(value)]).toEqual([
    text.length,
    data,
  ]);
});

it('splits a line as redis-cli does', () => {
  const line = String.raw` SET  à "a \"b\"\n\x41" 'it\'s \n' ""`;
  expect(wordsIn(Buffer.from(line)).map(String)).toEqual(['SET', 'à', 'a "b"\nA', "it's \\n", '']);
  expect(() => wordsIn(Buffer.from("SET name O'Hara"))).toThrow('unbalanced');
});
