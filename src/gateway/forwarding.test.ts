import { expect, test } from 'vitest';
import { AbortPool } from './forwarding.ts';

test('cancelling a call never reaches an earlier one, nor a later one', () => {
  const cancels = new AbortPool();
  const [heard, fired, quiet] = [cancels.take(), cancels.take(), cancels.take()];
  heard.signal.addEventListener('abort', () => {});
  fired.abort();
  for (const cancel of [heard, fired, quiet]) cancels.release(cancel);

  const later = [cancels.take(), cancels.take(), cancels.take()];
  expect(later).toContain(quiet);
  expect(later.map(({ signal }) => signal.aborted)).toEqual([false, false, false]);
  cancels.abortAll();
  expect([heard, ...later].map(({ signal }) => signal.aborted)).toEqual([false, true, true, true]);
});
