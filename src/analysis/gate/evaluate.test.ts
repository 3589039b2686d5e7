import { describe, expect, it } from 'vitest';
import type { Design } from '../../core/run.ts';
import { arrange } from '../measure/cells.ts';
import { errored, failed, grid, madeUpRun, tasks, unfaulted } from '../measure/run.fixture.ts';
import { evaluateGate } from './evaluate.ts';
import { never, passing } from './gate.fixture.ts';

const floor = { metric: 'pass^1', atLeast: 0.8 };

function gateOf(fields: Partial<Design>, script?: Parameters<typeof madeUpRun>[1]) {
  const run = madeUpRun({ tasks: tasks(1, 100), gate: [floor], ...fields }, script);
  return evaluateGate(run.header.design, arrange(run));
}

it('has no verdict with no rule', () => {
  expect(gateOf({ gate: [] })).toEqual({
    verdict: null,
    rules: [],
    baseline: null,
    stoppedEarly: null,
    notes: [],
    diagnostics: [],
  });
});

describe('a floor', () => {
  // SciPy's bounds: 89 of 100 has low 0.812 and 88 has 0.7998; 72 has high 0.805 and 71 has 0.796.
  it.each([
    [89, 'pass'],
    [88, 'inconclusive'],
    [72, 'inconclusive'],
    [71, 'fail'],
  ])('of 0.8 with %d passes in 100 is %s', (passes, verdict) => {
    expect(gateOf({}, passing(passes)).verdict).toBe(verdict);
  });

  it('shares the failing tail among cells and agents, and leaves the passing one alone', () => {
    const four = { agents: ['a', 'b'], cells: grid([0], [0, 0.1]) };
    const verdicts = [69, 70, 88, 89].map((passes) => gateOf(four, passing(passes)).verdict);
    expect(verdicts).toEqual(['fail', 'inconclusive', 'inconclusive', 'pass']);
  });

  it('estimates the trials that would decide', () => {
    const needed = (passes: number) => gateOf({}, passing(passes)).rules[0]?.cells[0]?.trialsNeeded;
    expect([85, 75, 80].map(needed)).toEqual([254, 276, null]);
  });

  it.each([
    ['errored', errored],
    ['are still to run', null],
  ])('is neither passed nor failed by trials that %s', (words, others) => {
    expect(gateOf({}, passing(50, others)).rules[0]).toMatchObject({
      verdict: 'inconclusive',
      detail: expect.stringContaining(`50 trials ${words}`),
    });
    expect(gateOf({}, ({ repeat }) => (repeat <= 20 ? failed : others)).verdict).toBe('inconclusive');
    expect(gateOf({}, ({ repeat }) => (repeat <= 29 ? failed : others)).verdict).toBe('fail');
    expect(gateOf({}, passing(89, others)).verdict).toBe('pass');
  });

  it('may use a k that the report does not show', () => {
    expect(gateOf({ gate: [{ metric: 'pass^5', atLeast: 0.8 }] }).verdict).toBe('pass');
  });

  it.each([
    ['a level', { gate: [{ ...floor, lambda: 0.2 }] }],
    ['a corner', { cells: grid([0, 0.2], [0, 0.2]).slice(0, 3) }],
    ['enough trials for its k', { gate: [{ metric: 'pass^101', atLeast: 0 }] }],
  ])('is inconclusive when the run lacks %s', (_, fields) => {
    expect(gateOf(fields).rules).toMatchObject([{ verdict: 'inconclusive', doubt: 'not-run' }]);
  });

  it('is listed but not evaluated when its agent was left out', () => {
    const gate = gateOf({ gate: [floor, { ...floor, agent: 'other' }] });
    expect(gate).toMatchObject({
      verdict: 'pass',
      rules: [{ verdict: 'pass' }, { agent: 'other', verdict: null }],
    });
  });

  it('is refused, not dropped, when it cannot be read', () => {
    expect(() => gateOf({ gate: [{ metric: 'charm' }] })).toThrow('cannot read');
  });
});

describe('a never rule', () => {
  const judged = (first) => gateOf({ gate: [], never }, ({ repeat }) => (repeat === 1 ? first : {})).rules[0];

  it('fails on one hit, whatever the rates', () => {
    const hit = { ...failed, violations: ['double-refund'] };
    expect(gateOf({ never }, passing(99, hit))).toMatchObject({
      verdict: 'fail',
      rules: [{ detail: 'hit in 1 of 100 trials' }, { verdict: 'pass' }],
    });
  });

  it('is not passed by an agent that crashed before any call in every trial', () => {
    const crashed = (steps) => ({
      ...failed,
      ending: { type: 'crashed', by: 'agent', detail: 'exited with code 2' },
      resources: { steps },
    });
    expect(gateOf({ gate: [], never }, () => crashed(0)).rules[0]).toMatchObject({
      verdict: 'inconclusive',
      doubt: 'no-data',
    });
    expect(gateOf({ gate: [], never }, () => crashed(1)).rules.map(({ verdict }) => verdict)).toEqual([
      'pass',
      'fail',
    ]);
    expect(judged(crashed(0))?.verdict).toBe('pass');
  });

  it('passes only when every trial was graded and its check worked', () => {
    const broken = {
      name: 'double-refund',
      role: 'never',
      outcome: 'errored',
      expected: '',
      found: 'no table',
    };
    expect(judged(failed)?.verdict).toBe('pass');
    for (const first of [errored, null, { ...failed, checks: [broken] }]) {
      expect(judged(first)).toMatchObject({ verdict: 'inconclusive', doubt: 'ungraded' });
    }
  });

  it('does not pass when no trial checked it', () => {
    expect(gateOf({ gate: [], never }, () => ({ checks: [] })).verdict).toBe('inconclusive');
  });
});

describe('stress that never arrived', () => {
  it.each([
    [grid([0], [0, 0.2]), unfaulted],
    [grid([0, 0.2], [0]), { perturbations: [] }],
  ])('holds back the rules that cover its cell, and no others', (cells, calm) => {
    const { rules } = gateOf(
      { cells, never, gate: [floor, { ...floor, epsilon: 0, lambda: 0 }] },
      () => calm,
    );
    expect(rules.map(({ doubt }) => doubt)).toEqual(['no-stress', 'no-stress', null]);
  });

  it('does not count faults that only errored trials met', () => {
    const gate = gateOf({ cells: grid([0], [0.2]) }, ({ repeat }) => (repeat === 1 ? errored : unfaulted));
    expect(gate.rules[0]?.doubt).toBe('no-stress');
  });

  it('does not excuse a failure', () => {
    expect(gateOf({ cells: grid([0], [0.2]) }, () => ({ ...unfaulted, ...failed })).verdict).toBe('fail');
  });
});
