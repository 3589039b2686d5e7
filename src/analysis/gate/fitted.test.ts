import { expect, it } from 'vitest';
import { failed, grid, madeUpRun, tasks } from '../measure/run.fixture.ts';
import { decidable } from './decidable.ts';
import { gateOf, never } from './gate.fixture.ts';

const floor = { metric: 'pass^1', atLeast: 0.8 };

const fitted = (rounds: number, fields = {}, script = (_key) => ({})) =>
  madeUpRun({ tasks: tasks(10, 20), gate: [floor], fittedToBudget: true, ...fields }, (key) =>
    key.repeat <= rounds ? script(key) : null,
  );
const whole = madeUpRun({ tasks: tasks(10, 20) });

it('decides a bound on the rounds that the budget covered', () => {
  expect(gateOf(fitted(4))).toMatchObject({ verdict: 'pass', stoppedEarly: { trials: 40, planned: 200 } });
  expect(gateOf(fitted(4, {}, () => failed)).verdict).toBe('fail');
  expect(gateOf(fitted(1))).toMatchObject({ verdict: 'inconclusive', stoppedEarly: null });
  expect(gateOf(fitted(4, { fittedToBudget: undefined })).verdict).toBe('inconclusive');
  expect(gateOf(fitted(10, { gate: [{ metric: 'pass^1', maxDrop: 0.1 }] }), whole).verdict).toBe('pass');
});

it('counts the rest of a round that was cut short against the agent', () => {
  const cutShort = ({ repeat, task }) => (repeat < 5 ? {} : task === 't1' ? failed : null);
  expect(gateOf(fitted(5, {}, cutShort)).verdict).toBe('inconclusive');
});

it.each([
  ['a never rule', { never }],
  ['no clear drop', { gate: [{ metric: 'pass^1', baseline: true }] }],
  ['a volume whose largest k is out of reach', { k: [1, 15], gate: [{ metric: 'volume', atLeast: 0.3 }] }],
  ['a metric that few trials flatter', { gate: [{ metric: 'outcomeConsistency', atLeast: 0.7 }] }],
])('does not pass what fewer trials make easier: %s', (name, fields) => {
  const baseline = name === 'no clear drop' ? whole : undefined;
  expect([10, 20].map((rounds) => gateOf(fitted(rounds, fields), baseline).verdict)).toEqual([
    'inconclusive',
    'pass',
  ]);
});

it('says beforehand the very results at which a floor passes and fails', () => {
  const { design } = fitted(0, { cells: grid([0], [0]) }).header;
  expect(decidable(design, new Map([[design.cells[0], 4]]))).toEqual([
    'pass^1 ≥ 0.8 passes if the run measures 0.950 or more, and fails at 0.650 or less.',
  ]);
  const withFailures = (failures: number) =>
    gateOf(
      fitted(4, {}, ({ task, repeat }) =>
        (repeat - 1) * 10 + Number(task.slice(1)) <= failures ? failed : {},
      ),
    ).verdict;
  expect([2, 3, 13, 14].map(withFailures)).toEqual(['pass', 'inconclusive', 'inconclusive', 'fail']);
});
