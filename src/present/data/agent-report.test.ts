import { describe, expect, it } from 'vitest';
import { arrange } from '../../analysis/measure/cells.ts';
import {
  environment,
  failed,
  grid,
  madeUpRun,
  tasks,
  unfaulted,
} from '../../analysis/measure/run.fixture.ts';
import type { Run } from '../../core/run.ts';
import { agentReport } from './agent-report.ts';
import { report } from './report.ts';

const figures = (run: Run, choices = {}) =>
  agentReport(arrange(run)[0], run.header.design, run.header.design.k, choices);
const tagged = (trials: number, ...tags: string[][]) =>
  tasks(tags.length, trials).map((task, i) => ({ ...task, tags: tags[i] }));
const took = (steps: number) => ({
  resources: { durationMs: 1, steps, modelCalls: 0, errors: 0, callLatencyMs: 1 },
});

describe('the environment cell', () => {
  const plan = { tasks: tagged(10, ['a'], ['b']), cells: grid([0, 0.1], [0, 0.2]), k: [1, 3] };
  const beside = { ...plan, cells: [...plan.cells, environment] };

  it('moves nothing that is read off the grid', () => {
    const script = ({ condition, lambda, repeat }) =>
      condition !== 'plain' || repeat < lambda * 10 ? failed : {};
    const [without, having] = [figures(madeUpRun(plan, script)), figures(madeUpRun(beside, script))];
    for (const field of [
      'volume',
      'weightedVolume',
      'surface',
      'tasks',
      'drops',
      'relations',
      'tags',
      'unreviewed',
    ])
      expect(having[field], field).toEqual(without[field]);
    expect(having.metrics.environmentRobustness).toBe(0);
  });

  it('is called out when no reply was respelt', () => {
    expect(report(madeUpRun(beside)).warnings).toEqual([]);
    expect(report(madeUpRun(beside, () => ({ respelt: 0 }))).warnings).toEqual([
      expect.stringContaining('In the environment cell, no reply was respelt'),
    ]);
  });
});

it('flags a drop of over 15 points, and gives none for stress that never arrived', () => {
  const plan = { tasks: tasks(1, 100), cells: grid([0, 0.2], [0, 0.2]) };
  const script = ({ epsilon, lambda, repeat }) => (repeat <= (epsilon ? 25 : lambda ? 26 : 10) ? failed : {});
  // The paired differences are sixteen ones in a hundred, so their mean has the variance 0.16 × 0.84 / 99.
  const margin = 1.96 * Math.sqrt((0.16 * 0.84) / 99 + 0.0196 ** 2) + 0.005;
  expect(figures(madeUpRun(plan, script)).drops).toMatchObject({
    prompt: { value: 0.15, flagged: false },
    fault: { level: 0.2, value: 0.16, low: expect.closeTo(0.16 - margin, 12), flagged: true },
  });
  expect(figures(madeUpRun(plan, () => unfaulted)).drops.fault).toBeNull();
});

it('raises pass^1 to the length of the streak', () => {
  const run = madeUpRun({}, ({ repeat }) => (repeat === 1 ? failed : {}));
  expect(figures(run).streak).toMatchObject({ tasks: 10, value: expect.closeTo(0.3486784401, 12) });
  expect(figures(run, { streak: 2 }).streak?.high).toBe(figures(run).cells[0].passHat[1].high ** 2);
});

it("takes a task's length from its clean passes, and keeps a task that never passed", () => {
  const run = madeUpRun({ tasks: tasks(3, 4) }, ({ task, repeat }) => {
    if (task === 't1') return repeat === 1 ? took(3) : { ...failed, ...took(40) };
    return task === 't2' ? took(4) : { ...failed, ...took(12) };
  });
  expect(figures(run).lengths).toMatchObject([
    { from: 3, to: 4, tasks: 2, passRate: { value: 5 / 8 } },
    { from: 12, to: 12, tasks: 1, passRate: { value: 0 } },
  ]);
});

it('gives each tag an interval that more cells do not narrow, and holdout tasks apart', () => {
  const plan = { tasks: tagged(10, ['easy'], ['easy', 'holdout'], []) };
  const script = ({ task, repeat }) => (task === 't2' && repeat > 6 ? failed : {});
  const [one, four] = [grid([0], [0]), grid([0, 0.1], [0, 0.1])].map((cells) =>
    figures(madeUpRun({ ...plan, cells }, script)),
  );
  expect(four.tags).toMatchObject([
    { tag: 'holdout', passRate: { value: 0.6, graded: 40 } },
    { tag: 'easy', tasks: 2, passRate: { value: 0.8, low: one.tags[1].passRate?.low } },
  ]);
  expect(one.holdout).toMatchObject({
    cells: [{ passHat: { 1: { value: 0.6 } } }],
    rest: { tasks: 2, passRate: { value: 1 } },
  });
});

describe('unreviewed work', () => {
  it('chooses tags on odd repeats, and reports what the even ones did', () => {
    const plan = { tasks: tagged(40, ['sound'], ['lucky'], ['bad'], []) };
    const run = madeUpRun(plan, ({ task, repeat }) =>
      task === 't3' || (task === 't2' && repeat % 2 === 0) ? failed : {},
    );
    expect(figures(run).unreviewed.byTag).toMatchObject({
      tags: ['lucky', 'sound'],
      share: 0.5,
      achieved: { value: 0.5, graded: 40 },
      verdict: 'missed',
    });
  });

  it('lets no broad tag carry bad tasks in on the back of good ones', () => {
    const plan = { tasks: tagged(20, ['all', 'good'], ['all', 'good'], ['all']) };
    const run = madeUpRun(plan, ({ task }) => (task === 't3' ? failed : {}));
    expect(figures(run, { target: 0.6 }).unreviewed.byTag).toMatchObject({ tags: ['good'], verdict: 'met' });
  });

  it('takes the lowest confidence that reaches the target, and reviews trials that state none', () => {
    const confidences = { t1: 0.9, t2: 0.7, t3: 0.4, t4: null };
    const run = madeUpRun({ tasks: tasks(4, 20) }, ({ task, repeat }) => ({
      ...(task === 't3' || (task === 't2' && repeat <= 2) ? failed : {}),
      confidence: confidences[task],
    }));
    expect(figures(run).unreviewed.byConfidence).toMatchObject({
      threshold: 0.7,
      share: 0.5,
      achieved: { value: 0.95 },
      verdict: 'unproven',
    });
    expect(figures(run, { target: 0.99 }).unreviewed.byConfidence).toMatchObject({
      threshold: 0.9,
      share: 0.25,
    });
  });

  it('is none when nothing reaches the target, and null when nothing can be tested', () => {
    const found = (trials: number) =>
      figures(madeUpRun({ tasks: tagged(trials, ['a']) }, () => ({ ...failed, confidence: 1 }))).unreviewed;
    expect(found(4).byConfidence).toEqual({ threshold: null, share: 0, achieved: null, verdict: null });
    expect(found(1)).toMatchObject({ byTag: null, needs: { byTag: expect.stringContaining('twice') } });
  });
});

it.each([
  ['long tail in steps', ({ repeat }) => took(repeat > 8 ? 50 : 3)],
  ['4 of 10 graded trials stated no confidence', ({ repeat }) => ({ confidence: repeat > 4 ? 1 : null })],
])('warns of "%s"', (words, script) => {
  expect(report(madeUpRun({}, script)).warnings).toEqual([expect.stringContaining(words)]);
});
