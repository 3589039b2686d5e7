import { expect, it } from 'vitest';
import { errored, failed, grid, madeUpRun, tasks, unfaulted } from '../measure/run.fixture.ts';
import { gateOf } from './gate.fixture.ts';

const floor = (more) => ({ gate: [{ metric: 'pass^1', atLeast: 0.1, ...more }] });
const stressedOnly = { cells: grid([0], [0.2]) };

// t1 always passes, and the script is that of t2.
it.each([
  ['no rule', {}, () => failed, 'fail'],
  ['one clean pass', {}, ({ repeat }) => (repeat > 1 ? failed : {}), null],
  ['passes only under stress', {}, ({ lambda }) => (lambda > 0 ? {} : failed), 'fail'],
  ['failures only under stress', {}, ({ lambda }) => (lambda > 0 ? failed : {}), null],
  ['failures and errors', {}, ({ repeat }) => (repeat > 5 ? errored : failed), 'fail'],
  ['errors alone', {}, () => errored, null],
  ['trials left to run', {}, ({ repeat }) => (repeat > 5 ? null : failed), 'inconclusive'],
  ['a floor on the mean', floor(), () => failed, 'pass'],
  ['a floor on another task', floor({ task: 't1' }), () => failed, 'fail'],
  ['a floor of 0 of its own', floor({ task: 't2', atLeast: 0 }), () => failed, 'pass'],
  ['a floor for another agent', { ...floor({ agent: 'a' }), agents: ['a', 'b'] }, () => failed, 'fail'],
  ['a rule on time alone', { gate: [{ metric: 'p50 time', atMost: '1h' }] }, () => failed, 'fail'],
  ['no clean cell, and a fault in each trial', stressedOnly, () => failed, null],
  ['no clean cell, and trials that met no fault', stressedOnly, () => ({ ...failed, ...unfaulted }), 'fail'],
])('judges a task with %s', (_, fields, script, verdict) => {
  const design = { tasks: tasks(2, 10), cells: grid([0], [0, 0.2]), ...fields };
  expect(gateOf(madeUpRun(design, (key) => (key.task === 't2' ? script(key) : {}))).verdict).toBe(verdict);
});

it('fails collected traces only if none of them passed', () => {
  const verdictOf = (script) => gateOf(madeUpRun({ tasks: tasks(3, 1), collecting: 'x' }, script)).verdict;
  expect([verdictOf(({ task }) => (task === 't1' ? {} : failed)), verdictOf(() => failed)]).toEqual([
    null,
    'fail',
  ]);
});
