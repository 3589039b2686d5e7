import { expect, it } from 'vitest';
import { call, refused, stepsOf } from '../../analysis/causes/steps.fixture.ts';
import { unsurvivedStep } from './cause.ts';

const look = (more = {}) => call('GET /order', {}, {}, more);
const pay = (more = {}) => call('POST /pay', { amount: 4 }, {}, more);
const [begins, goesOn] = [refused('cascade', 503), refused('cascade', 503, true)];
const named = (...steps) => unsurvivedStep(stepsOf(...steps), 1).index;

it('names the call of a lasting fault that the agent never got a reply to', () => {
  expect(named(look(begins), look(goesOn), look(), pay(goesOn))).toBe(4);
  expect(named(look(begins), pay(goesOn))).toBe(1);
});

it('names a call that was answered only after the agent had written without it', () => {
  expect(named(pay(begins), pay(), look(goesOn), pay(), look())).toBe(3);
});

it('names the start of a fault if the agent got past all of its calls', () => {
  expect(named(look(begins), look(), pay(goesOn), pay())).toBe(1);
});

it('does not blame it for the calls of a later fault of its kind', () => {
  expect(named(look(begins), look(), pay(begins), pay(goesOn))).toBe(1);
});
