import { expect, test } from 'vitest';
import { packResult, unpackResult } from './messages.ts';

test.each([0, 1, 30])('a result with %i steps comes through the queue whole', (length) => {
  const steps = Array.from({ length }, (_, index) => {
    const real = { status: 200, headers: [], body: `é${index}`.padEnd(200_000, '.'), complete: true };
    return { index, request: null, real, delivered: [real, null, { ...real, status: 500 }][index % 3] };
  });
  const result = { trial: { id: 'a' }, states: { hash: { rows: [] } }, steps };
  expect(JSON.stringify(unpackResult(packResult(result))) === JSON.stringify(result)).toBe(true);
});
