import { expect, test } from 'vitest';
import { otherOrders } from './orders.ts';

/** The calls finished at these times. Each order is given by the calls' places, from 1. */
const ordersOf = (...ends) =>
  otherOrders(ends.map((endMs, at) => ({ index: at + 1, endMs }))).map((order) =>
    order.map(({ index }) => index).join(''),
  );

test('a small group gets every order but the one in which it finished', () => {
  expect(ordersOf()).toEqual([]);
  expect(ordersOf(9, 5)).toEqual(['12']);
  expect(ordersOf(1, 2, 3).sort()).toEqual(['132', '213', '231', '312', '321']);
});

test('a large group gets the reverse, and a few in which one call is last', () => {
  expect(ordersOf(1, 2, 3, 4)).toEqual(['4321', '2341', '1342', '1243']);
  expect(new Set(ordersOf(1, 2, 3, 4, 5, 6, 7, 8, 9)).size).toBe(6);
});
