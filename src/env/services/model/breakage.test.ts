import { expect, it } from 'vitest';
import { blankStep } from '../../../core/step.ts';
import { sse } from '../../../gateway/protocols/models/requests.fixture.ts';
import { upstreamBreakage } from './breakage.ts';

const request = { method: 'POST', path: '/v1/chat/completions' };
const call = (fields) => ({
  ...blankStep,
  kind: 'model',
  reached: true,
  request,
  startMs: 0,
  endMs: 10,
  ...fields,
});
const reply = (status, body, complete = true) => ({ status, body, complete, headers: [] });
const got = (status, body = '') => call({ real: reply(status, body) });
const answered = got(200, '{"choices":[{"message":{"content":"Hi"}}]}');
const judge = (steps, timedOut = false) => upstreamBreakage(steps, { durationMs: 1000, timedOut }, 'Fix it.');

it.each([
  [403, '', /key rejected.*Fix it/],
  [400, '{"details":[{"reason":"API_KEY_INVALID"}]}', /key rejected/],
  [429, '{"code":"insufficient_quota"}', /no quota/],
  [200, sse({ error: { code: 'insufficient_quota' } }), /no quota/],
  [400, 'This organization has been disabled.', /barred/],
  [400, 'Your credit balance is too low', /no quota/],
  [429, '{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}', /no quota/],
])('takes %i %s as fatal', (status, body, reason) => {
  expect(judge([answered, got(status, body)])).toEqual({
    fatal: true,
    survivable: false,
    reason: expect.stringMatching(reason),
  });
});

it('takes a limit per minute as passing trouble, which an agent can survive once the model has spoken', () => {
  const limited = got(429, 'You exceeded your current quota. {"quotaId": "GenerateRequestsPerMinute"}');
  const reason = expect.stringContaining('got 429');
  expect(judge([limited])).toEqual({ reason, survivable: false });
  expect(judge([answered, limited])).toEqual({ reason, survivable: true });
});

const begun = call({ endMs: 900, real: reply(200, sse({ choices: [{ delta: { content: 'H' } }] }), false) });

it.each([
  ['a failure that the agent got past', [got(500), answered]],
  ['a refused side call', [answered, { ...got(403), kind: 'session' }]],
  ['a reference to nothing', [got(404, "Item with id 'x' not found.")]],
  [
    'a prompt that is too long, said inside a stream',
    [got(200, sse({ error: { code: 'context_length_exceeded' } }))],
  ],
  ['a request over the whole limit for a minute', [got(429, 'Request too large for gpt-4o: Limit 30000')]],
  ['a wait that a fault caused', [call({ endMs: 1000, fault: 'latency' })]],
  ['a short wait at the end of a long turn', [answered, call({ startMs: 900, endMs: 1000 })]],
  ['a long wait that a retry got past', [call({ endMs: 800 }), { ...answered, startMs: 800, endMs: 900 }]],
  ['short waits side by side', [1, 2, 3].map(() => call({ startMs: 700, endMs: 1000 }))],
  ['a stream that the agent hung up on', [begun]],
])('does not blame the upstream for %s', (_, steps) => {
  expect(judge(steps)).toBeUndefined();
});

it('blames it for silence through all retries, and for a stream still open at the timeout', () => {
  const retries = [0, 300, 600].map((startMs) => call({ startMs, endMs: startMs + 300 }));
  expect(judge(retries).reason).toContain('waiting for 0.9 s');
  expect(judge([begun], true).reason).toContain('waiting for 0.9 s');
});

it('blames it for a call in the background only if that was still running at the timeout', () => {
  const real = reply(200, '{"id":"r","status":"queued","output":[]}');
  const begun = call({ request: { method: 'POST', path: '/v1/responses' }, prompt: {}, real });
  const polled = call({ request: { method: 'GET', path: '/v1/responses/r' }, poll: true, real });
  expect(judge([begun, polled], true).reason).toContain('in the background');
  expect(judge([begun, polled])).toBeUndefined();
});

const serverError = (message, code = 500) => ({ error: { code, message, type: 'server_error' } });

it.each([
  'Failed to parse input at pos 12: <tool_call>[{"name": "set_light", "argu',
  'Failed to parse tool call arguments as JSON: unexpected end of input',
  'Failed to parse tools: Missing tool type: {"name":"x"}',
  'Failed to parse messages: Missing tool call type',
  'image input is not supported - hint: if this is unexpected, you may need to provide the mmproj',
  '[json.exception.parse_error.101] parse error at line 1, column 13',
  "error parsing tool call: raw='{', err=unexpected end of JSON input",
])('leaves with the agent a 500 that says %s', (message) => {
  expect(judge([got(500, JSON.stringify(serverError(message)))])).toBeUndefined();
  expect(judge([got(200, sse(serverError(message)))])).toBeUndefined();
});

it.each([
  [503, 'Loading model'],
  // Trials at once share llama.cpp's context, so another trial may have used it up.
  [500, 'Context size has been exceeded.'],
])('blames a local server for %i %s', (status, message) => {
  expect(judge([got(status, JSON.stringify(serverError(message, status)))]).reason).toContain(message);
});
