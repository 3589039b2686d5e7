import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fitsGlob, globOf } from './glob.ts';

const sources = { text: '.*', name: '[^/]+', 'name-or-nothing': '[^/]*', folders: '(.*/)?' };

test('agrees with a regular expression', () => {
  const text = (maxLength) => fc.string({ unit: fc.constantFrom('a', 'b', '/'), maxLength });
  const part = fc.oneof(text(2), fc.record({ any: fc.constantFrom(...Object.keys(sources)) }));
  fc.assert(
    fc.property(fc.array(part, { maxLength: 5 }), text(6), (glob, given) => {
      const source = glob.map((each) => sources[each.any] ?? each).join('');
      return fitsGlob(glob, given) === new RegExp(`^${source}$`).test(given);
    }),
    { seed: 1, numRuns: 5000 },
  );
});

test('ends where a regular expression would not', () => {
  expect(fitsGlob(globOf(`${'*a'.repeat(20)}b`), 'a'.repeat(5000))).toBe(false);
});
