import { expect, test } from 'vitest';
import { callPattern } from './call-pattern.ts';

test.each([
  ['POST /refunds', 'POST /refunds/', true],
  ['post /refunds', 'POST /refunds', true],
  ['/refunds', 'DELETE /refunds', true],
  ['GET /orders/*', 'GET /orders/A17/items', true],
  ['set', 'SET', true],
  ['DROP *', 'DELETE a; DROP b', true],
  ['POST /refunds', 'POST /refunds/1', false],
  ['GET /orders/a17', 'GET /orders/A17', false],
  ['GET /a.c', 'GET /abc', false],
  ['refund', 'get_refund', false],
])('%s against %s is %s', (pattern, name, matches) => {
  expect(callPattern(pattern)(name)).toBe(matches);
});
