import { expect, test } from 'vitest';
import { Chain } from './chain.ts';

const a = { weight: 3 };
const b = { weight: 1 };

function walk({ lambda = 0.2, burstiness = 0.5, repeat = 1 }, steps, choicesAt = () => [a, b]) {
  const chain = new Chain({ seed: 1, task: 't', repeat, lambda, burstiness }, 'shop');
  return Array.from({ length: steps }, (_, step) => chain.step(choicesAt(step)));
}

const share = (items, holds) => items.filter(holds).length / items.length;

test.each([0, 0.5, 0.8])(
  'at burstiness %d, λ is the long-run share and bursts have their mean length',
  (burstiness) => {
    const steps = walk({ burstiness }, 200_000);
    const bursts = steps.filter((step, at) => step && !steps[at - 1]).length;
    expect(Math.abs(share(steps, Boolean) - 0.2)).toBeLessThan(0.02);
    expect(steps.filter(Boolean).length / bursts / (1 / ((1 - burstiness) * 0.8))).toBeCloseTo(1, 1);
    expect(share(steps.filter(Boolean), (step) => step === a)).toBeCloseTo(0.75, 1);
  },
);

test.each([
  [0, 0.512],
  [0.5, 0.648],
])('at burstiness %d, three calls are all clean with chance %d', (burstiness, expected) => {
  const trials = Array.from({ length: 10_000 }, (_, repeat) => walk({ burstiness, repeat }, 3));
  // Three standard errors.
  expect(Math.abs(share(trials, (steps) => !steps.some(Boolean)) - expected)).toBeLessThan(0.015);
});

test('the bad steps at a lower λ are among those at a higher one, and λ = 0 has none', () => {
  const [none, low, high] = [0, 0.1, 0.2].map((lambda) => walk({ lambda }, 2000));
  expect(none.some(Boolean)).toBe(false);
  expect(low.some(Boolean)).toBe(true);
  expect(low.every((step, at) => !step || high[at])).toBe(true);
});

test('where a kept kind does not apply, another is picked and the step stays bad', () => {
  const steps = walk({}, 2000, (step) => (step % 2 ? [a] : [b]));
  expect(steps.map(Boolean)).toEqual(walk({}, 2000).map(Boolean));
  expect(steps.every((step, at) => !step || step === (at % 2 ? a : b))).toBe(true);
});
