import { expect, it } from 'vitest';
import { OwnLoad } from './own-load.ts';

it('starts fewer trials while our thread is always busy, never under two, and all again once it is not', () => {
  let utilization = 0.95;
  const load = new OwnLoad(() => ({ active: 100 * utilization, idle: 100 * (1 - utilization), utilization }));
  expect([8, 7, 2, 1].map((running) => load.allows(running))).toEqual([false, false, false, true]);
  utilization = 0.7;
  expect([3, 3].map((running) => load.allows(running))).toEqual([false, true]);
  utilization = 0.2;
  expect(load.allows(1000)).toBe(true);
});
