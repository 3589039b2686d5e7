import { expect, test } from 'vitest';
import { maskFor } from './masking.ts';

test('masks an id of any length, and gets through a word of a million letters', () => {
  const mask = maskFor([], []);
  const letters = 'x'.repeat(1e6);
  expect(mask(`a1b2c3d4e5${letters}`)).toBe('"<id>"');
  expect(mask(letters)).toBe(`"${letters}"`);
});
