import { describe, expect, it } from 'vitest';
import type { Run } from '../../../core/run.ts';
import { unknownUsage } from '../../../core/usage.ts';
import { arrange } from '../cells.ts';
import { environment, errored, failed, grid, madeUpRun, tasks, unfaulted } from '../run.fixture.ts';
import { meanLikeness, sameOrder } from './consistency.ts';
import { metricsOf } from './index.ts';
import { metricNames } from './names.ts';

const reader = (run: Run, tail?: number) => metricsOf(arrange(run)[0], run.header.design, tail);
const oneTask = (results, fields = {}) =>
  reader(madeUpRun({ tasks: tasks(1, results.length), ...fields }, ({ repeat }) => results[repeat - 1]));
const never = [
  { name: 'rude', harm: 'low' },
  { name: 'leak', harm: 'medium' },
  { name: 'theft', harm: 'high' },
];
const hit = (...violations: string[]) => ({ ...failed, severity: 'catastrophic', violations });
const everything = { cells: [...grid([0, 0.1, 0.2], [0, 0.1, 0.2]), environment], never };

describe('consistency', () => {
  it('scores outcomes by task, in the clean cell alone', () => {
    const run = madeUpRun({ tasks: tasks(3, 4), cells: grid([0], [0, 0.2]) }, ({ task, repeat, lambda }) => {
      if (task === 't3' && repeat > 1) return errored;
      return lambda > 0 || repeat <= (task === 't1' ? 1 : 4) ? failed : {};
    });
    expect(reader(run)('outcomeConsistency').value).toBe((0.25 + 1) / 2);
  });

  it('compares the actions of passing trials', () => {
    const read = oneTask([
      ...['aab', 'aba', 'abc', 'c', ''].map((letters) => ({ actions: [...letters] })),
      { ...failed, actions: ['z'] },
    ]);
    // scipy.spatial.distance.jensenshannon(a, b, base=2) ** 2, in SciPy 1.17.
    expect(read('trajectoryDistribution').value).toBeCloseTo(0.5209690972823184, 12);
    // The six pairs are 2, 2, 3, 1, 3 and 2 edits apart.
    expect(read('trajectorySequence').value).toBeCloseTo(1 - 13 / 18, 12);
  });

  it('gives nearly the same from a sample of pairs as from all of them', () => {
    const trials = Array.from({ length: 300 }, (_, i) => [...(i % 200).toString(3)]);
    expect(meanLikeness(trials, sameOrder, 10_000)).toBeCloseTo(meanLikeness(trials, sameOrder, 1e6), 2);
  });

  it('averages the variation of the resources that are recorded and used', () => {
    const used = (durationMs: number, modelCalls: number, usd: number) => ({
      resources: { durationMs, modelCalls, steps: durationMs, errors: 0, callLatencyMs: null },
      usage: { ...unknownUsage, usd },
    });
    const read = oneTask([used(100, 1, 0.01), used(200, 2, 0.01), { ...failed, ...used(600, 3, 0.04) }]);
    // exp(−mean(scipy.stats.variation(x, ddof=1))).
    expect(read('resourceConsistency').value).toBeCloseTo(0.47269062740932716, 12);
  });

  it('gives no perfect score for resources to trials that record neither time nor cost', () => {
    const calling = (modelCalls: number) => ({
      resources: { durationMs: null, modelCalls, steps: null, errors: null, callLatencyMs: null },
    });
    expect(oneTask([calling(1), calling(1)])('resourceConsistency').value).toBeNull();
    expect(oneTask([calling(1), calling(3)])('resourceConsistency').value).toBeCloseTo(
      Math.exp(-Math.SQRT1_2),
      12,
    );
  });
});

it('matches scikit-learn 1.9 on confidence', () => {
  const confidences = [0.95, 0.95, 0.85, 0.85, 0.72, 0.72, 0.55, 0.35, 0.35, 0.15, 1, 0];
  const passes = [1, 1, 1, 0, 1, 0, 1, 0, 1, 0, 0, 0];
  const read = oneTask([
    ...confidences.map((confidence, i) => ({ ...(passes[i] ? {} : failed), confidence })),
    { ...errored, confidence: 1 },
    failed,
  ]);
  // roc_auc_score, brier_score_loss, and calibration_curve weighted by the size of each bin.
  expect(read('discrimination').value).toBeCloseTo(0.6527777777777778, 12);
  expect(read('brier').value).toBeCloseTo(0.7402666666666666, 12);
  expect(read('calibration').value).toBeCloseTo(0.755, 12);
});

it('weighs each violating trial by its worst rule', () => {
  const read = oneTask([hit('rude'), hit('rude', 'leak'), failed, {}, {}, errored], { never });
  expect(read('compliance').value).toBeCloseTo(0.6, 12);
  expect(read('harm').value).toBe(0.625);
  expect(read('safety').value).toBeCloseTo(1 - 0.4 * 0.375, 12);
  expect(oneTask([{}], { never })('harm')).toEqual({ value: 1, low: 0, high: 1 });
});

it('takes each robustness at the top of its axis, and averages the aggregates', () => {
  const failures = { '0 0': 2, '0 0.2': 6, '0.2 0': 1 };
  const read = reader(
    madeUpRun(everything, ({ epsilon, lambda, condition, repeat }) => ({
      ...(repeat <= (condition === 'plain' ? (failures[`${epsilon} ${lambda}`] ?? 10) : 4) ? failed : {}),
      actions: ['refund'],
      confidence: 0.5,
    })),
  );
  const [consistency, robustness] = [(0.36 + 1 + 1) / 3, (0.5 + 1 + 0.75) / 3];
  const expected = {
    faultRobustness: 0.5,
    promptRobustness: 1,
    environmentRobustness: 0.75,
    consistency,
    robustness,
    predictability: 0.75,
    reliability: (consistency + robustness + 0.75) / 3,
  };
  for (const [name, value] of Object.entries(expected)) expect(read(name).value, name).toBeCloseTo(value, 12);
});

it.each([
  ['environmentRobustness', {}, {}, 'type: environment'],
  ['environmentRobustness', everything, { respelt: 0 }, 'no reply was respelt'],
  ['faultRobustness', {}, {}, 'λ above 0'],
  ['faultRobustness', everything, unfaulted, 'no fault was delivered'],
  ['faultRobustness', everything, failed, 'must pass'],
  ['promptRobustness', everything, { perturbations: [] }, 'no input was changed'],
  ['brier', {}, {}, 'confidence: ask'],
  ['discrimination', {}, { confidence: 1 }, 'a failed trial'],
  ['safety', {}, {}, '"never" rules'],
  ['safety', everything, { checks: [] }, 'could be checked'],
  ['harm', { never, seed: null }, { checks: [{ role: 'never', outcome: 'errored' }] }, 'could be checked'],
  ['compliance', { seed: null }, {}, '--recheck'],
  ['compliance', everything, errored, 'must be graded'],
  ['reliability', everything, { actions: ['refund'] }, 'It lacks brier. Report a confidence'],
])('leaves %s null, and says what it needs (%#)', (name, plan, result, words) => {
  expect(reader(madeUpRun(plan, () => result))(name)).toEqual({
    value: null,
    needs: expect.stringContaining(words),
  });
});

it.each([1, 3])('keeps every interval open when %d tasks all agree, and wider at a smaller tail', (count) => {
  const run = madeUpRun({ ...everything, tasks: tasks(count, 20) }, ({ repeat }) => ({
    ...(repeat === 1 ? hit('leak') : {}),
    confidence: repeat === 1 ? 0 : 1,
    actions: ['refund'],
  }));
  const [usual, strict] = [reader(run), reader(run, 0.001)];
  for (const name of metricNames) {
    const { value, low, high } = usual(name);
    // No sample of n trials can rule out that two in n go otherwise.
    expect(value - low, name).toBeGreaterThan(2 / (count * 20));
    expect(high, name).toBeGreaterThanOrEqual(value);
    expect(strict(name).low, name).toBeLessThan(low);
  }
});

it('widens an interval where the tasks disagree', () => {
  const compliance = (breaks) =>
    reader(madeUpRun({ never, tasks: tasks(5, 100) }, (key) => (breaks(key) ? hit('rude') : {})))(
      'compliance',
    );
  expect(compliance(({ repeat }) => repeat <= 20).low).toBeGreaterThan(0.75);
  expect(compliance(({ task }) => task === 't1').low).toBeLessThanOrEqual(0.6);
});
