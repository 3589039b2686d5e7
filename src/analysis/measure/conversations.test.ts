import { expect, test } from 'vitest';
import { plannedCount } from '../../engine/plan/trials.ts';
import { compare } from '../../present/data/comparison.ts';
import { report } from '../../present/data/report.ts';
import { failed, grid, madeUpRun, tasks } from './run.fixture.ts';

/** Three tasks, of which the condition's cell holds `ids`. */
function runWith(condition, ids, script, fields = {}) {
  const cells = [...grid([0], [0]), { epsilon: 0, lambda: 0, condition }];
  return madeUpRun({ tasks: tasks(3, 20), cells, only: { [condition]: ids }, ...fields }, (key) =>
    key.condition === 'plain' || ids.includes(key.task) ? script(key) : null,
  );
}

test('a cell with some of the tasks is counted, paired and gated on those alone', () => {
  const gate = [{ metric: 'pass^1', atLeast: 0.2, condition: 'sharded', perTask: true }];
  const fails = ({ task, condition, repeat }) =>
    task === 't1' || (condition === 'sharded' && repeat % 2 === 0);
  const run = runWith('sharded', ['t3'], (key) => (fails(key) ? failed : {}), { gate });
  const { agents, unfinished, gate: verdict } = report(run);
  expect(plannedCount(run.header.design)).toBe(80);
  expect(unfinished).toBeNull();
  expect(agents[0].cells[1]).toMatchObject({
    tasks: 1,
    trials: { planned: 20, passed: 10 },
    drop: { value: 0.5 },
    sharded: { aptitude: 1, unreliability: 1, plain: { aptitude: 1, unreliability: 0 } },
  });
  // The rule passes. Only the task that it leaves out fails the run.
  expect(verdict.rules).toMatchObject([
    { rule: 'each task passes once', verdict: 'fail' },
    { metric: 'pass^1', verdict: 'pass' },
  ]);
});

test('a rule about a task that the condition does not hold cannot pass', () => {
  const gate = [{ metric: 'pass^1', atLeast: 0.2, condition: 'sharded', task: 't1' }];
  expect(report(runWith('sharded', ['t3'], () => ({}), { gate })).gate.verdict).toBe('inconclusive');
});

test('runs are compared on the tasks that took the condition in both', () => {
  const script = ({ task, condition }) => (task === 't2' && condition === 'sharded' ? failed : {});
  const [before, after] = [runWith('sharded', ['t3'], script), runWith('sharded', ['t2', 't3'], script)];
  const { differences } = compare([before, after]);
  expect(differences.find(({ condition }) => condition === 'sharded')?.value).toBe(0);
  expect(report(after, { baseline: before }).gate.verdict).toBe('pass');
});

test('aptitude and unreliability go by scores where there are any', () => {
  const { agents } = report(runWith('sharded', ['t1'], ({ repeat }) => ({ score: (repeat - 1) / 19 })));
  expect(agents[0].cells[1].sharded.aptitude).toBeCloseTo(0.9);
  expect(agents[0].cells[1].sharded.unreliability).toBeCloseTo(0.8);
});

test('a goal that never shifted is stress that never arrived', () => {
  const gate = [{ metric: 'pass^1', atLeast: 0.2, condition: 'goal-shift' }];
  const unshifted = () => ({ conversation: { user: 'scripted', turns: 1, shift: null } });
  const { agents, gate: verdict, warnings } = report(runWith('goal-shift', ['t1'], unshifted, { gate }));
  expect(agents[0].cells[1]).toMatchObject({ drop: null, goalShift: { unshifted: 20, recovery: null } });
  expect(verdict.verdict).toBe('inconclusive');
  expect(warnings.join()).toContain('the goal never shifted');
});
