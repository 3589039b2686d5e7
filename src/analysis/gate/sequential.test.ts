import { expect, it } from 'vitest';
import { errored, failed, grid, madeUpRun, tasks, unfaulted } from '../measure/run.fixture.ts';
import { isSettled } from './evaluate.ts';
import { gateOf, never, passing } from './gate.fixture.ts';
import { boundary } from './sequential.ts';

const floor = { metric: 'pass^1', atLeast: 0.8 };
const hit = { ...failed, violations: ['double-refund'] };

const after = (rounds: number, script = (_key) => ({}), fields = {}) =>
  madeUpRun({ tasks: tasks(5, 40), gate: [floor], untilDecided: true, ...fields }, (key) =>
    key.repeat <= rounds ? script(key) : null,
  );

it('settles a plain pass or failure in a few rounds, and the stored run says the same', () => {
  expect([1, 5].map((rounds) => isSettled(after(rounds)))).toEqual([false, true]);
  expect(gateOf(after(5))).toMatchObject({ verdict: 'pass', stoppedEarly: { trials: 25, planned: 200 } });
  expect(gateOf(after(2, () => failed))).toMatchObject({ verdict: 'fail', stoppedEarly: { trials: 10 } });
  expect(gateOf(after(40))).toMatchObject({ verdict: 'pass', stoppedEarly: null });
});

it('leaves a run that was merely interrupted inconclusive', () => {
  for (const run of [after(5, undefined, { untilDecided: false }), after(1)])
    expect(gateOf(run)).toMatchObject({ verdict: 'inconclusive', stoppedEarly: null });
});

it('counts only whole rounds, since slow trials may be the failing ones', () => {
  expect(isSettled(after(30, ({ task, repeat }) => (task === 't1' && repeat === 2 ? null : {})))).toBe(false);
});

it('is not unsettled by trials that were under way, unless one hits a never rule', () => {
  const verdict = (late) => gateOf(after(7, passing(5, late), { never })).verdict;
  expect([failed, errored, hit].map(verdict)).toEqual(['pass', 'pass', 'fail']);
});

it('is settled by neither errors nor stress that never arrived', () => {
  expect(isSettled(after(30, ({ task }) => (task < 't3' ? errored : {})))).toBe(false);
  expect(isSettled(after(30, () => unfaulted, { cells: grid([0], [0.2]) }))).toBe(false);
});

it('fails on one never hit, and never passes early on never rules alone', () => {
  expect([() => hit, undefined].map((script) => isSettled(after(39, script, { gate: [], never })))).toEqual([
    true,
    false,
  ]);
});

it('waits for the cap to pass other rules and baselines, but not to fail', () => {
  const fields = { gate: [floor, { metric: 'pass^2', atLeast: 0.1 }] };
  expect([undefined, () => failed].map((script) => isSettled(after(39, script, fields)))).toEqual([
    false,
    true,
  ]);
  expect(isSettled(after(39), after(40))).toBe(false);
});

it('settles a ceiling on silent failures', () => {
  const fields = { gate: [{ metric: 'silentFailures', atMost: 0.2 }] };
  expect([undefined, () => failed].map((script) => gateOf(after(5, script, fields)).verdict)).toEqual([
    'pass',
    'fail',
  ]);
});

it.each([
  [1, 'inconclusive', 'fail'],
  [0, 'pass', 'inconclusive'],
])('copes with a floor of %d', (atLeast, ...verdicts) => {
  const fields = { gate: [{ ...floor, atLeast }] };
  expect([undefined, () => failed].map((script) => gateOf(after(39, script, fields)).verdict)).toEqual(
    verdicts,
  );
});

// With one look it is the exact binomial test: P(Binomial(20, 0.5) ≥ 15) = 0.021, and P(≥ 14) = 0.058.
it('spends the whole tail on a single look', () => {
  const accepts = boundary({ edge: 0.5, tasks: 20, rounds: 2, tail: 0.025 });
  expect([accepts(14, 6), accepts(15, 5)]).toEqual([false, true]);
});
