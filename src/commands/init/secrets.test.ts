import { expect, it } from 'vitest';
import { standInKey } from './secrets.ts';

const random = 'Zq81'.repeat(6);

it.each([
  [`rk_test_${random}`, 'rk_test_'],
  [`sk_live_${random}`, 'sk_test_'],
  [`xoxb-12-34-${random}`, 'xoxb-'],
  [`ghp_${random}`, 'ghp_'],
  [random, ''],
  ['horse-battery-staple-9', ''],
  [undefined, ''],
])('the stand-in for %s keeps only its public prefix', (key, prefix) => {
  expect(standInKey(key)).toBe(`${prefix}seatrial-stand-in`);
});
