import { expect, it } from 'vitest';
import { failsSameWay } from './strategy.ts';

const missed = (name) => [{ name, outcome: 'failed' }];
const silent = {
  ending: { type: 'answered' },
  outcome: 'failed',
  severity: 'silent',
  reason: 'expected 40',
  violations: [],
  checks: missed('paid'),
  signs: { writes: 1 },
};

it('tells one way of failing from another', () => {
  expect(failsSameWay(silent, { ...silent, reason: 'expected 41' })).toBe(true);
  for (const other of [
    { outcome: 'errored' },
    { severity: 'bounded' },
    { ending: { type: 'timed-out' } },
    { checks: missed('told') },
    { signs: { writes: 0 } },
  ])
    expect(failsSameWay(silent, { ...silent, ...other })).toBe(false);
});

it('asks only that the same never rules break', () => {
  const twice = { ...silent, violations: ['twice'] };
  expect(failsSameWay(twice, { ...twice, checks: [] })).toBe(true);
  expect(failsSameWay(twice, { ...silent, violations: ['leak'] })).toBe(false);
});
