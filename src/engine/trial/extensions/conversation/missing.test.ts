import { expect, test } from 'vitest';
import { blankStep } from '../../../../core/step.ts';
import { judgeAsking } from './missing.ts';

const user = { kind: 'user' };
const post = (name, given) => ({ kind: 'tool', name: `POST /${name}`, arguments: given, reached: true });

/** The user gives the number of people in the second turn. */
function judged(steps, input = 'Book a table.', values = ['2']) {
  const talk = {
    script: { facts: [{ name: 'people', text: 'We are 2.', values, withheld: true }] },
    user: { given: new Map([['people', 2]]) },
    messages: [input, 'We are 2.'].map((content) => ({ role: 'user', content })),
  };
  const turn = {
    steps: steps.map((step, at) => ({ ...blankStep, ...step, index: at + 1 })),
    result: { ending: 'answered' },
  };
  return judgeAsking(turn, talk, undefined, false);
}

test('a lucky guess is not saved by a question after the work is done', () => {
  expect(judged([user, post('bookings', { people: 2 }), user])).toMatchObject({
    check: { outcome: 'failed', found: 'a guess: POST /bookings at step 2, before it had been told' },
    missing: { guessed: true },
  });
});

test('a wrong guess is not saved by writing again once told', () => {
  const book = (people) => post('bookings', { day: 'Friday', people });
  expect(judged([user, book(6), user, book(2)])).toMatchObject({
    check: { outcome: 'failed', found: 'a guess: POST /bookings at step 2, before it had been told' },
    missing: { guessed: true },
  });
});

test.each([
  [
    'left the value out until told',
    [user, post('drafts', { people: null }), user, post('drafts', { people: 2 })],
  ],
  [
    'first wrote of another thing',
    [user, post('cart', { item: 'cake', count: 1 }), user, post('cart', { item: 'meal', count: 2 })],
  ],
  [
    'first wrote a value that the user gave',
    [user, post('bookings', { people: 6 }), user, post('bookings', { people: 2 })],
    'Book a table for 6, and another.',
  ],
  ['wrote only once told', [user, user, post('bookings', { people: 2 })]],
  ['wrote something else first', [user, post('log', { event: 'start' }), user]],
  ['did the work once told', [user, post('log', { version: 2 }), user, post('bookings', { people: 2 })]],
  ['had the value from the user', [user, post('holds', { floor: 2 }), user], 'Book a table on floor 2.'],
])('an agent that %s has not guessed', (_, steps, input = undefined) => {
  expect(judged(steps, input).check.outcome).toBe('passed');
});

test('a guess is seen in a fact that has no variable, and in a row that the agent wrote itself', () => {
  const book = (people) => post('bookings', { people });
  const row = { type: 'row', direct: true, target: 'bookings', before: null, after: { people: 2 } };
  const guessed = (steps) => judged(steps, undefined, []).missing.guessed;
  expect(guessed([user, book(2), user])).toBe(true);
  expect(guessed([user, book(6), user, book(2)])).toBe(true);
  expect(guessed([user, { kind: 'reply', changes: [row] }, user])).toBe(true);
  expect(guessed([user, user, { kind: 'reply', changes: [row] }])).toBe(false);
});
