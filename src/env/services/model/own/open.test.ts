import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { seededRandom } from '../../../../core/random.ts';
import { jsonInText, openModels } from './open.ts';

const chat = (content) => ({
  choices: [{ message: { role: 'assistant', content }, finish_reason: 'stop' }],
  usage: { prompt_tokens: 1000, completion_tokens: 100 },
});

/** A judge whose upstream gives these replies in turn, and the last from then on. */
async function served(replies, options = {}) {
  const seen = [];
  const server = createServer(async (request, response) => {
    seen.push({ path: request.url, headers: request.headers, body: await json(request) });
    const [status, body] = replies[Math.min(seen.length, replies.length) - 1];
    response.writeHead(status, { 'content-type': 'application/json', 'retry-after': '0' });
    response.end(JSON.stringify(body));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const upstream = `http://127.0.0.1:${(server.address() as { port: number }).port}`;
  const settings = {
    upstream,
    model: 'small',
    apiKey: 'key-of-the-judge',
    prices: { '*': { input: 1, output: 10 } },
  };
  const { judge } = await openModels({ judge: { ...settings, ...options } }, '.', () => ({ file: 'spec' }));
  const ask = (more = {}) =>
    judge?.ask({
      messages: [
        { role: 'system', content: 'Be fair.' },
        { role: 'user', content: 'Well?' },
      ],
      random: seededRandom(1),
      signal: new AbortController().signal,
      ...more,
    });
  return { ask, seen };
}

test('a busy server is asked again, and the reply is priced', async () => {
  const { ask, seen } = await served([
    [429, {}],
    [503, {}],
    [200, chat('Fine.')],
  ]);
  expect(await ask()).toMatchObject({ text: 'Fine.', usage: { inputTokens: 1000, usd: 0.002 } });
  expect(seen.map(({ headers }) => headers.authorization)).toEqual(Array(3).fill('Bearer key-of-the-judge'));
});

test('a server that stays down is an error, and a rejected key a fatal one', async () => {
  const down = await served([[500, {}]]);
  await expect(down.ask()).rejects.toMatchObject({ fatal: false, message: expect.stringContaining('500') });
  expect(down.seen).toHaveLength(4);
  const rejecting = await served([[401, {}]]);
  await expect(rejecting.ask()).rejects.toMatchObject({ fatal: true });
  expect(rejecting.seen).toHaveLength(1);
});

test('a server that refuses a schema is asked in words', async () => {
  const { ask, seen } = await served([
    [400, {}],
    [200, chat('Sure:\n```json\n{"ok": true}\n```')],
  ]);
  expect((await ask({ schema: { type: 'object' } }))?.data).toEqual({ ok: true });
  expect(seen.map(({ body }) => body.response_format?.type)).toEqual(['json_schema', undefined]);
  expect(seen[1].body.messages[0].content).toContain('{"type":"object"}');
});

test.each([
  [
    'anthropic',
    '/v1/messages',
    { type: 'message', role: 'assistant', content: [{ type: 'text', text: '{"a":1}' }] },
  ],
  [
    'gemini',
    '/v1beta/models/small:generateContent',
    { candidates: [{ content: { parts: [{ text: '{"a":1}' }] } }] },
  ],
])('%s is asked in its own API, with the settings added', async (provider, path, reply) => {
  const { ask, seen } = await served([[200, reply]], { provider, settings: { extra: 1 } });
  expect((await ask({ schema: { type: 'object' } }))?.data).toEqual({ a: 1 });
  expect(seen).toMatchObject([{ path, body: { extra: 1 } }]);
});

test.each([
  ['<think>Say {"a": 0}?</think> {"a": "}"}', { a: '}' }],
  ['Use {braces} so: {"a": {"b": 1}} Done.', { a: { b: 1 } }],
  ['{"a": {"b": 1}, "c": "cut', undefined],
  ['<think>Perhaps {"a": 0}', undefined],
  ['No.', undefined],
])('the JSON in %j', (text, data) => expect(jsonInText(text)).toEqual(data));
