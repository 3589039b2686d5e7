import fc from 'fast-check';
import { expect, it } from 'vitest';
import { type Relation, relations } from './relations/index.ts';
import { input, rewritten, textOf } from './relations/rewrites.fixture.ts';

const refund = input('Please refund order {{order}}, bought on {{bought}}.', {
  order: 'A17',
  bought: { date: '2026-05-02' },
});
const hundredths = ({ perturbations }: ReturnType<typeof rewritten>) =>
  perturbations.reduce((sum, { weight }) => sum + Math.round(weight * 100), 0);
const plugin = (rewrite: Relation['rewrite'], weight = 0.05): Relation => ({
  name: 'plugin',
  weight,
  rewrite,
});

it('returns the input untouched at ε = 0', () => {
  expect(rewritten(refund, 1, relations, 0)).toMatchObject({ parts: refund, perturbations: [] });
});

it('never passes ε, and applies a relation once at most', () => {
  fc.assert(
    fc.property(fc.nat(60), fc.nat(), (level, seed) => {
      const result = rewritten(refund, seed, relations, level / 100);
      const names = result.perturbations.map(({ relation }) => relation);
      expect(hundredths(result)).toBeLessThanOrEqual(level);
      expect(new Set(names).size).toBe(names.length);
    }),
    { seed: 1 },
  );
});

it('sums in whole hundredths', () => {
  const exclaim = (weight: number) => plugin(({ text }) => `${text}!`, weight);
  expect(hundredths(rewritten(refund, 1, [exclaim(0.1), exclaim(0.05)], 0.15))).toBe(15);
  expect(hundredths(rewritten(refund, 1, [exclaim(0.29)], 0.29))).toBe(29);
});

it.each([
  [refund, 0.1],
  [refund, 0.2],
  [input('What is 2 + 2?'), 0.1],
  [input('What is 2 + 2?'), 0.2],
])('normally reaches ε on a short request, in many ways (%#)', (parts, epsilon) => {
  const results = Array.from({ length: 200 }, (_, seed) => rewritten(parts, seed, relations, epsilon));
  expect(results.filter((result) => hundredths(result) === epsilon * 100).length).toBeGreaterThan(180);
  expect(new Set(results.map(({ text }) => text)).size).toBeGreaterThan(15);
});

it('shows a plugin only what it may change', () => {
  const shout = plugin(({ text }) => text.toUpperCase());
  const { text } = rewritten(
    input('Please do not tell Ann "hello" at ${shop.url}/a or bob@example.com.'),
    1,
    [shout],
  );
  expect(text).toBe('PLEASE DO not TELL Ann "hello" AT ${shop.url}/a OR bob@example.com.');
});

it.each([
  ['changes nothing', plugin(({ text }) => text)],
  ['loses protected text', plugin(({ text }) => text.replace(/[^ -~]/gu, ''))],
  ['repeats protected text', plugin(({ text }) => `${text} ${text}`)],
  ['starts from the revealed text', plugin(({ text, reveal }) => reveal(text).toUpperCase())],
])('skips a relation that %s', (_, relation) => {
  expect(rewritten(refund, 1, [relation])).toMatchObject({ parts: refund, perturbations: [] });
});

it('lets a plugin respell a value, and records the change', () => {
  const compact = plugin(
    ({ values: [value], respell }) => value && respell(value, value.text.replaceAll('-', '')),
  );
  expect(rewritten(refund, 1, [compact]).perturbations).toEqual([
    { relation: 'plugin', weight: 0.05, before: '2026-05-02', after: '20260502' },
  ]);
});

it('gives back every character of any text, private-use ones included', () => {
  const prefix = plugin(({ text }) => `!${text}`);
  const scraps = fc.constantFrom(
    '\u{F0000}',
    '"',
    '`',
    '{',
    '<a>',
    '\r\n',
    ' ',
    '$40',
    'say ',
    'May 2, 2026',
  );
  fc.assert(
    fc.property(fc.array(fc.oneof(scraps, fc.string({ unit: 'binary' }))), (pieces) => {
      const text = pieces.join('');
      expect(rewritten([{ text }], 1, [prefix]).text).toBe(`!${text}`);
    }),
    { seed: 1, numRuns: 500 },
  );
});

it('handles 100 KB, and leaves alone an input with more identifiers than there are marks', () => {
  const long = [{ text: 'I want to pay $40 on 2026-05-02 for A17. '.repeat(2500) }];
  expect(hundredths(rewritten(long, 1, relations, 0.2))).toBe(20);
  const vast = [{ text: `Please check ${'1 '.repeat(140_000)}` }];
  expect(rewritten(vast, 1).text === textOf(vast)).toBe(true);
});
