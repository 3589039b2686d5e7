import { expect, test } from 'vitest';
import { seededRandom } from '../../core/random.ts';
import { watchRate } from './alarm.ts';

function* traffic(seed, length, rateAt) {
  const random = seededRandom('alarm', seed);
  for (let trace = 1; trace <= length; trace++) yield random() < rateAt(trace);
}

const seeds = (length) => Array.from({ length }, (_, i) => i);

test.each([0.5, 0.9, 0.99])(
  'looked at after every trace, a rate that stays at a floor of %d seldom raises it',
  (rate) => {
    const raised = seeds(400).filter((seed) =>
      watchRate(
        traffic(seed, 2000, () => rate),
        rate,
      ),
    );
    expect(raised.length / 400).toBeLessThanOrEqual(0.025);
  },
);

test('a drop after a long healthy stretch is caught soon, and dated', () => {
  for (const seed of seeds(30)) {
    const drop = watchRate(
      traffic(seed, 5400, (trace) => (trace > 5000 ? 0.6 : 0.93)),
      0.9,
    );
    expect(drop.raisedAt).toBeGreaterThan(5000);
    expect(Math.abs(drop.from - 5000)).toBeLessThan(100);
  }
});

test('nothing is under a floor of 0', () => {
  expect(
    watchRate(
      traffic(0, 1000, () => 0),
      0,
    ),
  ).toBeNull();
});
