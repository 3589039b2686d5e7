import { expect, it } from 'vitest';
import { errored, failed, grid, madeUpRun, tasks, unfaulted } from '../../analysis/measure/run.fixture.ts';
import { exitCode } from '../data/status.ts';
import { reported, xmlElements } from './formats.fixture.ts';
import { renderJunit } from './junit.ts';

const atLeast = (bound, more = {}) => ({
  tasks: tasks(2, 20),
  cells: grid([0], [0, 0.2]),
  gate: [{ metric: 'pass^1', atLeast: bound, ...more }],
});
const flaky = ({ task, repeat }) => (task === 't1' && repeat === 1 ? failed : {});
const broken = ({ lambda }) => (lambda > 0 ? errored : {});

function junit(runs, options) {
  const elements = xmlElements(renderJunit(runs, options));
  const named = (wanted) =>
    elements.filter(({ name }) => name === wanted).map(({ attributes }) => attributes);
  return { named, totals: elements[0].attributes };
}

it.each([
  ['a passed gate with a flaky task', atLeast(0.5), flaky, [0, 0]],
  ['a failed gate', atLeast(0.9), () => failed, [1, 1]],
  ['too few trials', atLeast(0.95), flaky, [3, 0]],
  ['too few trials, none of which passed', { ...atLeast(0.5), tasks: tasks(1, 2) }, () => failed, [3, 3]],
  ['stress that never arrived', atLeast(0.5), () => unfaulted, [3, 3]],
  ['a few errored trials', atLeast(0.8), ({ repeat }) => (repeat > 15 ? errored : {}), [3, 0]],
  ['an interrupted run', atLeast(0.8), ({ repeat }) => (repeat > 2 ? null : {}), [3, 3]],
  ['a cell that was not run', atLeast(0.5, { lambda: 0.1 }), flaky, [3, 3]],
  ['a tag that no task has', atLeast(0.5, { tag: 'gone' }), flaky, [3, 3]],
  ['no baseline', atLeast(0.5, { baseline: true }), flaky, [3, 3]],
  [
    'a never check that always broke',
    { never: [{ name: 'n', harm: 'high' }] },
    () => ({ checks: [{ name: 'n', role: 'never', outcome: 'errored' }] }),
    [3, 3],
  ],
  ['a flaky task and no gate', {}, flaky, [0, 0]],
  ['only failures and no gate', {}, () => failed, [1, 1]],
  ['a broken cell and no gate', {}, () => errored, [4, 4]],
  ['a broken cell outside a passed gate', atLeast(0.5, { lambda: 0 }), broken, [4, 4]],
])('is red exactly when the exit code is not 0: %s', (_, design, script, codes) => {
  const run = reported(madeUpRun(design, script));
  for (const [i, allowInconclusive] of [false, true].entries()) {
    const { named, totals } = junit([run], { allowInconclusive });
    expect(exitCode(run.report, { allowInconclusive })).toBe(codes[i]);
    expect(named('failure').length + named('error').length > 0).toBe(codes[i] !== 0);
    expect(named('failure').length > 0).toBe(codes[i] === 1);
    expect([totals.tests, totals.failures, totals.errors].map(Number)).toEqual(
      ['testcase', 'failure', 'error'].map((name) => named(name).length),
    );
  }
});

it.each([
  ['budget', [3, 0]],
  ['broken', [4, 4]],
  ['decided', [0, 0]],
])('follows the exit code of a run with no gate that was stopped: %s', (cause, codes) => {
  const run = reported({ ...madeUpRun({}), stop: { cause, message: 'It stopped.' } });
  for (const [i, allowInconclusive] of [false, true].entries()) {
    expect(exitCode(run.report, { allowInconclusive })).toBe(codes[i]);
    expect(junit([run], { allowInconclusive }).totals.errors).toBe(codes[i] === 0 ? '0' : '1');
  }
});

it('tolerates the trials that a spent budget left out', () => {
  const cut = madeUpRun(atLeast(0.8), ({ repeat }) => (repeat > 2 ? null : {}));
  const run = reported({ ...cut, stop: { cause: 'budget', message: 'It stopped.' } });
  const options = { allowInconclusive: true };
  expect([exitCode(run.report, options), junit([run], options).totals.errors]).toEqual([0, '0']);
});

it('shows neither a tolerated inconclusive rule nor a flaky task as passed', () => {
  const { named } = junit([reported(madeUpRun(atLeast(0.95), flaky))], { allowInconclusive: true });
  expect(named('testcase').map(({ name }) => name)).toEqual([expect.stringContaining('pass^1'), 't1', 't2']);
  expect(named('skipped').map(({ message }) => message)).toEqual([
    expect.stringMatching(/^inconclusive: /),
    'flaky: 38 of 40 trials passed',
  ]);
});

it('gives each case a name of its own, with repeated rules and runs', () => {
  const { gate } = atLeast(0.5);
  const run = reported(madeUpRun({ gate: [...gate, ...gate] }));
  const names = junit([run, run])
    .named('testcase')
    .map(({ classname, name }) => `${classname} ${name}`);
  expect(new Set(names).size).toBe(6);
});
