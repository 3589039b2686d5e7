import { setImmediate as tick } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { Scheduler } from './scheduler.ts';
import { StopConditions } from './stop-conditions.ts';

/** Schedules three trials, one at a time, on an executor that reports these steps for each. */
async function schedule(steps, limits = {}) {
  const trial = { outcome: 'passed', resources: {}, usage: {} };
  const executor = { capacity: 1, busy: 1, run: () => tick({ trial, steps }) };
  const warnings = [];
  const scheduler = new Scheduler(executor, new StopConditions(limits), {
    onWarning: (warning) => warnings.push(warning),
  });
  const requests = Array(3).fill({ attempt: 1, onResult() {} });
  await scheduler.run({ next: () => requests.pop() });
  return { ran: scheduler.progress.passed, stop: scheduler.conditions.stop, warnings };
}

const refused = { kind: 'model', real: { status: 429, body: '', headers: [['retry-after-ms', '1']] } };

it.each([
  ["a model's own", refused, 1],
  ['a replayed', { ...refused, replayed: true }, 0],
  ['an injected', { ...refused, real: null }, 0],
  ["a tool's", { ...refused, kind: 'tool' }, 0],
])('throttles only on a live 429 from a model: %s', async (_, step, warnings) => {
  const result = await schedule([step]);
  expect([result.ran, result.warnings.length]).toEqual([3, warnings]);
});

it('reports a budget as spent only if the strategy wanted more', async () => {
  expect(await schedule([], { reruns: 3 })).toMatchObject({ ran: 3, stop: undefined });
  expect(await schedule([], { reruns: 2 })).toMatchObject({ ran: 2, stop: { cause: 'budget' } });
});

it('stops when the model refuses every call of five trials in a row, in words that it does not know', () => {
  const conditions = new StopConditions();
  const trial = { outcome: 'failed', resources: {}, usage: {} };
  const end = (status) => {
    conditions.checkResult({ trial, steps: [{ kind: 'model', real: { status, body: 'Frozen.' } }] }, 0);
    return conditions.stop;
  };
  expect([400, 400, 400, 400, 200, 400, 400, 400, 400].map(end).filter(Boolean)).toEqual([]);
  expect(end(400)).toEqual({ cause: 'broken', message: expect.stringMatching(/last 5 trials.*Frozen/s) });
});
