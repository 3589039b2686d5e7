import { expect, test } from 'vitest';
import { redactor } from './redact.ts';

const secret = 'sk-a/b+c "d" 123456';
const redact = redactor([secret, 'none']);

test.each([
  ['as it is', secret],
  ['in a URL', encodeURIComponent(secret)],
  ['in JSON', JSON.stringify(secret).slice(1, -1)],
  ['in base64', btoa(secret).replace(/=+$/, '')],
  ['cut short', `${secret.slice(0, 12)}…`],
])('hides a secret %s', (_, spelling) => {
  expect(redact({ deep: [`<${spelling}>`, 1] })).toEqual({ deep: ['<[redacted]>', 1] });
});

test('leaves alone a placeholder too short to be a secret', () => {
  expect(redact('none at all')).toBe('none at all');
});
