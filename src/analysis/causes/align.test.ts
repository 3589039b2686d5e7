import { randomUUID } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { madeUpRun, tasks } from '../measure/run.fixture.ts';
import { align } from './align.ts';
import { nearestPassing, wrongStepAgainst } from './nearest.ts';
import { call, inserted, lost, model, refused, stepsOf } from './steps.fixture.ts';

const found = (ours, theirs) =>
  align(stepsOf(...ours), stepsOf(...theirs)).differences.map(({ aspect, step }) => `${aspect} ${step}`);
const [order, user] = [call('GET /orders/A17'), call('GET /users/7')];
const refund = (amount, more = {}) =>
  call('POST /refunds', { amount }, {}, { ...inserted({ amount }), ...more });

describe('alignment', () => {
  it('sees nothing in random ids, timestamps, idempotency keys or the order of keys', () => {
    const trial = (hold, second, flip) => {
      const at = `2026-05-04T09:00:${second}.250Z`;
      const fields = [
        ['hold', hold],
        ['idempotency_key', `k${second}`],
        ['tag', randomUUID()],
      ];
      return [
        call('POST /holds', {}, { id: hold, at }, inserted({ id: second, hold, at })),
        call(`POST /holds/${hold}/confirm`, Object.fromEntries(flip ? fields.reverse() : fields)),
      ];
    };
    expect(found(trial('qzkfw', 11, false), trial('h8302', 47, true))).toEqual([]);
  });

  it("sees the wrong one of a fixture's ids, and another time of day", () => {
    const [a, b] = [randomUUID(), randomUUID()];
    const list = call('GET /rooms', {}, [{ id: a }, { id: b }]);
    const book = (room, at) => [list, call('POST /bookings', { room, at: `2026-05-04T${at}:00.000Z` })];
    expect(found(book(a, '10:00'), book(b, '10:00'))).toEqual(['arguments 2']);
    expect(found(book(a, '10:00'), book(a, '11:00'))).toEqual(['arguments 2']);
  });

  it('lets reads change places, but not with a write', () => {
    const { pairs, differences } = align(stepsOf(order, user, refund(40)), stepsOf(user, order, refund(40)));
    expect(differences).toEqual([]);
    expect(pairs.map(({ step, other }) => [step, other])).toEqual([
      [1, 2],
      [2, 1],
      [3, 3],
    ]);
    expect(found([refund(40), order], [order, refund(40)])).toEqual(['call 1']);
  });

  it('takes the retry for the extra call, and shows the row that it added', () => {
    const { differences } = align(stepsOf(order, refund(40, lost), refund(40)), stepsOf(order, refund(40)));
    expect(differences).toMatchObject([
      { aspect: 'fault', step: 2, ours: 'POST /refunds met lost-response' },
      { aspect: 'call', step: 3, ours: 'POST /refunds {"amount":40}', theirs: null },
      { aspect: 'state', step: 3, ours: 'refunds: inserted {"amount":40}', theirs: null },
    ]);
  });

  it('passes over a retry that came to nothing more, unless this trial failed to make it', () => {
    const spoilt = { ...order, ...refused('server-error', 500) };
    expect(found([spoilt, order], [order])).toEqual(['fault 1']);
    expect(found([order], [spoilt, order])).toEqual([]);
    expect(found([spoilt], [spoilt, order])).toEqual(['call 1']);
  });

  it('also shows the first write that differs, where a read differed before it', () => {
    const send = (to) => call('POST /notices', { to });
    expect(found([user, call('GET /orders/B9'), send('b')], [order, send('a')])).toEqual([
      'call 1',
      'arguments 2',
      'write 3',
    ]);
  });

  it('places a missing call at the step that came instead, and wording last', () => {
    expect(
      found([model('Hi'), order, model('Done')], [model('Hello'), order, refund(40), model('Done')]),
    ).toEqual(['call 3', 'state 3', 'wording 1']);
  });
});

it('blames the model for a call that it asked for, and the agent for one that it changed', () => {
  const trial = (asked, sent) =>
    stepsOf(call('GET /search', { q: sent }), model('', ['refund', { amount: asked }]), refund(sent));
  const wrong = (steps) =>
    wrongStepAgainst(steps, { steps: trial(40, 40), ...align(steps, trial(40, 40)) })?.index;
  expect([wrong(trial(4, 4)), wrong(trial(40, 4))]).toEqual([2, 3]);
});

it('takes the passing trial of the same task that went the same way longest', async () => {
  const run = madeUpRun({ tasks: tasks(2, 3) }, ({ task, repeat }) =>
    task === 't1' && repeat === 1 ? { outcome: 'failed' } : {},
  );
  const paths = [
    [order, user, refund(4)],
    [order, refund(40)],
    [order, user, refund(40)],
  ];
  run.steps = async ({ task, repeat }) => stepsOf(...paths[task === 't1' ? repeat - 1 : 0]);
  const [failed] = run.trials;
  const nearest = await nearestPassing(run, failed, await run.steps(failed));
  expect(nearest).toMatchObject({
    trial: { task: 't1', repeat: 3 },
    differences: [{ aspect: 'arguments', step: 3 }, {}],
  });
});

it('sets a repeated write beside a clean pass, and not one that retried a refusal', async () => {
  const run = madeUpRun({ tasks: tasks(1, 3) }, ({ repeat }) => (repeat === 1 ? { outcome: 'failed' } : {}));
  const pay = (more = {}) => call('POST /payments', {}, {}, more);
  const paths = [[pay(lost), pay()], [pay(refused('server-error', 500)), pay()], [pay()]];
  run.steps = async ({ repeat }) => stepsOf(order, ...paths[repeat - 1]);
  const nearest = await nearestPassing(run, run.trials[0], await run.steps(run.trials[0]));
  expect(nearest.differences).toMatchObject([{ aspect: 'fault' }, { aspect: 'call', step: 3, theirs: null }]);
});

it('does not take an input that is passed on for a difference', async () => {
  const run = madeUpRun({ tasks: tasks(1, 2) }, ({ repeat }) =>
    repeat === 1 ? { outcome: 'failed', input: 'Refund A17, "please".' } : {},
  );
  run.steps = async ({ input, repeat }) => stepsOf(call('POST /log', { input }), refund(repeat));
  const nearest = await nearestPassing(run, run.trials[0], await run.steps(run.trials[0]));
  expect(nearest.differences[0]).toMatchObject({ aspect: 'arguments', step: 2 });
});

it('sets a conversation beside a plain pass and its input, and never beside another condition', async () => {
  const run = madeUpRun({ tasks: tasks(1, 3) }, ({ repeat }) => ({
    input: 'Refund 40.',
    outcome: repeat === 1 ? 'failed' : 'passed',
  }));
  const [failed, sharded, plain] = run.trials;
  Object.assign(failed, { condition: 'missing-field', input: 'Refund.' });
  sharded.condition = 'sharded';
  const said = { kind: 'user', name: 'user', arguments: 'Refund.' };
  run.steps = async (trial) => (trial === plain ? stepsOf(refund(40)) : stepsOf(said, refund(4)));
  const steps = await run.steps(failed);
  const nearest = await nearestPassing(run, failed, steps);
  expect(nearest.trial).toBe(plain);
  expect(nearest.differences.at(-1)).toMatchObject({
    ours: 'the user said "Refund."',
    theirs: 'the user said "Refund 40."',
  });
  expect(await nearestPassing({ ...run, trials: [failed, sharded] }, failed, steps)).toBeNull();
});

it("takes a later message for the first difference, where a conversation opens with the pass's input", async () => {
  const run = madeUpRun({ tasks: tasks(1, 2) }, ({ repeat }) =>
    repeat === 1 ? { outcome: 'failed', condition: 'goal-shift' } : {},
  );
  const [failed, plain] = run.trials;
  const said = (kind, text) => ({ kind, name: kind, arguments: text });
  const steps = stepsOf(
    said('user', plain.input),
    refund(40),
    said('reply', 'Done.'),
    said('user', 'Make it 30.'),
  );
  run.steps = async () => stepsOf(refund(40));
  expect((await nearestPassing(run, failed, steps)).differences).toEqual([
    { aspect: 'wording', step: 4, otherStep: null, ours: 'the user said "Make it 30."', theirs: null },
  ]);
});

it('prefers a pass whose goal shifted too, though a plain one made the same calls', async () => {
  const run = madeUpRun({ tasks: tasks(1, 3) }, ({ repeat }) => ({
    outcome: repeat === 1 ? 'failed' : 'passed',
    condition: repeat === 2 ? 'plain' : 'goal-shift',
  }));
  const [failed, , shifted] = run.trials;
  run.steps = async (trial) => (trial === shifted ? stepsOf(refund(40), refund(30)) : stepsOf(refund(40)));
  expect((await nearestPassing(run, failed, await run.steps(failed))).trial).toBe(shifted);
});
