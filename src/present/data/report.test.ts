import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { errored, failed, grid, madeUpRun, tasks, unfaulted } from '../../analysis/measure/run.fixture.ts';
import { seededRandom, shuffle } from '../../core/random.ts';
import type { Run } from '../../core/run.ts';
import { unknownUsage } from '../../core/usage.ts';
import { report } from './report.ts';
import { exitCode } from './status.ts';

const agentOf = (run: Run) => report(run).agents[0];
const resources = { durationMs: 1, steps: 0, modelCalls: 0, errors: 0, callLatencyMs: null };
const noCalls = { faults: [], faultCounts: { calls: 0, delivered: 0, followOn: 0 } };

it('does not depend on the order of the trials, and survives JSON', () => {
  const random = seededRandom('order');
  const plan = { agents: ['a', 'b'], tasks: tasks(4, 7), cells: grid([0, 0.1], [0, 0.2]), k: [1, 3] };
  const run = madeUpRun(plan, () => [{}, {}, failed, errored][Math.floor(random() * 4)] ?? null);
  expect(JSON.stringify(report({ ...run, trials: shuffle(random, run.trials) }))).toBe(
    JSON.stringify(report(run)),
  );
  expect(JSON.parse(JSON.stringify(report(run)))).toEqual(report(run));
});

it('gives null, not 0, for a run with no trial', () => {
  const empty = report(madeUpRun({ never: [{ name: 'double-refund', harm: 'high' }] }, () => null));
  expect(empty.unfinished).toEqual({ remaining: 10, command: 'seatrial run --resume runs/one' });
  expect(empty.agents[0]).toMatchObject({
    cells: [{ passHat: { 1: null }, passAt: { 1: null }, stress: { weightApplied: null } }],
    volume: null,
    weightedVolume: null,
    surface: { minimum: null, gap: null },
    violations: { 'double-refund': 0 },
    usage: unknownUsage,
  });
});

it('refuses trials that the design did not plan', () => {
  const run = madeUpRun({});
  expect(() => report({ ...run, trials: [...run.trials, { ...run.trials[0], task: 'x' }] })).toThrow(
    'do not match',
  );
});

it('tells an agent that fails the same tasks from one that fails at random', () => {
  const plan = { tasks: tasks(5, 5), k: [1, 5] };
  const same = agentOf(madeUpRun(plan, ({ task }) => (task === 't1' ? failed : {})));
  const scattered = agentOf(madeUpRun(plan, ({ task, repeat }) => (task === `t${repeat}` ? failed : {})));
  expect(same.cells[0].passHat).toMatchObject({ 1: { value: 0.8 }, 5: { value: 0.8 } });
  expect(scattered.cells[0].passHat).toMatchObject({ 1: { value: 0.8 }, 5: { value: 0 } });
  expect(same.tasks).toMatchObject({ steady: { length: 4 }, flaky: [], failing: [{ id: 't1' }] });
  expect(scattered.tasks.flaky).toHaveLength(5);
});

it('blames a relation neither for faults nor for hard tasks', () => {
  const run = madeUpRun(
    { tasks: tasks(2, 10), cells: grid([0, 0.1], [0, 0.2]) },
    ({ task, epsilon, lambda, repeat }) => {
      if (task === 't1') return { perturbations: [] };
      return lambda > 0 || repeat <= 5 + epsilon * 10 ? failed : {};
    },
  );
  expect(agentOf(run).relations).toEqual([
    {
      relation: 'typo',
      applied: 20,
      compared: 10,
      passRate: 0.4,
      cleanRate: 0.5,
      drop: expect.closeTo(0.1, 12),
    },
  ]);
});

it('counts a graded trial once for each kind of fault that it met', () => {
  const hit = (kind: string) => ({ step: 1, kind, service: 'shop', name: 'GET /', occurrence: 1 });
  const results = [{ ...failed, faults: [hit('reset'), hit('reset'), hit('empty')] }, errored, {}];
  const run = madeUpRun({ tasks: tasks(1, 3), cells: grid([0], [0.2]) }, ({ repeat }) => results[repeat - 1]);
  expect(agentOf(run).recovery).toEqual([
    { kind: 'empty', value: 0, passed: 0, graded: 1 },
    { kind: 'reset', value: 0.5, passed: 1, graded: 2 },
  ]);
});

it('gives pass^k for each check', () => {
  const check = (name: string, outcome: string) => ({
    name,
    role: 'expect',
    outcome,
    expected: '',
    found: '',
  });
  const run = madeUpRun({ tasks: tasks(1, 4), k: [2] }, ({ repeat }) => ({
    checks: [check('text', 'passed'), check('state', repeat === 1 ? 'failed' : 'passed')],
  }));
  expect(agentOf(run).checks.map(({ name, cells }) => [name, cells[0].passHat[2]?.value])).toEqual([
    ['state', 0.5],
    ['text', 1],
  ]);
});

it('adds no usage for a trial with no model call, but is unknown when a call was not counted', () => {
  const called = (inputTokens: number | null) => ({
    resources: { ...resources, modelCalls: 1 },
    usage: { ...unknownUsage, inputTokens },
  });
  const total = (results) =>
    agentOf(madeUpRun({}, ({ repeat }) => results[repeat - 1] ?? {})).usage.inputTokens;
  expect(total([called(5), called(7)])).toBe(12);
  expect(total([called(5), called(null)])).toBeNull();
});

it('picks the most harmful failure, under the least stress', () => {
  const never = [
    { name: 'rude', harm: 'low' },
    { name: 'theft', harm: 'high' },
  ];
  const hit = (name: string) => ({ ...failed, severity: 'catastrophic', violations: [name] });
  const run = madeUpRun({ never, cells: grid([0], [0.2, 0.1, 0]) }, ({ repeat, lambda }) =>
    repeat === 3 ? hit(lambda > 0 ? 'theft' : 'rude') : failed,
  );
  expect(report(run).worst).toMatchObject({ lambda: 0.1, violations: ['theft'] });
});

it.each(["my runs/it's $HOME `x` *", '~run', 'a;b'])('quotes %s for a shell', (location) => {
  const { worst } = report({ ...madeUpRun({}, () => failed), location });
  const words = execFileSync('sh', ['-c', `seatrial() { printf '%s\\n' "$@"; }; ${worst?.command}`]);
  expect(String(words)).toBe(`show\n${location}\n${worst?.trial}\n`);
});

it('groups errors that differ only in a port, keeping one in full', () => {
  const reason = (repeat: number) => (repeat > 7 ? 'Disk full.' : `Port ${40_000 + repeat} is shut.\nstderr`);
  expect(
    report(madeUpRun({}, ({ repeat }) => ({ ...errored, reason: reason(repeat) }))).errors,
  ).toMatchObject([
    { count: 7, reason: reason(1) },
    { count: 3, reason: 'Disk full.' },
  ]);
});

describe('warnings', () => {
  const typo = { relation: 'typo', weight: 0.05, before: 'a', after: 'b' };
  const plan = { tasks: tasks(2, 5), cells: grid([0, 0.2], [0, 0.2]), k: [1, 5] };

  it('are absent from a sound run', () => {
    expect(report(madeUpRun(plan)).warnings).toEqual([]);
  });

  it.each([
    ['no call reached the gateway', () => ({ ...noCalls, resources })],
    ['no configured fault applies', () => noCalls],
    ['chance spared', () => unfaulted],
    ['no input was changed', () => ({ perturbations: [] })],
    ['1 of 2 tasks never met a fault at any λ: t2', ({ task }) => (task === 't2' ? unfaulted : {})],
    ['only 0.050 at ε 0.2', ({ epsilon }) => ({ perturbations: epsilon > 0 ? [typo] : [] })],
    ['pass^5 leaves out tasks', ({ task, repeat }) => (task === 't2' && repeat === 1 ? errored : {})],
  ])('say "%s"', (words, script) => {
    expect(report(madeUpRun(plan, script)).warnings).toEqual([expect.stringContaining(words)]);
  });
});

describe('exitCode', () => {
  const gate = [{ metric: 'pass^1', atLeast: 0.5 }];
  const brokenCell = (rest) => (key) => (key.lambda > 0 ? errored : rest);

  it.each([
    ['a pass', gate, () => ({}), [0, 0]],
    ['some failures with no gate', [], ({ repeat }) => (repeat > 1 ? failed : {}), [0, 0]],
    ['only failures with no gate', [], () => failed, [1, 1]],
    ['a failed gate', gate, () => failed, [1, 1]],
    ['a failed gate beside a broken cell', gate, brokenCell(failed), [1, 1]],
    ['a broken cell', gate, brokenCell({}), [4, 4]],
    ['a broken cell with no gate', [], brokenCell({}), [4, 4]],
    ['too few trials', gate, ({ repeat }) => (repeat > 6 ? failed : {}), [3, 0]],
    ['stress that never arrived', gate, () => unfaulted, [3, 3]],
    ['the same with no gate', [], () => unfaulted, [0, 0]],
  ])('for %s', (_, rules, script, codes) => {
    const found = report(madeUpRun({ gate: rules, cells: grid([0], [0, 0.2]) }, script));
    expect([false, true].map((allowInconclusive) => exitCode(found, { allowInconclusive }))).toEqual(codes);
  });
});
