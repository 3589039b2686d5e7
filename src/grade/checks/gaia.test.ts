import { expect, test } from 'vitest';
import { sameByGaia } from './gaia.ts';

test.each([
  ['$1,234.50', '1234.5', true],
  ['17%', '17', true],
  ['17 km', '17', false],
  ['', '0', false],
  ['0x11', '17', false],
  ['Sea Gull.', 'seagull', true],
  ['the seagull', 'seagull', false],
  ['b; 2.0, C', 'B, 2, c', true],
  ['c, b', 'b, c', false],
  ['b, c, d', 'b, c', false],
  ['b., c', 'b, c', false],
  ['1000', '1,000', false],
])('%j against %j: %s', (given, truth, same) => {
  expect(sameByGaia(given, truth)).toBe(same);
});
