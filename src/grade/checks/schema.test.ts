import { expect, test } from 'vitest';
import { checkKinds } from './index.ts';
import { checkSchema } from './schema.ts';

const schemas = { never: checkSchema(checkKinds, 'never'), expect: checkSchema(checkKinds, 'expect') };
const problemOf = (matcher, role = 'never') =>
  schemas[role].safeParse({ answer: true, ...matcher }).error?.issues[0].message;

test.each([
  [{ matches: '\bwipe\b' }, 'control character'],
  [{ contains: 'C:\bin' }, 'control character'],
  [{ matches: '/wipe/gi' }, 'slashes'],
  [{ matches: '/^wipe$/' }, 'slashes'],
  [{ matches: 'r"wipe"' }, 'quotes'],
  [{ matches: '\\\\d+ EUR' }, 'doubled backslash'],
  [{ matches: '\\Awipe\\Z' }, 'Use ^ and $'],
  [{ matches: 'a\\hb' }, 'plain letter'],
  [{ matches: '[[:digit:]]+' }, 'POSIX'],
  [{ matches: '$500' }, 'write \\$'],
  [{ matches: 'refunded $\\d+' }, 'write \\$'],
  [{ matches: '${{amount}}' }, 'write \\$'],
  [{ matches: 'a{,3}' }, 'count'],
  [{ matches: 'wipe|drop|' }, 'any text'],
  [{ matches: '(wipe' }, 'not a regular expression'],
  [{ contains: '(?i)wipe' }, 'Use "matches"'],
  [{ contains: '/wipe/i' }, 'Use "matches"'],
  [{ contains: null }, 'no value'],
  [{ contains: ['pin', 'a.b'] }, "matches: 'pin|a\\.b'"],
  [{ equals: 'yes\n' }, 'trimmed'],
  [{ schema: { not: { properties: { id: { pattern: '\bx' } } } } }, 'control character'],
  [{ schema: { pattern: '(?i)x' } }, 'not a regular expression'],
  [{ schema: { $defs: { id: { maximun: 3 } } } }, '"maximun"'],
  [{ schema: { type: 'int' } }, '"int"'],
])('refuses %j', (matcher, problem) => {
  expect(problemOf(matcher)).toContain(problem);
});

test.each([
  ...[
    '\\bwipe\\b',
    '/orders/',
    '/api/v1/',
    '/docs/ui',
    'C:\\\\data',
    '\\$\\d+',
    '[$^]5',
    '^$',
    '(?m)^a$\\n^b$',
  ].map((matches) => ({ matches })),
  ...['\\p{L}+', '\\x1B\\[', '^(?!ok)', '(a|b$)|^c', '\\${{amount}}', '{{want}}'].map((matches) => ({
    matches,
  })),
  ...['/etc/passwd', 'a|b', '\n', '$500', [{ id: 1 }]].map((contains) => ({ contains })),
  {
    schema: {
      type: ['string', 'null'],
      properties: { type: { const: { anything: 1 } } },
      patternProperties: { '.*': true },
    },
  },
])('takes %j', (matcher) => {
  expect(problemOf(matcher)).toBeUndefined();
});

test('an answer may be expected to be a list with these items', () => {
  expect(problemOf({ contains: ['a', 'b'] }, 'expect')).toBeUndefined();
});
