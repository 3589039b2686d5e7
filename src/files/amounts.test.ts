import { expect, it } from 'vitest';
import { readAmounts } from './amounts.ts';

const reject = (problem: string): never => {
  throw new Error(problem);
};
const read = (text: string, usesPoint: boolean) =>
  readAmounts([{ text, line: 2, reject }], 'number', usesPoint)[0]?.number;

it.each([
  ['2,400', true, '2400 or 2.4', '2.4', 2.4],
  ['1,234', true, '1234 or 1.234', '1.234', 1.234],
  ['2.400', false, '2400 or 2,4', '2,4', 2.4],
  ['1,234', false, '1234, or add a fourth decimal: 1,2340', '1,2340', 1.234],
])('advises a spelling of %s that it then reads', (text, usesPoint, advice, respelt, value) => {
  expect(() => read(text, usesPoint)).toThrow(`Write ${advice}.`);
  expect(read(respelt, usesPoint)).toBe(value);
});
