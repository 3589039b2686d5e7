import { expect, test, vi } from 'vitest';
import { StepLog } from './step-log.ts';

const tools = [
  { name: 'refund', description: '', parameters: { type: 'object' } },
  { name: 'exec', description: '', parameters: {} },
];
const call = { id: 'c1', name: 'refund', arguments: { order: 'A17' } };

/** The model asks for `asked`, and the agent comes back with a result for `reported`, or retries. Gives the tool steps. */
function toolSteps(asked, { intact = true, reported = asked } = {}) {
  const log = new StepLog(() => {});
  const ask = (...messages) => {
    log.settle(messages, 0);
    return log.open([], {
      kind: 'model',
      service: 'llm',
      name: 'chat',
      arguments: null,
      startMs: 0,
      prompt: { model: null, tools, messages },
    });
  };
  log.asked([asked], ask({ role: 'user', content: 'Go' }).index, intact);
  if (reported)
    ask(
      { role: 'assistant', content: '', toolCalls: [reported] },
      { role: 'tool', content: 'ok', toolCallId: 'c1', name: reported.name },
    );
  else ask({ role: 'user', content: 'Go' });
  log.close();
  return log.steps.filter(({ kind }) => kind === 'tool');
}

test('a tool whose result came back ran, and one with no result may have', () => {
  expect(toolSteps(call)).toMatchObject([{ name: 'refund', reached: true, result: 'ok' }]);
  expect(toolSteps(call, { reported: null })).toMatchObject([{ reached: null }]);
});

test('a call from a damaged reply is a step only if the agent ran it, with the arguments that it had', () => {
  expect(toolSteps(call, { intact: false, reported: null })).toEqual([]);
  const cut = { ...call, arguments: { order: 'A1' } };
  expect(toolSteps(call, { intact: false, reported: cut })).toMatchObject([
    { arguments: { order: 'A1' }, reached: true },
  ]);
});

test('a result for a tool that was not on offer, or for arguments that do not parse, is no proof that it ran', () => {
  expect(toolSteps({ ...call, name: 'invented' })).toMatchObject([{ reached: null }]);
  expect(toolSteps({ ...call, arguments: '{"order":' })).toMatchObject([{ reached: null }]);
});

test('a tool with no schema may take free text, but not an object that does not parse', () => {
  expect(toolSteps({ ...call, name: 'exec', arguments: 'ls -l' })).toMatchObject([{ reached: true }]);
  expect(toolSteps({ ...call, name: 'exec', arguments: '{"order":' })).toMatchObject([{ reached: null }]);
});

test('the steps that fit a pin are counted in order of arrival, and each is tested once', () => {
  const log = new StepLog(() => {});
  const steps = ['pay', 'look', 'pay', 'pay'].map((name) =>
    log.open([], { kind: 'tool', service: 'shop', name, arguments: null, startMs: 0 }),
  );
  const fits = vi.fn(({ name }) => name === 'pay');
  expect([2, 0, 3].map((at) => log.nth(steps[at], fits))).toEqual([2, 1, 3]);
  expect(fits).toHaveBeenCalledTimes(4);
});

test('the one result of a batch of actions shows that each of them ran', () => {
  const log = new StepLog(() => {});
  const ask = (...messages) => log.open([], { kind: 'model', name: 'ask', prompt: { tools: [], messages } });
  const batch = ['click', 'type'].map((type) => ({ id: 'c1', name: 'computer', arguments: { type } }));
  log.asked(batch, ask().index, true);
  log.settle([{ role: 'tool', content: '', toolCallId: 'c1', name: 'computer' }], 0);
  expect(log.steps.filter(({ reached }) => reached).map((step) => step.arguments.type)).toEqual([
    'click',
    'type',
  ]);
});
