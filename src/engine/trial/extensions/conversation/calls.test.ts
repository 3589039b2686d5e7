import { expect, test } from 'vitest';
import { blankStep } from '../../../../core/step.ts';
import { callsByTurn, carries, countCalls } from './calls.ts';

const user = { kind: 'user' };
const call = (given, status = 200, body = '') => ({
  kind: 'tool',
  name: 'find',
  arguments: given,
  reached: true,
  request: {},
  real: { status, body },
});
const counted = (steps) =>
  countCalls(callsByTurn(steps.map((step, at) => ({ ...blankStep, ...step, index: at + 1 }))));

test('a call repeats one of the last three turns, whatever the order of its arguments', () => {
  const [first, again] = [call({ a: 1, b: 2 }), call({ b: 2, a: 1 })];
  expect(counted([user, first, user, user, again]).repeated).toBe(1);
  expect(counted([user, first, user, user, user, again]).repeated).toBe(0);
});

test('a call that the service refused is not valid, whatever its status', () => {
  const steps = [user, call(1), call(2, 422), call(3, 200, '{"result":{"isError":true}}')];
  expect(counted(steps)).toEqual({ made: 3, valid: 1, repeated: 0 });
});

test('a placeholder in SQL is not a value', () => {
  const sql = 'update tables set people = $2 where name = $1';
  expect(carries(call({ sql, parameters: ['Kim', 4] }), '2')).toBe(false);
  expect(carries(call({ sql, parameters: ['Kim', 2] }), '2')).toBe(true);
  expect(carries(call({ amount: '$2' }), '2')).toBe(true);
});
