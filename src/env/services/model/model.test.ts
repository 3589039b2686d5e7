import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Body } from '../../../core/call.ts';
import { wholeBody } from '../../../gateway/protocols/content.ts';
import { answer, post, written } from '../../../gateway/protocols/models/requests.fixture.ts';
import { recordRequest } from '../../../gateway/recording.ts';
import { withKey, withoutEchoes } from './keys.ts';
import { model } from './model.ts';
import { standInKey } from './providers.ts';
import { providerOf, upstreamModel, upstreamPath } from './upstream.ts';

const key = 'sk-real/0123456789';

it.each([
  [{ upstream: 'https://api.anthropic.com/v1' }, ['ANTHROPIC']],
  [{ upstream: 'https://generativelanguage.googleapis.com' }, ['GEMINI']],
  [{ upstream: 'https://generativelanguage.googleapis.com/v1beta/openai/' }, ['OPENAI']],
  [{ upstream: '${env.URL}' }, ['OPENAI']],
  [{ upstream: 'http://127.0.0.1:9', provider: 'anthropic' }, ['ANTHROPIC']],
  [{ script: 'm.mjs' }, ['OPENAI', 'ANTHROPIC', 'GEMINI']],
  [{ script: 'm.mjs', provider: 'gemini' }, ['GEMINI']],
])('%j gives the agent a stand-in for %j', (options, names) => {
  const keys = Object.entries(model.traits(options, 'llm').agentEnv).filter(([name]) =>
    name.endsWith('_KEY'),
  );
  expect(keys).toEqual(names.map((name) => [`${name}_API_KEY`, standInKey]));
});

it.each([
  ...['', '/v1', '/v1/'].flatMap((base) =>
    ['/messages', '/v1/messages'].map((path) => [base, path, '/v1/messages']),
  ),
  ['/anthropic', '/messages?beta=true', '/anthropic/v1/messages?beta=true'],
  ['/anthropic', '/v1/messages/count_tokens', '/anthropic/v1/messages/count_tokens'],
  ['/openai/v1', '/openai/v1/responses', '/openai/v1/responses'],
  ['', '/v1/responses', '/v1/responses'],
  ['/v1beta/openai', '/v1/chat/completions', '/v1beta/openai/chat/completions'],
  ['/deployments/d?api-version=1', '/v1/chat/completions', '/deployments/d/chat/completions?api-version=1'],
  ['', '/models/m:generateContent', '/v1beta/models/m:generateContent'],
  ['/v1beta', '/v1beta/models/m:generateContent', '/v1beta/models/m:generateContent'],
  ['', '/api/chat', '/api/chat'],
])('with an upstream at "%s", %s goes to %s', (base, path, expected) => {
  const request = post(path, {});
  expect(upstreamPath(new URL(`http://127.0.0.1:9${base}`), request, providerOf(request, 'openai'))).toBe(
    expected,
  );
});

describe('keys', () => {
  const request = post(`/m?key=${standInKey}&alt=sse`, {}, [
    ['Api-Key', standInKey],
    ['Authorization', 'Bearer mine'],
  ]);

  it("go where the agent put one, and in the provider's header", () => {
    expect(withKey(request, key, 'x-api-key')).toMatchObject({
      path: `/m?key=${encodeURIComponent(key)}&alt=sse`,
      headers: [
        ['Api-Key', key],
        ['Authorization', `Bearer ${key}`],
        ['x-api-key', key],
      ],
    });
  });

  it('are not made up: with none, the stand-in is dropped', () => {
    expect(withKey(request, undefined, 'x-api-key')).toMatchObject({
      path: '/m?alt=sse',
      headers: [['Authorization', 'Bearer mine']],
    });
  });

  it('are masked in a reply wherever its pieces break, compressed or not', async () => {
    const said = Buffer.from(`é sk-re ${key}${key} sk-real`);
    const property = fc.asyncProperty(fc.integer({ min: 1, max: 30 }), fc.boolean(), async (size, zipped) => {
      const bytes = zipped ? gzipSync(said) : said;
      const body = new Body();
      for (let at = 0; at < bytes.length; at += size) body.push(bytes.subarray(at, at + size));
      body.close('complete');
      const headers = [['x-echo', key], ...(zipped ? [['content-encoding', 'gzip']] : [])];
      const reply = withoutEchoes({ status: 200, headers, body }, [key]);
      const stars = '*'.repeat(key.length);
      expect(String(await wholeBody(reply))).toBe(`é sk-re ${stars}${stars} sk-real`);
      expect(reply.headers).toEqual([['x-echo', stars]]);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });
});

it('puts a follow-up to the upstream with the key, and with open tool calls in words', async () => {
  const got = {};
  const server = createServer(async (request, response) => {
    Object.assign(got, { headers: request.headers, body: JSON.parse(await text(request)) });
    response.end(written({ ...answer, text: '80' }, request.url, got.body).body.bytes());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const start = await upstreamModel(`http://127.0.0.1:${server.address().port}`, { apiKey: key });
  const service = await start({ scope: { values: {}, references: {} } });
  onTestFinished(service.stop);
  const headers = [
    ['x-api-key', standInKey],
    ['anthropic-version', '2023-06-01'],
    ['content-length', '1'],
  ];
  const request = recordRequest(post('/v1/messages', { model: 'm', stream: true, messages: [] }, headers));

  expect(
    await service.followUp({ request, completion: answer }, 'Sure?', new AbortController().signal),
  ).toMatchObject({ text: '80' });
  expect(got).toMatchObject({
    headers: { 'x-api-key': key, 'anthropic-version': '2023-06-01' },
    body: {
      model: 'm',
      stream: false,
      messages: [{ content: expect.stringContaining('I called refund') }, { content: 'Sure?' }],
    },
  });
});
