import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sharing } from './sharing.ts';

test('sharing changes no value', () => {
  const part = fc.oneof(fc.constantFrom([], {}, [[]], { a: null }, { b: null }, '[]', '{}'), fc.jsonValue());
  fc.assert(
    fc.property(fc.array(fc.record({ answer: part, checks: part })), (trials) => {
      const text = JSON.stringify(trials);
      expect(JSON.parse(text).map(sharing())).toEqual(JSON.parse(text));
    }),
  );
});

test('equal parts become one, even with another between them', () => {
  const [first, , third] = [['a'], ['b'], ['a']].map((actions) => ({ actions })).map(sharing());
  expect(third.actions).toBe(first.actions);
});
