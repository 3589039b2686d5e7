import { expect, it } from 'vitest';
import { emptySuccess } from './empty-success.ts';

it.each([
  ['False', '', 1],
  ['checking\nFAIL: no refund', '', 1],
  ['', '\nRan 0 tests in 0.000s\n\nOK', 1],
  ['# tests 0\n# pass 0', '', 1],
  ['True', '', 0],
  ['FAILED: 0', '', 0],
  ['False\nall good', '', 0],
  ['# tests 10\n# fail 0', 'Ran 10 tests', 0],
])('a command that printed %j and %j raises %d', (output, stderr, caveats) => {
  expect(emptySuccess(output, stderr)).toHaveLength(caveats);
});
