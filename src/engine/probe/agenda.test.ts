import { expect, test } from 'vitest';
import { callsToProbe, recoveryIn } from './agenda.ts';

const stepsOf = (names, body = '{}') =>
  names.map((name, i) => ({
    index: i + 1,
    kind: 'tool',
    service: 'api',
    name,
    request: {},
    real: { body },
    exposure: { effect: 'write', faults: [0] },
  }));
const pinsOf = (steps) =>
  callsToProbe(steps, steps, [{ kind: 'reset', weight: 1 }]).map(
    ({ faults: [{ pin }] }) => `${pin.name} ${pin.occurrence}`,
  );

test('a pin leaves out ids that may change, and keeps those that tell calls apart', () => {
  expect(
    pinsOf(stepsOf(['POST /holds', 'PUT /holds/qwzkx', 'PUT /holds/qwzkx'], '{"holdId": "qwzkx"}')),
  ).toEqual(['POST /holds 1', 'PUT /holds/* 1', 'PUT /holds/* 2']);
  expect(pinsOf(stepsOf(['GET /a/1', 'GET /a/2']))).toEqual(['GET /a/1 1', 'GET /a/2 1']);
  expect(pinsOf(stepsOf(['GET /a/0f3b9c1d7e2a4', 'GET /a/9c1d7e2a40f3b']))).toEqual([
    'GET /a/* 1',
    'GET /a/* 2',
  ]);
});

test('two settings of one kind are both tried', () => {
  const steps = [{ ...stepsOf(['GET /a'])[0], exposure: { effect: 'read', faults: [0, 1] } }];
  const [{ faults }] = callsToProbe(
    steps,
    steps,
    [500, 503].map((status) => ({ kind: 'server-error', status })),
  );
  expect(faults.map(({ label, pin }) => [label, pin.status])).toEqual([
    ['server-error 500', 500],
    ['server-error 503', 503],
  ]);
});

test.each([
  [['pay', 'pay', 'mail'], ['pay']],
  [
    ['pay', 'check', 'pay', 'mail'],
    ['check', 'pay'],
  ],
  [['pay', 'mail'], []],
])('the recovery in %j is %j', (names, recovery) => {
  const steps = stepsOf(names);
  expect(recoveryIn(steps, steps[0], stepsOf(['pay', 'mail']), 1).map(({ name }) => name)).toEqual(recovery);
});
