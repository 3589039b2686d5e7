import { expect, it } from 'vitest';
import { defaultCredits, type Run } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import { arrange } from './cells.ts';
import { bySeverity, passOrFail } from './credit.ts';
import { errored, failed, grid, madeUpRun, tasks } from './run.fixture.ts';
import { surface } from './surface.ts';
import { boundsOf, holeIn, volume, volumeParts } from './volume.ts';

const cellsOf = (run: Run) => arrange(run).flatMap(({ cells }) => cells);

it('matches enumeration of every subset and every left-out repeat, on an uneven grid', () => {
  const run = madeUpRun(
    { tasks: tasks(2, 40), cells: grid([0], [0, 0.1, 0.4]) },
    ({ task, lambda, repeat }) =>
      (lambda > 0 && repeat % (task === 't1' ? 5 : 6) === 0) || (lambda > 0.2 && repeat % 7 === 0)
        ? failed
        : {},
  );
  const found = volume(cellsOf(run), [1, 2], passOrFail);
  expect(found?.value).toBeCloseTo(0.7284655448717948, 10);
  expect(found?.low).toBeCloseTo(0.599740603602192, 10);
  // The jackknife's upper end is the looser here, so the volume takes the binomial one, from scipy.stats.beta.ppf.
  expect(found?.high).toBeCloseTo(0.8402331176257274, 10);
  const { shares, size } = volumeParts(cellsOf(run), [1, 2], passOrFail);
  const byTask = ['t1', 't2'].map((id) => shares.filter(({ task }) => task === id));
  expect(boundsOf(byTask, size).high).toBeCloseTo(0.8571904861413977, 10);
});

it('is exactly 1 for a perfect agent, and still in doubt', () => {
  const run = madeUpRun({ tasks: tasks(3, 30), cells: grid([0, 0.1, 0.3], [0, 0.1, 0.2]) });
  const found = volume(cellsOf(run), [1, 3, 5], passOrFail);
  expect(found).toMatchObject({ value: 1, high: 1 });
  expect(found?.low).toBeLessThan(0.9);
});

it('averages each point over the tasks graded there', () => {
  const run = madeUpRun({ tasks: tasks(2, 4), cells: grid([0], [0, 0.2]) }, ({ task, lambda, repeat }) => {
    if (task === 't1') return repeat === 1 ? failed : {};
    return lambda > 0 ? errored : {};
  });
  expect(volume(cellsOf(run), [1], passOrFail)?.value).toBe((0.875 + 0.75) / 2);
});

it('is null, with a cause, where the grid has a hole', () => {
  const quick = cellsOf(madeUpRun({ cells: grid([0, 0.2], [0, 0.2]).slice(0, 3) }));
  expect(volume(quick, [1], passOrFail)).toBeNull();
  expect(holeIn(quick, [1])).toContain('ε 0.2, λ 0.2 was not run');
  expect(surface(quick, [1]).gap).toBeNull();
  expect(surface(quick, [1]).means.lambda.map(({ value }) => value)).toEqual([1, null]);
  const thin = cellsOf(madeUpRun({}, ({ repeat }) => (repeat > 2 ? errored : {})));
  expect(holeIn(thin, [1, 3])).toContain('too few trials');
});

it('weights by the worst credit among k trials', () => {
  const resources = { durationMs: 1, steps: 7, modelCalls: 0, errors: 0, callLatencyMs: 1 };
  const results: Partial<Trial>[] = [{}, {}, { resources }, { ...failed, severity: 'bounded' }, failed];
  const [agent] = arrange(madeUpRun({ tasks: tasks(1, 5) }, ({ repeat }) => results[repeat - 1] ?? null));
  const credit = bySeverity(agent, defaultCredits);
  // Of the ten pairs, four hold the silent failure, three more the bounded one, and two more the slow pass.
  expect(volume(agent.cells, [2], credit)?.value).toBeCloseTo((4 * 0.1 + 3 * 0.3 + 2 * 0.9 + 1) / 10, 12);
});

it('summarises the surface', () => {
  const run = madeUpRun({ cells: grid([0, 0.2], [0, 0.2]) }, ({ epsilon, lambda, repeat }) =>
    repeat <= epsilon * 10 + lambda * 20 ? failed : {},
  );
  const { minimum, means, gap, firstBelow } = surface(cellsOf(run), [1, 2]);
  expect(minimum).toEqual({ k: 2, epsilon: 0.2, lambda: 0.2, value: expect.closeTo(6 / 45, 12) });
  expect(gap).toBeCloseTo(1 - 6 / 45, 12);
  expect(means.k[0]?.value).toBeCloseTo(0.7, 12);
  expect(firstBelow).toEqual({ k: null, epsilon: null, lambda: 0.2 });
});
