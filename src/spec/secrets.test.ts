import { expect, onTestFinished, test, vi } from 'vitest';
import { loadSpec } from './load.ts';
import { redactorOf } from './secrets.ts';

const reference = '${env.SHOP_TOKEN}';
const task = { input: 'Hi', expect: [{ answer: true }] };

test.each([
  ["a task's input", { tasks: [{ ...task, input: `Log in with ${reference}.` }] }],
  ["a task's check", { tasks: [{ ...task, never: [{ answer: true, contains: reference }] }] }],
  ['gaveUp', { tasks: [task], gaveUp: { answer: true, contains: reference } }],
])('hides a secret of the environment that only %s reads', async (_, keys) => {
  vi.stubEnv('SHOP_TOKEN', 'made-up-for-this-test');
  onTestFinished(() => vi.unstubAllEnvs());
  const { spec } = await loadSpec({ agent: { command: ['cat'] }, ...keys });
  expect(redactorOf(spec)('Sent made-up-for-this-test.')).toBe('Sent [redacted].');
});

test('hides what addresses and command lines carry, and a short password, but no placeholder or count', async () => {
  const env = { PW: 'in-a-url@1', DB_PASSWORD: 'hunter2 \n', MAX_TOKENS: '100000', LLM_API_KEY: 'EMPTY' };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value.replace('@', '%40'));
  onTestFinished(() => vi.unstubAllEnvs());
  const written = {
    agent: {
      command: ['cat', '--passphrase', 'on-the-line', '${env.MAX_TOKENS}', '${env.LLM_API_KEY}'],
      env: { DB: 'postgres://app:${env.PW}@db/shop', P: '${env.DB_PASSWORD}', ADMIN_PASSWORD: 'admin' },
    },
    services: { llm: { type: 'model', upstream: 'http://127.0.0.1:1/v1', apiKey: 'ollama' } },
    tasks: [task],
  };
  const redact = redactorOf((await loadSpec(written)).spec);
  expect(redact('in-a-url@1 hunter2 on-the-line')).toBe('[redacted] [redacted] [redacted]');
  expect(redact('100000 EMPTY ollama admin')).toBe('100000 EMPTY ollama admin');
  vi.stubEnv('DB_PASSWORD', 'tiger');
  await expect(loadSpec(written)).rejects.toThrow('the secret in DB_PASSWORD is a short word');
});
