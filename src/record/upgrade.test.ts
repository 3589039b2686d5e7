import { expect, it } from 'vitest';
import { upgradeTrial } from './upgrade.ts';

const live = { source: { type: 'spec' }, design: {} };
const imported = { source: { type: 'import' }, design: {} };

it.each([
  [{ outcome: 'passed', reason: null }, live, { type: 'answered', by: 'agent' }],
  [
    { outcome: 'failed', reason: 'never rule "x" was hit', crash: 'timed out after 2s' },
    live,
    { type: 'timed-out' },
  ],
  [{ outcome: 'failed', crash: 'went over limits.output (1MB)' }, live, { type: 'over-limit', by: 'agent' }],
  [
    { outcome: 'failed', reason: 'the agent exited with code 3' },
    live,
    { type: 'crashed', detail: 'exited with code 3' },
  ],
  [{ outcome: 'errored', reason: 'check "paid" broke: no table' }, live, { type: 'answered' }],
  [
    { outcome: 'errored', reason: 'service "shop" threw', crash: 'timed out' },
    live,
    { type: 'broke', by: 'service', agent: 'timed-out' },
  ],
  [{ outcome: 'errored', reason: 'the agent could not be started' }, live, { type: 'broke', by: 'harness' }],
  [{ outcome: 'failed', reason: 'the agent was rude' }, imported, { type: 'unrecorded' }],
  [{ outcome: 'errored', reason: 'Out of memory' }, imported, { type: 'broke', by: 'source' }],
])('gives a trial of format 1 its ending: %j', (trial, header, ending) => {
  const upgraded = upgradeTrial(trial, header);
  expect(upgraded.ending).toMatchObject(ending);
  expect(upgraded).not.toHaveProperty('crash');
});

it('gives a check of format 1 its kind and steps', () => {
  const checks = [
    {
      name: 'twice',
      expected: 'never: called POST /refunds at least 2',
      found: '2 calls: step 2 {"a":1}, step 4 {"a":1}',
    },
    { name: 'paid', expected: 'sql select 1', found: 'step 9' },
    { name: 'kept', expected: 'never: wrote orders', found: 'no such change; it changed notes' },
  ];
  expect(upgradeTrial({ outcome: 'failed', checks }, live).checks).toEqual([
    { ...checks[0], kind: 'called', call: 'POST /refunds', steps: [2, 4] },
    { ...checks[1], kind: 'sql' },
    { ...checks[2], kind: 'wrote' },
  ]);
});

it('reads a check that was left out of a collected trace as unknown', () => {
  const header = { source: { type: 'import' }, design: { collecting: 'x', never: [{ name: 'wipes' }] } };
  const omitted = ['wipes', 'polite'].map((name) => ({ name, reason: 'it needs the answer' }));
  expect(upgradeTrial({ outcome: 'passed', omitted }, header).checks).toMatchObject([
    { name: 'wipes', role: 'never', outcome: 'unknown', lacks: 'needs the answer' },
    { name: 'polite', role: 'expect', outcome: 'unknown' },
  ]);
});
