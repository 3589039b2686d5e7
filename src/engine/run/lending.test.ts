import { expect, test } from 'vitest';
import type { JsonObject } from '../../core/json.ts';
import { blankStep, type Step } from '../../core/step.ts';
import { lendable } from './lending.ts';

const reply = { id: 'resp_1', object: 'response', status: 'completed', output: [] };

function stepOf(asked: JsonObject, changes: Partial<Step> = {}): Step {
  const body = JSON.stringify({ model: 'm', input: 'Go.', ...asked });
  return {
    ...blankStep,
    index: 1,
    occurrence: 1,
    kind: 'model',
    name: 'POST /v1/responses',
    service: 'llm',
    pace: {},
    request: { method: 'POST', path: '/v1/responses', headers: [], body },
    real: { status: 200, headers: [], body: JSON.stringify(reply), complete: true },
    ...changes,
  };
}

test.each<[string, Step, boolean]>([
  ['a plain call', stepOf({ tools: [{ type: 'function' }, { type: 'web_search' }] }), true],
  ['the whole reply behind a fault', stepOf({}, { fault: 'lost-response' }), true],
  ['a call that the agent gave up on', stepOf({}, { real: null }), true],
  ['a call that a fault answered', stepOf({}, { real: null, fault: 'server-error' }), false],
  ['a broken connection', stepOf({}, { real: null, error: 'ECONNRESET' }), false],
  ['a reply that was itself lent', stepOf({}, { pace: undefined, shared: 'abc' }), false],
  ["a script's reply", stepOf({}, { service: 'script' }), false],
  ['a tool that the provider runs', stepOf({ tools: [{ type: 'mcp' }] }), false],
  ['a conversation that the provider keeps', stepOf({ conversation: 'conv_1' }), false],
  ['a call in the background', stepOf({ background: true }), false],
])('%s is lent or not', (_, step, lent) => {
  expect(lendable([step], new Set(['llm'])).length > 0).toBe(lent);
});
