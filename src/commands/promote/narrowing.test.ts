import { expect, it } from 'vitest';
import { call, lost, stepsOf } from '../../analysis/causes/steps.fixture.ts';
import { pinsFor } from '../../engine/explain/pins.ts';
import { loosePins, narrowingOf } from './narrowing.ts';

const alone = { input: 'Refund A17.', peers: [] };

it.each([
  ['POST /refunds', { order: 'A17', key: 'k1', action: 'pay them back' }, { order: 'A17' }],
  ['POST /graphql', { operationName: 'Refund', query: 'mutation …' }, { operationName: 'Refund' }],
  ['PutObject', { bucket: 'b', key: 'out/2026-05-02/a.csv' }, { key: 'out/*/a.csv' }],
  ['SET', { key: 'lock:3fa9c1', args: [] }, { key: 'lock:*' }],
  ['SET', { key: '0f3b9c1d7e2a4', args: [] }, undefined],
])('narrows %s only by what the next trial will have too', (name, given, expected) => {
  const steps = stepsOf(call(name, given, {}));
  expect(narrowingOf(steps[0], steps, alone).with).toEqual(expected);
});

it('keeps the names and values that other trials had too, and only the opening of a statement', () => {
  const trial = (given) =>
    stepsOf(call('query', { sql: 'INSERT INTO refunds(id) VALUES (7)', ...given }, {}));
  const [steps, peer] = [trial({ tag: 'x', why: 'late' }), trial({ tag: 'y' })];
  expect(narrowingOf(steps[0], steps, { input: '', peers: [peer] })).toEqual({
    with: { sql: 'INSERT INTO refunds*' },
    arguments: ['sql', 'tag'],
  });
});

it('counts only the calls that fit', () => {
  const commit = (write, more = {}) => ({ ...call('COMMIT', {}, {}, more), commits: [write] });
  const steps = stepsOf(commit('INSERT a'), commit('INSERT log'), commit('INSERT a', lost));
  const hit = { step: 3, kind: 'lost-response', service: 'shop', name: 'COMMIT', occurrence: 3 };
  expect(pinsFor([hit], steps, [], (step) => narrowingOf(step, steps, alone))).toMatchObject([
    { commits: ['INSERT a'], occurrence: 2 },
  ]);
});

it('warns of a pin that only its count tells from another call, and not from a retry', () => {
  const pin = { kind: 'lost-response', service: 'shop', name: 'POST /pay', occurrence: 2 };
  const paying = (...payees) => stepsOf(...payees.map((to) => call('POST /pay', { to }, {})));
  expect(loosePins([pin], paying('Kim', 'Lee'))).toEqual([expect.stringContaining('like POST /pay')]);
  expect(loosePins([pin], paying('Lee', 'Lee'))).toEqual([]);
  expect(loosePins([{ ...pin, with: { to: 'Lee' } }], paying('Kim', 'Lee'))).toEqual([]);
});
