import { expect, it } from 'vitest';
import { call, lost, model, refused, stepsOf } from '../../analysis/causes/steps.fixture.ts';
import { pinsFor } from './pins.ts';

const pay = (more = {}) => call('POST /pay', { amount: 4 }, {}, more);
const hit = (steps, step) => {
  const { fault: kind, service, name } = steps[step - 1];
  return { step, kind, service, name, occurrence: 0 };
};
const pinned = (steps, ...kept) =>
  pinsFor(
    kept.map((step) => hit(steps, step)),
    steps,
  );

it('counts calls as they will be without the retries that dropped faults caused', () => {
  const steps = stepsOf(
    pay(refused('rate-limit', 429)),
    pay(refused('rate-limit', 429, true)),
    pay(lost),
    pay(),
  );
  expect(pinned(steps, 3)).toEqual([
    { kind: 'lost-response', service: 'shop', name: 'POST /pay', occurrence: 1 },
  ]);
  expect(pinned(steps, 1, 3).map(({ occurrence }) => occurrence)).toEqual([1, 3]);
});

it('still counts a call that was only slow, and no longer the model call that chose to retry', () => {
  expect(pinned(stepsOf(pay({ fault: 'latency' }), pay(lost)), 2)[0].occurrence).toBe(2);
  const steps = stepsOf(model(''), pay(refused('reset', 500)), model(''), pay(), {
    ...model(''),
    fault: 'empty',
  });
  expect(pinned(steps, 5)[0].occurrence).toBe(2);
});

it('pins which server error it was', () => {
  expect(pinned(stepsOf(pay(refused('server-error', 502))), 1)[0].status).toBe(502);
  const inStream = { ...model(''), ...refused('server-error', 200) };
  expect(pinned(stepsOf(inStream), 1)[0].inStream).toBe(true);
});
