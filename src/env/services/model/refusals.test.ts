import { expect, it } from 'vitest';
import { causeOf, unexplainedRefusal } from './refusals.ts';

const refusal = (status, message) => ({
  status,
  body: JSON.stringify({ error: { message, type: 'invalid_request_error' } }),
});

it.each([
  ['spent', 400, 'You have reached your specified workspace API usage limits.'],
  ['spent', 429, 'Rate limit reached on tokens per day (TPD): Limit 100000, Used 97050, Requested 3619.'],
  ['spent', 429, 'Rate limit exceeded: free-models-per-day.'],
  ['spent', 429, 'Too many tokens per day, please wait before trying again.'],
  ['spent', 422, 'Budget has been exceeded! Current cost: 10.2, Max budget: 10.0'],
  ['spent', 429, 'Your team has either used all available credits or reached its monthly spending limit.'],
  ['spent', 400, 'Your prepayment credits are depleted.'],
  ['spent', 401, 'Insufficient balance.'],
  ['barred', 400, 'This organization has been disabled.'],
  ['barred', 400, 'User location is not supported for the API use.'],
  ['key', 403, 'Forbidden'],
  ['account', 400, 'This tenant is under review.'],
  [
    'busy',
    429,
    'Rate limit reached on requests per min (RPM). Add a payment method to raise your usage limit.',
  ],
  ['busy', 429, 'Requests have exceeded token rate limit of your current pricing tier.'],
  ['request', 429, 'Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 31538.'],
  ['request', 413, ''],
  ['request', 400, 'prompt is too long: 250000 tokens > 200000 maximum'],
  ['request', 403, 'Your input was flagged.'],
  ['request', 400, 'The thinking budget exceeded max_tokens.'],
  ['request', 400, "Invalid schema for function 'account_blocked': 'no credit' is not of type 'object'."],
  ['request', 422, "Field required: {'input': 'my account is suspended and I have no funds'}"],
  ['request', 400, "[{'loc': ('body',), 'input': 'I get 5 requests per day'}]"],
  [undefined, 429, 'You exceeded your current quota, please check your plan and billing details.'],
  [undefined, 400, 'Nope.'],
  [undefined, 503, 'No capacity left in this budget.'],
])('finds the cause "%s" in %i %s', (cause, status, message) => {
  expect(causeOf(refusal(status, message))).toBe(cause);
});

it('gives refusals of no known cause one form, if every call met it', () => {
  const formOf = (...replies) => {
    const refusal = unexplainedRefusal(replies.map((real) => ({ kind: 'model', real })));
    return refusal?.everyCall ? refusal.form : undefined;
  };
  const frozen = (id) => refusal(400, `Frozen, see case ${id}`);
  expect([formOf(frozen('a1'), frozen('b2')), formOf(frozen('c3'))]).toEqual(
    Array(2).fill('400 Frozen, see case '),
  );
  expect(formOf({ status: 200, body: '{}' }, frozen('a1'))).toBeUndefined();
  expect(formOf(refusal(400, 'Unknown parameter: x'))).toBeUndefined();
  expect(formOf(refusal(429, '3 requests per minute'))).toBeUndefined();
});
