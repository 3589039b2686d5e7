import { expect, it } from 'vitest';
import { design, grid, tasks } from '../measure/run.fixture.ts';
import { checkRules, unknownNames } from './check-rules.ts';
import { unpassable, unpriced } from './feasible.ts';
import { ruleName, ruleSchema, rulesOf } from './rules.ts';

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

it.each([
  [{ metric: 'volum', atLeast: 0.8 }, 'metric', 'Did you mean "volume"?'],
  [{ metric: 'cost.p50', atMost: 1 }, 'metric', 'Did you mean "p50 cost"?'],
  [{ metric: 'silent', atMost: 0.1 }, 'metric', 'Did you mean "silentFailures"?'],
  [{ metric: 'pass^1' }, undefined, 'Add "atLeast"'],
  [{ metric: 'pass^1', atMost: 0.8 }, 'atMost', 'Use "atLeast"'],
  [{ metric: 'p90 cost', atLeast: 1 }, 'atLeast', 'Use "atMost"'],
  [{ metric: 'p90 cost', maxDrop: 0.1 }, 'maxDrop', '"baseline: true"'],
  [{ metric: 'p90 cost', atMost: '$1' }, 'atMost', 'a number of US dollars'],
  [{ metric: 'p90 time', atMost: 30 }, 'atMost', 'with its unit'],
  [{ metric: 'silentFailures', atMost: 5 }, 'atMost', 'a share from 0 to 1'],
  [{ metric: 'volume', atLeast: 0.8, lambda: 0 }, 'lambda', 'the whole grid'],
  [{ ...rule, condition: 'environment', lambda: 0.2 }, 'lambda', 'cannot be used with "condition"'],
])('says what is wrong with %o', (written, key, words) => {
  expect(ruleSchema.safeParse(written).error?.issues).toMatchObject([
    { path: key ? [key] : [], message: expect.stringContaining(words) },
  ]);
});

it('points at a task, tag or condition that the design lacks', () => {
  const problems = checkRules([{ ...rule, task: 't2', tag: 'vip', condition: 'environment' }], design());
  expect(problems.map(({ path }) => path[2])).toEqual(['condition', 'task', 'tag']);
});

it('names each test that a rule makes', () => {
  const gate = [
    { ...rule, maxDrop: 0.05, lambda: 0.2 },
    { ...rule, perTask: true, tag: 'vip', condition: 'environment' },
    { metric: 'p90 time', atMost: '30s', baseline: true },
  ];
  expect(rulesOf({ gate }).map(ruleName)).toEqual([
    'pass^1 ≥ 0.8 at λ 0.2',
    'pass^1 ≥ baseline − 0.05 at λ 0.2',
    'pass^1 ≥ 0.8 under environment on each task tagged vip',
    'p90 time ≤ 30s',
    'p90 time no worse than the baseline',
  ]);
});

// 0.9^36 is the first power under 0.025. With no spread, a margin is 1.96²/m + 1/2m: 0.05 at m = 87.
// A volume of one point has the bounds of its rate, which clear 0.8 at 17.
it.each([
  [{ metric: 'p90 cost', atMost: 0.01 }, 1, 36],
  [{ metric: 'p90 time', atMost: '1s' }, 4, 9],
  [{ metric: 'p50 steps', atMost: 5 }, 1, 6],
  [{ metric: 'silentFailures', atMost: 0.1 }, 1, 36],
  [{ metric: 'pass@2', atLeast: 0.8 }, 1, 34],
  [{ ...rule, perTask: true }, 30, 17],
  [{ metric: 'pass^1', maxDrop: 0.05 }, 1, 87],
  [{ metric: 'volume', atLeast: 0.8 }, 1, 17],
  [{ metric: 'weightedVolume', atLeast: 0.8 }, 1, 17],
])('knows that %o on %d tasks takes %d trials', (written, count, needed) => {
  const warn = (trials: number) => unpassable(design({ tasks: tasks(count, trials), gate: [written] }));
  expect(warn(needed)).toEqual([]);
  expect(warn(needed - 1)).toEqual([expect.stringContaining(`needs ${needed}.`)]);
});

it('warns of a metric that the plan cannot give, a cell left out, and a rule that cannot stop early', () => {
  const warn = (written, fields = {}) =>
    unpassable(design({ tasks: tasks(5, 20), gate: [written], ...fields }));
  expect(warn({ metric: 'faultRobustness', atLeast: 0.5 })).toEqual([
    expect.stringContaining('Run a λ above 0'),
  ]);
  expect(warn({ metric: 'faultRobustness', atLeast: 0.5 }, { cells: grid([0], [0, 0.2]) })).toEqual([]);
  expect(warn({ ...rule, lambda: 0.2 })).toEqual([expect.stringContaining('leaves out ε 0, λ 0.2')]);
  expect(warn({ metric: 'outcomeConsistency', atLeast: 0.1 }, { untilDecided: true })).toEqual([
    expect.stringContaining('only by failing'),
  ]);
});

it('tells a mistyped name from one that a flag left out of a finished run', () => {
  const ran = design({ tasks: [{ id: 'refund', tags: ['critical'], trials: 5 }] });
  const rules = [{ tag: 'critcal' }, { task: 'refnd' }, { task: 'skipped' }].map((scope) => ({
    ...rule,
    ...scope,
  }));
  expect(unknownNames(rules, ran, { task: ['skipped'] })).toEqual([
    { path: ['gate', 0, 'tag'], message: expect.stringContaining('Did you mean "critical"?') },
    { path: ['gate', 1, 'task'], message: expect.stringContaining('Did you mean "refund"?') },
  ]);
});

it('names the rules that need a model service', () => {
  expect(unpriced(design({ gate: [rule, { metric: 'p50 cost', atMost: 1 }] }))).toEqual([
    expect.stringMatching(/p50 cost.*type "model"/),
  ]);
});
