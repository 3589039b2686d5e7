import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { clopperPearson, rateText } from './interval.ts';
import { allPass, passAt, passHat } from './pass-k.ts';

const choose = (n: number, k: number): bigint =>
  k === 0 ? 1n : (choose(n - 1, k - 1) * BigInt(n)) / BigInt(k);

describe('allPass', () => {
  it('is the ratio of binomials', () => {
    const upTo40 = fc.integer({ min: 1, max: 40 });
    fc.assert(
      fc.property(upTo40, fc.nat(40), upTo40, (passed, failed, draw) => {
        const graded = passed + failed;
        const k = Math.min(draw, graded);
        const exact = k > passed ? 0 : Number(choose(passed, k)) / Number(choose(graded, k));
        expect(allPass({ passed, graded }, k)).toBeCloseTo(exact, 12);
      }),
    );
  });

  it('agrees with exact integer arithmetic at 10,000 trials', () => {
    expect(allPass({ passed: 9990, graded: 10_000 }, 5000) / 0.0009721736809799328).toBeCloseTo(1, 12);
    expect(allPass({ passed: 9000, graded: 10_000 }, 100) / 2.5130213022564813e-5).toBeCloseTo(1, 12);
  });
});

describe('clopperPearson', () => {
  // From scipy.stats.beta.ppf.
  it.each([
    [84, 200, 0.350743857791056, 0.49166382512261975],
    [0, 10, 0, 0.3084971078187607],
    [10, 10, 0.6915028921812392, 1],
    [2.5, 7, 0.06472826694948343, 0.7654987507479062],
    [9990, 10_000, 0.9981617358657894, 0.9995203602762289],
    [0.001, 50, 0, 0.07116149838414024],
  ])('matches SciPy for %d of %d', (hits, size, low, high) => {
    const bounds = clopperPearson(hits / size, size);
    expect(bounds.low).toBeCloseTo(low, 10);
    expect(bounds.high).toBeCloseTo(high, 10);
  });

  it('brackets any rate, however near an end', () => {
    const rate = fc.oneof(
      fc.double({ min: 0, max: 1, noNaN: true }),
      fc
        .double({ min: 0, max: 16, noNaN: true })
        .chain((power) => fc.constantFrom(10 ** -power, 1 - 10 ** -power)),
    );
    fc.assert(
      fc.property(rate, fc.integer({ min: 1, max: 100_000 }), (value, size) => {
        const { low, high } = clopperPearson(value, size);
        expect([0, low, value, high, 1].every((x, i, all) => x >= (all[i - 1] ?? 0))).toBe(true);
      }),
      { numRuns: 1000 },
    );
  });
});

describe('passHat and passAt', () => {
  const tallies = [
    { passed: 3, graded: 4 },
    { passed: 1, graded: 4 },
    { passed: 1, graded: 1 },
  ];

  it('average over the tasks that have k trials', () => {
    expect(passHat(tallies, 2)).toEqual({ value: 0.25, ...clopperPearson(0.25, 4), taskSe: 0.25, tasks: 2 });
    expect(passAt(tallies, 2)?.value).toBe(0.75);
    expect(passHat(tallies, 1)?.value).toBeCloseTo(2 / 3, 12);
  });

  it('are null, not 0, where they cannot be computed', () => {
    expect(passHat(tallies, 5)).toBeNull();
    expect(passHat(tallies.slice(0, 1), 1)?.taskSe).toBeNull();
  });
});

it('prints 1.000 only when nothing failed', () => {
  expect([0.9999, 1, 0.27333].map(rateText)).toEqual(['0.999', '1.000', '0.273']);
});
