import { expect, test } from 'vitest';
import { loadSpec } from '../load.ts';

const base = {
  id: 'a',
  input: 'Refund {{order}}.',
  vars: { order: 'A17' },
  expect: [{ answer: true, contains: '{{order}}' }],
};
const load = (task, more = {}) =>
  loadSpec({ agent: { command: 'cat' }, tasks: [{ ...base, ...task }], ...more });

test.each([
  [{}, { conditions: [{ type: 'sharded' }] }, 'applies to no task'],
  [{ turns: ['And {{other}}.'] }, {}, 'unknown variable {{other}}'],
  [{ shards: ['A refund.', 'Please.'] }, {}, 'leaves out {{order}}'],
  [
    { missing: { input: 'Refund {{order}}.', facts: { order: '{{order}}' } } },
    {},
    'does not withhold {{order}}',
  ],
  [{ user: { goal: 'A refund.' } }, {}, 'Add "user" under "models"'],
  [{ turns: ['b', 'c'], user: { maxTurns: 2 } }, {}, 'has 3 messages to send'],
  [{ shift: { say: 'No.', vars: { order: 'A17' } } }, {}, 'changes no check'],
  [{ shift: { say: 'No.', vars: { order: 'B9' } } }, {}, 'Give it "leftovers"'],
  [{ shift: { say: 'No.', turn: 2, after: 'refund' } }, {}, 'both "turn" and "after"'],
  [{ shift: { say: 'No.', vars: { day: { date: 'soon' } } } }, {}, 'has a bad variable'],
  [{}, { models: { user: { upstream: 'http://127.0.0.1:1' } } }, 'needs "model"'],
  [{}, { models: { user: { upstream: '${shop.url}', model: 'm' } } }, 'only the environment'],
])('%j with %j is refused', async (task, more, message) => {
  await expect(load(task, more)).rejects.toThrow(message);
});
