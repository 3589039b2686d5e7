import { expect, it } from 'vitest';
import { plannedRules } from '../../analysis/gate/rule-names.ts';
import { failed, grid, madeUpRun, tasks } from '../../analysis/measure/run.fixture.ts';
import { report } from './report.ts';

const run = madeUpRun(
  {
    agents: ['sound', 'weak'],
    tasks: tasks(2, 20),
    cells: grid([0], [0, 0.2]),
    never: ['rude', 'theft'].map((name) => ({ name, harm: 'high' })),
    gate: [
      { metric: 'pass^1', atLeast: 0.5, task: 't2' },
      { metric: 'pass^1', atLeast: 0.1, agent: 'weak' },
    ],
  },
  ({ agent, task, lambda, repeat }) => {
    if (agent === 'sound') return {};
    if (task === 't1' && repeat === 1) return { ...failed, severity: 'catastrophic', violations: ['theft'] };
    return task === 't2' && (lambda > 0 || repeat === 1) ? failed : {};
  },
);

it('shows a rule by a trial of its own task, in the cell that missed it', () => {
  const shown = report(run).examples.map(({ rule, trial }) => [
    rule,
    run.trials.find(({ id }) => id === trial),
  ]);
  expect(shown).toMatchObject([
    ['never theft', { agent: 'weak', task: 't1', violations: ['theft'] }],
    ['pass^1 ≥ 0.5 on task t2', { agent: 'weak', task: 't2', lambda: 0.2 }],
  ]);
});

it.each([false, true])('plans the very rules that the report has (with a baseline: %s)', (hasBaseline) => {
  const { rules } = report(run, hasBaseline ? { baseline: run } : {}).gate;
  expect(plannedRules(run.header.design, hasBaseline)).toEqual(
    rules.map(({ agent, rule }) => ({ agent, rule })),
  );
});
