import { expect, it } from 'vitest';
import { seededRandom } from '../../core/random.ts';
import { accuracyOf, calibrationOf } from './judge-accuracy.ts';
import { roganGladen } from './judge-correction.ts';

const judge = (yes, no, rows = 100) => ({
  positives: { rows, hits: yes * rows },
  negatives: { rows, hits: no * rows },
  steady: null,
  repeats: 1,
});

it('takes the error out of a rate, and widens with the doubt in any of its three parts', () => {
  const width = ({ low, high }) => high - low;
  const sure = judge(0.9, 0.6, 1e4);
  const base = roganGladen(0.7, 1e4, sure);
  expect(base.value).toBeCloseTo(0.6, 12);
  for (const other of [
    roganGladen(0.7, 50, sure),
    roganGladen(0.7, 1e4, { ...sure, positives: { rows: 50, hits: 45 } }),
    roganGladen(0.7, 1e4, { ...sure, negatives: { rows: 50, hits: 30 } }),
  ])
    expect(width(other)).toBeGreaterThan(3 * width(base));
});

it('refuses a judge at chance and a share that no rate explains, and gains nothing from luck', () => {
  expect(roganGladen(0.5, 100, judge(0.7, 0.3))).toBe('chance');
  expect(roganGladen(1, 500, judge(0.7, 0.9))).toBe('misfit');
  expect(roganGladen(0.95, 100, judge(0.9, 0.9))).toEqual(roganGladen(0.9, 100, judge(0.9, 0.9)));
});

it.each([
  [0.6, 0.95, 0.6, 400, 20],
  [0.9, 0.7, 0.95, 20, 200],
  [0.3, 0.75, 0.7, 100, 50],
])('covers a true rate of %d under a simulated judge', (truth, yes, no, size, rows) => {
  const random = seededRandom('coverage', truth);
  const share = (chance, n) => Array.from({ length: n }, random).filter((draw) => draw < chance).length / n;
  const intervals = Array.from({ length: 500 }, () =>
    roganGladen(
      share(truth * yes + (1 - truth) * (1 - no), size),
      size,
      judge(share(yes, rows), share(no, rows), rows),
    ),
  );
  expect(intervals.filter(({ low, high }) => low <= truth && truth <= high).length).toBeGreaterThanOrEqual(
    475,
  );
});

it("gives Cohen's kappa, and counts a row once however often it was asked", () => {
  // 20 yes/yes, 5 yes/no, 10 no/yes and 15 no/no: agreement 0.7 against 0.5 by chance.
  expect(accuracyOf(judge(0.8, 0.6, 25)).kappa.value).toBeCloseTo(0.4, 12);
  const rows = [
    { label: true, verdicts: [true, true, false, true] },
    { label: false, verdicts: [false, false] },
    { label: false, verdicts: [] },
  ];
  expect(calibrationOf(rows, 4)).toEqual({
    positives: { rows: 1, hits: 0.75 },
    negatives: { rows: 1, hits: 1 },
    steady: { rows: 2, hits: 1 },
    repeats: 4,
  });
});
