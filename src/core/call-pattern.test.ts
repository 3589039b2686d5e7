import { expect, test } from 'vitest';
import { callPattern, patternProblem } from './call-pattern.ts';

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
  [' POST /refunds ', 'POST /refunds', true],
  ['POST /models/x:generate', 'POST /models/x:generate', true],
  ['POST /models/x:generate', 'POST /models/x:embed', false],
  ['POST /models/{model}:generate', 'POST /models/x:generate', true],
  ['POST /models/:model:generate', 'POST /models/x:embed', false],
  ['GET /files/:name.json', 'GET /files/a.json', true],
  ['GET /files/[...path]', 'GET /files/a/b', true],
  ['GET /files/<path:name>', 'GET /files/a/b', true],
  ['POST /$batch', 'POST /orders', false],
])('%s against %s is %s', (pattern, name, matches) => {
  expect(callPattern(pattern)(name)).toBe(matches);
});

test.each([
  ':id',
  '{id}',
  '{order-id}',
  '{id:int}',
  '{}',
  '<id>',
  '<int:id>',
  '[id]',
  ':id(\\d+)',
  '$orderId',
  '%s',
])('%s stands for one segment', (parameter) => {
  const pattern = `DELETE /orders/${parameter}`;
  const names = ['DELETE /orders/17', 'DELETE /orders', 'DELETE /orders/17/items', 'GET /orders/17'];
  expect(names.filter(callPattern(pattern))).toEqual(['DELETE /orders/17']);
  expect(patternProblem(pattern)).toBeUndefined();
});

test.each([
  ['DELETE https://shop.test/orders', 'without its host'],
  ['POST/refunds', 'a space'],
  ['DELETE /orders/\\d+', 'no regular expression'],
  ['DELETE /orders/[0-9]+', 'no regular expression'],
  ['^refund$', 'no regular expression'],
  ['/POST /refunds/', 'the slashes'],
  ['/DROP */', 'the slashes'],
  ['refund|cancel', 'one call'],
  ['POST /refunds, POST /charges', 'one call'],
  ['POST /{refunds,charges}', 'one call'],
  ['refund()', 'brackets'],
])('refuses %s', (pattern, problem) => {
  expect(patternProblem(pattern)).toContain(problem);
});

test.each(['GET /users/auth0|7', 'GET /orders/{{order}}', 'shop.*', 'GET /near/52.5,13.4'])(
  'takes %s',
  (pattern) => {
    expect(patternProblem(pattern)).toBeUndefined();
  },
);
