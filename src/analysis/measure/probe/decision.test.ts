import { expect, test } from 'vitest';
import { decideCell, evidence, oddsFor } from './decision.ts';

const severities = { b: 'bounded', s: 'silent', c: 'catastrophic', u: null };
const attempt = (letter) => ({
  outcome: letter === 'e' ? 'errored' : letter in severities ? 'failed' : 'passed',
  severity: severities[letter] ?? null,
  probe: { fork: { firing: { m: 'missed', i: 'idle' }[letter] ?? 'fired' } },
});

/** Each side repeats its pattern for as long as the rule asks. `.` is a pass. */
function settle(faulted, controls, tries = 1) {
  const made = { faulted: [], controls: [] };
  for (;;) {
    const decision = decideCell(made, { tries, odds: oddsFor(70) });
    if (decision.status !== 'open') return { ...decision, made: [made.faulted.length, made.controls.length] };
    for (const [side, pattern] of Object.entries({ faulted, controls }))
      while (made[side].length < decision[side])
        made[side].push(attempt(pattern[made[side].length % pattern.length]));
  }
}

test.each([
  ['.', '.', { status: 'survived', made: [1, 0] }],
  ['u', '.', { status: 'blamed', severity: 'silent' }],
  ['c', '.', { status: 'blamed', severity: 'catastrophic', made: [7, 7] }],
  ['c', 'b', { status: 'blamed', severity: 'catastrophic' }],
  ['s.', '.', { status: 'blamed', severity: 'silent' }],
  ['bs', '.', { status: 'blamed', severity: 'silent' }],
  ['s', 's..', { status: 'blamed' }],
  ['s..', '.s.', { status: 'flaky', made: [3, 3] }],
  ['s........', '.', { status: 'flaky' }],
  ['s', 's', { status: 'unclear' }],
  ['s', 'e', { status: 'unclear' }],
  ['m', '.', { status: 'not-fired', made: [3, 0] }],
  ['m.', '.', { status: 'survived' }],
  ['i', '.', { status: 'no-effect' }],
  ['e', '.', { status: 'errored' }],
])('%s against controls %s', (faulted, controls, expected) => {
  expect(settle(faulted, controls)).toMatchObject(expected);
});

test('more tries catch what the first one survives', () => {
  expect([1, 2].map((tries) => settle('.s', '.', tries).status)).toEqual(['survived', 'blamed']);
});

test.each([0.05, 0.3, 0.5, 0.9])(
  'where both sides fail with the chance %d, the evidence averages 1 at most',
  (chance) => {
    const graded = 12;
    const binomial = (failed) => {
      let ways = 1;
      for (let i = 0; i < failed; i++) ways *= (graded - i) / (i + 1);
      return ways * chance ** failed * (1 - chance) ** (graded - failed);
    };
    let mean = 0;
    for (let a = 0; a <= graded; a++)
      for (let b = 0; b <= graded; b++)
        mean +=
          binomial(a) *
          binomial(b) *
          evidence({ faulted: { failed: a, graded }, controls: { failed: b, graded } });
    expect(mean).toBeGreaterThan(0);
    expect(mean).toBeLessThanOrEqual(1);
  },
);
