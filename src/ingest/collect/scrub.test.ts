import { expect, test } from 'vitest';
import { scrubber } from './scrub.ts';

const { text, span } = scrubber([], []);

test('hides the whole of a text on which a pattern runs out of time', () => {
  const own = scrubber([], ['(a+)+$']);
  expect([own.text(`${'a'.repeat(60)}!`), own.text('baa')]).toEqual(['[redacted]', 'b[redacted]']);
});

test.each([
  ['key sk-proj-abc123def456ghi789jkl', 'key [redacted]'],
  ['Authorization: Bearer abcdef123456789', 'Authorization: Bearer [redacted]'],
  ['postgres://app:s3cret@db/shop', 'postgres://app:[redacted]@db/shop'],
  ['/pay?api_key=abcd1234&n=2', '/pay?api_key=[redacted]&n=2'],
  ["{'password': 'two words'}", "{'password': '[redacted]'}"],
  ['mail zoë.b+x@mail.example.org.', 'mail [redacted].'],
  ['card 4242424242424242, or 4242-4242-4242-4242.', 'card [redacted], or [redacted].'],
  ['call +44 20 7946 0958 or (555) 010-4477', 'call [redacted] or [redacted]'],
  ['SSN 078-05-1120', 'SSN [redacted]'],
])('hides %s', (given, expected) => expect(text(given)).toBe(expected));

test.each([
  'order 4242424242424241 of 2026-05-04 for $1,200.50 at 1777555053780',
  'id 60494115-84c3-4c3c-a5a4-6cdd1e033e8d used 120 tokens',
  'a task-management-and-planning-tool, react@18.2.0',
])('leaves alone %s', (given) => expect(text(given)).toBe(given));

test('keeps JSON inside an attribute valid, and counts of tokens whole', () => {
  const attributes = { args: '{"card":4242424242424242,"apiKey":"x"}', 'gen_ai.usage.input_tokens': 12 };
  expect(span({ name: '', error: null, events: [], attributes }).attributes).toEqual({
    args: '{"card":"[redacted]","apiKey":"[redacted]"}',
    'gen_ai.usage.input_tokens': 12,
  });
});
