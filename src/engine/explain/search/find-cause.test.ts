import { describe, expect, it } from 'vitest';
import { chanceOfLead } from './search.ts';
import { simulate } from './simulated.fixture.ts';

const forkAt = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11];
const stressed = { stresses: [2, 4, 8, null], suspects: [0, 1, 2, 3], forkAt };
const clean = { stresses: [], suspects: [], forkAt };
const SEEDS = 200;

function share(subject, failure, holds) {
  const found = Array.from({ length: SEEDS }, (_, seed) => simulate(subject, failure, seed));
  return found.filter(holds).length / SEEDS;
}
const blames = (keep) => (found) =>
  found.blames === 'stress' && found.smallest && `${found.keep}` === `${keep}`;
/** Fails with chance `before` unless step 5 is replayed. */
const decides =
  (before, after = 1) =>
  ({ liveFrom = 1 }) =>
    liveFrom > 5 ? after : before;

it("gives Fisher's exact test", () => {
  const tally = (same, reruns) => ({ same, reruns, passed: 0 });
  // (C(10,8) C(6,1) + C(10,9) C(6,0)) / C(16,9)
  expect(chanceOfLead(tally(8, 10), tally(1, 6), 'same')).toBeCloseTo(280 / 11440, 12);
  expect(chanceOfLead(tally(5, 5), tally(0, 5), 'same')).toBeCloseTo(1 / 252, 12);
});

describe('shrinking', () => {
  it('takes ten reruns for one stress that always fails', () => {
    const found = simulate({ ...stressed, suspects: [1] }, ({ keep }) => keep.length, 1);
    expect(found).toMatchObject({ blames: 'stress', keep: [1], reruns: 10 });
  });

  it.each([
    [1, 0, 1],
    [0.5, 0, 0.9],
    [1, 0.3, 0.9],
  ])('finds the one stress that takes failure to %d from %d', (high, low, wanted) => {
    expect(
      share(stressed, ({ keep }) => (keep.includes(2) ? high : low), blames([2])),
    ).toBeGreaterThanOrEqual(wanted);
  });

  it('finds two that are only fatal together', () => {
    expect(share(stressed, ({ keep }) => Number(keep.includes(0) && keep.includes(3)), blames([0, 3]))).toBe(
      1,
    );
  });

  it.each([0.1, 0.5, 0.9])(
    'seldom blames anything for a failure that comes %d of the time regardless',
    (rate) => {
      expect(
        share(
          stressed,
          () => rate,
          ({ blames: what }) => what !== null,
        ),
      ).toBeLessThanOrEqual(0.05);
    },
  );

  it('does not call a set the smallest when the budget ran out first', () => {
    const found = simulate(stressed, ({ keep }) => Number(keep.includes(3)), 1, 12);
    expect(found).toMatchObject({ blames: 'stress', smallest: false, reruns: 12 });
  });
});

describe('bisection', () => {
  it.each([0.05, 0.3, 0.6])(
    'names a step that goes wrong %d of the time, whatever stress there was',
    (rate) => {
      for (const subject of [clean, stressed])
        expect(
          share(subject, decides(rate), ({ blames: what, step }) => what === 'step' && step === 5),
        ).toBeGreaterThanOrEqual(0.9);
    },
  );

  it.each([1, 10])('names step %d, at an end of the trial', (wrong) => {
    const failure = ({ liveFrom = 1 }) => (liveFrom > wrong ? 1 : 0.3);
    expect(share(clean, failure, ({ step }) => step === wrong)).toBeGreaterThanOrEqual(0.95);
  });

  it('names a step from which the agent sometimes recovers', () => {
    expect(share(clean, decides(0.2, 0.85), ({ step }) => step === 5)).toBeGreaterThanOrEqual(0.85);
  });

  it('names none for an agent that always fails, or one that has been fixed', () => {
    for (const rate of [0, 1])
      expect(simulate(clean, () => rate, 1)).toMatchObject({ blames: null, step: null });
  });

  it('blames a fault that is fatal only on a rare path, and not one that fell on the fatal decision', () => {
    const rarePath = ({ keep, liveFrom = 1 }) => Number(keep.includes(1)) * (liveFrom > 3 ? 1 : 0.01);
    expect(share(stressed, rarePath, blames([1]))).toBeGreaterThanOrEqual(0.95);
    const bystander = { ...stressed, stresses: [2, 5, 8, null] };
    expect(share(bystander, decides(0.3), ({ blames: what }) => what === 'stress')).toBeLessThanOrEqual(0.05);
  });
});
