import { expect, test } from 'vitest';
import { hasSubset, match } from './matchers.ts';

test('each wanted item needs one of its own, even where the first fit is the wrong one', () => {
  expect(hasSubset([1, 2], [1, 1])).toBe(false);
  expect(hasSubset([{ a: 1, b: 2 }, { a: 1 }], [{ a: 1 }, { b: 2 }])).toBe(true);
});

test('a missing key is not a null one', () => {
  expect(hasSubset({}, { a: null })).toBe(false);
  expect(hasSubset({ a: null }, { a: null })).toBe(true);
});

const [id, next] = ['1234567890123456789', '1234567890123456790'];
const typed = (type) => ({ properties: { id: { type } } });

test.each([
  ['equals', { id }, `{"id": ${id}}`, true],
  ['equals', { id: next }, `{"id": ${id}}`, false],
  ['equals', id, `${id}\n`, true],
  ['contains', { id }, `{"id": ${id}, "n": 1}`, true],
  ['atLeast', id, id, true],
  ['atLeast', next, id, false],
  ['atMost', 100, id, false],
  ['schema', typed('integer'), `{"id": ${id}}`, true],
  ['schema', typed('string'), `{"id": ${id}}`, false],
  ['schema', typed('integer'), `{"id": "${id}"}`, false],
  ['schema', typed('integer'), { id }, true],
  ['schema', { properties: { id: { const: id } } }, `{"id": ${id}}`, true],
  ['schema', { properties: { id: { const: next } } }, `{"id": ${id}}`, false],
])('a 64-bit id is held to every digit: %s %j on %j', (name, operand, value, holds) => {
  expect(match({ name, operand }, value)).toBe(holds);
});
