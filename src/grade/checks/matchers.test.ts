import { expect, test } from 'vitest';
import { hasSubset } from './matchers.ts';

test('each wanted item needs one of its own, even where the first fit is the wrong one', () => {
  expect(hasSubset([1, 2], [1, 1])).toBe(false);
  expect(hasSubset([{ a: 1, b: 2 }, { a: 1 }], [{ a: 1 }, { b: 2 }])).toBe(true);
});

test('a missing key is not a null one', () => {
  expect(hasSubset({}, { a: null })).toBe(false);
  expect(hasSubset({ a: null }, { a: null })).toBe(true);
});
