import { expect, it } from 'vitest';
import { design, grid, tasks } from '../measure/run.fixture.ts';
import { unpassable } from './feasible.ts';
import { checkRules, ruleSchema } from './rules.ts';

const rule = { metric: 'pass^1', atLeast: 0.8 };

it.each([{ metric: 'pass' }, { metric: 'pass^0' }, { atLeast: 80 }, { lamda: 0.2 }])(
  'refuses %o',
  (change) => {
    expect(ruleSchema.safeParse(rule).success).toBe(true);
    expect(ruleSchema.safeParse({ ...rule, ...change }).success).toBe(false);
  },
);

it('points at what the design does not have', () => {
  const plan = design({ agents: ['naive', 'careful'], cells: grid([0], [0, 0.2]) });
  const rules = [
    { ...rule, metric: 'pass^10', lambda: 0.2, agent: 'naive' },
    { ...rule, metric: 'pass^11', lambda: 0.3, agent: 'carefull' },
  ];
  expect(checkRules(rules, plan)).toEqual([
    { path: ['gate', 1, 'metric'], message: expect.stringContaining('"trials" is 10') },
    { path: ['gate', 1, 'lambda'], message: expect.stringContaining('Use 0 or 0.2') },
    { path: ['gate', 1, 'agent'], message: expect.stringContaining('Did you mean "careful"?') },
  ]);
});

// With no failure in m tries the lower bound is 0.025^(1/m), which first reaches 0.8 at m = 17.
it('says how many trials a perfect agent would need', () => {
  const warn = (count: number, trials: number, change = {}) =>
    unpassable(design({ tasks: tasks(count, trials), gate: [{ ...rule, ...change }] }));
  expect(warn(1, 17)).toEqual([]);
  expect(warn(1, 16)).toEqual([
    expect.stringMatching(/pass\^1 ≥ 0.8 cannot pass with 16 trials.* needs 17\.$/),
  ]);
  expect(warn(2, 10, { metric: 'pass^3' })).toEqual([expect.stringContaining('needs 27.')]);
  expect(warn(1, 1000, { atLeast: 1 })).toEqual([expect.stringContaining('"never" rule')]);
});
