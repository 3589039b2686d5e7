import { expect, test } from 'vitest';
import { confidenceIn } from './confidence.ts';

test.each([
  ['85', 0.85],
  ['About 85%.', 0.85],
  ['85/100', 0.85],
  ['0.85', 0.85],
  ['1', 0.01],
  ['100', 1],
  ['0', 0],
  ['I am sure.', null],
  ['70 or 80', null],
  ['8/10', null],
  ['150', null],
  ['-5', null],
])('%j is %s', (reply, share) => {
  expect(confidenceIn(reply)).toBe(share);
});
