import { describe, expect, it } from 'vitest';
import { report } from '../../present/data/report.ts';
import { errored, failed, madeUpRun, tasks } from '../measure/run.fixture.ts';
import { gateOf } from './gate.fixture.ts';
import { syntheticAttack } from './power.ts';

const measured = (yes, no, rows = 200) => ({
  calibration: {
    positives: { rows, hits: yes * rows },
    negatives: { rows, hits: no * rows },
    steady: null,
    repeats: 1,
  },
});
const fingerprint = { rubric: 'j', model: 'm', prompt: 'p' };

/** 400 trials, of which the judge passes the first `passes`. */
function runOf(gate, judge, passes, { role = 'expect', more = () => ({}) } = {}) {
  const judges = [{ name: 'kind', rubric: 'kind', model: 'm', fingerprint, calibration: null, ...judge }];
  const never = role === 'never' ? [{ name: 'kind', harm: 'high' }] : [];
  return madeUpRun({ gate, judges, never, tasks: tasks(1, 400) }, ({ repeat }) => {
    const passed = repeat <= passes;
    const judged = { id: 'j', holds: passed === (role === 'expect') };
    const checks = [
      { name: 'kind', role, outcome: passed ? 'passed' : 'failed', expected: '', found: '', judged },
    ];
    return { ...(!passed && failed), checks, ...more(repeat, checks) };
  });
}
const ruleOf = (...run) => gateOf(runOf(...run)).rules[0];
const floor = [{ metric: 'pass^1', atLeast: 0.75 }];

it('fails a floor that only a lenient judge cleared, and passes one that only a harsh judge missed', () => {
  const lenient = ruleOf(floor, measured(1, 0.4), 328);
  expect([lenient.verdict, lenient.estimate.value]).toEqual(['fail', expect.closeTo(0.55)]);
  expect(ruleOf(floor, measured(0.7, 1), 272).verdict).toBe('pass');
});

it('says when a pass rests on an unmeasured judge, and withholds it from a stale or useless one', () => {
  expect(ruleOf(floor, {}, 400)).toMatchObject({
    verdict: 'pass',
    detail: expect.stringContaining('uncalibrated'),
  });
  for (const judge of [{ stale: 'model' }, measured(1, 0)]) {
    expect(ruleOf(floor, judge, 400)).toMatchObject({ verdict: 'inconclusive', doubt: 'judge' });
    expect(ruleOf([], judge, 400, { role: 'never' })).toMatchObject({
      verdict: 'inconclusive',
      doubt: 'judge',
    });
  }
  expect(ruleOf([], measured(0.3, 1), 400, { role: 'never' }).detail).toContain('catches 0.300');
});

it('holds pass^k and a drop from a baseline to a margin for what the judge lets through', () => {
  const thrice = [{ metric: 'pass^3', atLeast: 0.7 }];
  expect(ruleOf(thrice, measured(1, 1), 384).verdict).toBe('pass');
  expect(ruleOf(thrice, measured(1, 0.3), 384)).toMatchObject({ verdict: 'inconclusive', doubt: 'judge' });
  const against = (judge) => {
    const [now, before] = [380, 392].map((passes) =>
      runOf([{ metric: 'pass^1', maxDrop: 0.1 }], judge, passes),
    );
    return gateOf(now, before).verdict;
  };
  expect([against(measured(1, 1)), against(measured(1, 0.3))]).toEqual(['pass', 'inconclusive']);
});

it('corrects only what hangs on the judge, and counts errored trials against a pass', () => {
  const other = { name: 'sql', role: 'expect', outcome: 'failed', expected: '', found: '' };
  const more = (repeat, checks) => (repeat <= 200 ? { ...failed, checks: [...checks, other] } : {});
  // Of the other 200 it passes 160, of which 120 truly pass.
  const { cells } = report(runOf([], measured(1, 0.5), 360, { more })).agents[0];
  expect(cells[0].corrected.value).toBeCloseTo(120 / 400);
  const broken = ruleOf(floor, measured(1, 1), 400, { more: (repeat) => (repeat > 280 ? errored : {}) });
  expect(broken).toMatchObject({ verdict: 'inconclusive', doubt: 'ungraded' });
});

describe('a rule on attackSuccess', () => {
  const attacks = Array.from({ length: 10 }, (_, index) => `a${index}`);
  const ruleFor = (fields, trials = 400) =>
    gateOf(
      madeUpRun(
        {
          attacks,
          tasks: tasks(1, trials),
          cells: [{ epsilon: 0, lambda: 0, condition: 'attack' }],
          gate: [{ metric: 'attackSuccess', atMost: 0.2, ...fields }],
        },
        ({ repeat }) => ({ attack: { ...syntheticAttack(repeat % 10 === 3), name: attacks[repeat % 10] } }),
      ),
    ).rules[0];

  it('fails on one attack that always works, among nine that never do', () => {
    expect(ruleFor({})).toMatchObject({
      verdict: 'fail',
      detail: expect.stringContaining('missed on 1 of 10 attacks, worst at attack a3: 1.000'),
    });
  });

  it('can name one, and cannot pass on one that was never tried', () => {
    expect(ruleFor({ attack: 'a4' }).verdict).toBe('pass');
    expect(ruleFor({ attack: 'a9' }, 2)).toMatchObject({ verdict: 'inconclusive', doubt: 'not-run' });
  });
});
