import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { StartLimiter } from './supervisor.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function starts(limiter, count) {
  const begun = [];
  const results = Array.from({ length: count }, () =>
    limiter.pass(() => new Promise((resolve, reject) => begun.push({ resolve, reject }))).catch(String),
  );
  return { begun, results };
}

test('the next starts when one is up, or has failed', async () => {
  const { begun, results } = starts(new StartLimiter(2), 5);
  await vi.advanceTimersByTimeAsync(1);
  expect(begun).toHaveLength(2);
  begun[1].resolve('up');
  begun[0].reject('no such program');
  await vi.advanceTimersByTimeAsync(1);
  expect(begun).toHaveLength(4);
  expect(await Promise.all(results.slice(0, 2))).toEqual(['no such program', 'up']);
});

test('one that hangs gives up its turn, once', async () => {
  const { begun } = starts(new StartLimiter(1), 3);
  await vi.advanceTimersByTimeAsync(1001);
  begun[0].resolve();
  await vi.advanceTimersByTimeAsync(1);
  expect(begun).toHaveLength(2);
});
