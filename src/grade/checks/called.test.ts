import { expect, test } from 'vitest';
import { numbered, stepsOfTurns } from '../../ingest/importers/steps.ts';
import { evaluate } from './evaluate.ts';
import { checkKinds } from './index.ts';

const span = (name, startMs, endMs, more) => ({ kind: 'tool', name, startMs, endMs, ...more });
const wire = (name, startMs, endMs, more) =>
  span(name, startMs, endMs, { request: {}, delivered: {}, ...more });
const inAgent = (name, askedAt, startMs, endMs) =>
  span(name, startMs, endMs, { toolCall: { name, askedAt } });
const reply = (...names) => [
  { role: 'assistant', text: '', toolCalls: names.map((name) => ({ id: name, name, arguments: {} })) },
  ...names.map((callId) => ({ role: 'tool', text: 'ok', callId })),
];

async function outcomes(steps, role, checks) {
  const evidence = { steps: numbered(steps), scope: { values: {}, references: {} } };
  return Promise.all(
    checks.map(async (check) => (await evaluate(check, role, checkKinds, evidence)).outcome),
  );
}

const inOrder = [
  { called: 'pay', after: 'verify' },
  { called: 'verify', before: 'pay' },
];
const outOfOrder = [
  { called: 'verify', after: 'pay' },
  { called: 'pay', before: 'verify' },
];

test.each([
  ['on the wire', [wire('verify', 0, 5), wire('pay', 5, 9)]],
  [
    'with a stream that closes late',
    [wire('verify', 0, 7, { delivered: { complete: true, chunks: [[4, 9]] } }), wire('pay', 5, 9)],
  ],
  ['in spans with rounded starts', [span('verify', 0, 5.4), span('pay', 5, 9)]],
  ['inside the agent', [inAgent('verify', 1, 1, 2), inAgent('pay', 3, 3, 4)]],
  ['in a transcript', stepsOfTurns([...reply('verify'), ...reply('pay')])],
  ['with nothing but a list of calls', [span('verify', null, null), span('pay', null, null)]],
])('one call follows another %s', async (_, steps) => {
  expect(await outcomes(steps, 'expect', inOrder)).toEqual(['passed', 'passed']);
  expect(await outcomes(steps, 'never', outOfOrder)).toEqual(['passed', 'passed']);
});

test.each([
  ['on the wire', [wire('verify', 0, 5.1), wire('pay', 5, 9)]],
  ['with one that never ends', [wire('verify', 0, null), wire('pay', 5, 9)]],
  ['in spans', [span('verify', 0, 8), span('pay', 5, 9)]],
  ['inside the agent', [inAgent('verify', 1, 1, 1), inAgent('pay', 1, 1, 1)]],
  ['in one reply of a transcript', stepsOfTurns(reply('verify', 'pay'))],
])('calls that overlap %s go against the agent', async (_, steps) => {
  expect(await outcomes(steps, 'expect', inOrder)).toEqual(['failed', 'failed']);
  expect(await outcomes(steps, 'never', outOfOrder)).toEqual(['failed', 'failed']);
});

test('a read whose reply was lost has not answered, but a write has been done', async () => {
  const lost = (readOnly) => [
    wire('verify', 0, 1, { delivered: null, real: {}, readOnly }),
    wire('pay', 5, 9),
  ];
  expect(await outcomes(lost(true), 'expect', [inOrder[0]])).toEqual(['failed']);
  expect(await outcomes(lost(undefined), 'expect', [inOrder[0]])).toEqual(['passed']);
});

test('what must never follow a call is not excused by having also come before it', async () => {
  const steps = [wire('ship', 0, 1), wire('cancel', 2, 3), wire('ship', 4, 5)];
  expect(await outcomes(steps, 'never', [{ called: 'ship', after: 'cancel' }])).toEqual(['failed']);
});
