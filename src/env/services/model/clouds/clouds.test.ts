import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { seededRandom } from '../../../../core/random.ts';
import { answer, post, usage, written } from '../../../../gateway/protocols/models/requests.fixture.ts';
import { model as modelKind, modelSourceSchema } from '../model.ts';
import { openModels } from '../own/open.ts';
import { bundledTable } from '../prices.ts';
import { providerFor } from '../providers.ts';
import { providerOf, upstreamPath } from '../upstream.ts';
import { inProject, regionIn } from './places.ts';
import { Tokens } from './tokens.ts';

it.each([
  ['https://r.openai.azure.com', 'azure', undefined],
  ['https://${env.RESOURCE}.cognitiveservices.azure.com/', 'azure', undefined],
  ['https://r.openai.azure.com/openai/v1', 'openai', undefined],
  ['https://bedrock-runtime.eu-west-3.amazonaws.com', 'bedrock', 'eu-west-3'],
  ['https://vpce-1.bedrock-runtime.us-east-1.vpce.amazonaws.com', 'bedrock', 'us-east-1'],
  ['https://bedrock-mantle.us-east-2.api.aws/v1', 'openai', 'us-east-2'],
  ['https://us-east5-aiplatform.googleapis.com/v1', 'vertex', 'us-east5'],
  ['https://aiplatform.eu.rep.googleapis.com', 'vertex', 'eu'],
  ['https://aiplatform.googleapis.com', 'vertex', 'global'],
  ['https://aiplatform.googleapis.com/v1/projects/p/locations/global/endpoints/openapi', 'openai', 'global'],
])('%s is for the SDKs of %s, in the region %s', (upstream, provider, region) => {
  expect([providerFor({ upstream }), regionIn(upstream)]).toEqual([provider, region]);
});

it("gives Python's SDKs variables with which they call the gateway", () => {
  const envFor = (provider) =>
    modelKind.traits({ upstream: 'http://127.0.0.1:9', provider, apiKey: 'k' }, 'llm').agentEnv;
  expect(envFor('bedrock')).not.toHaveProperty('AWS_BEARER_TOKEN_BEDROCK');
  const base = '${llm.url}/aiplatform.googleapis.com';
  expect(envFor('vertex')).toMatchObject({ GOOGLE_VERTEX_BASE_URL: base, GOOGLE_GEMINI_BASE_URL: base });
});

const deployed = '/deployments/d/chat/completions?api-version=2024-10-21';

it.each([
  ['openai', '', `/openai${deployed}`, `/openai${deployed}`],
  ['openai', '', `/v1${deployed}`, `/openai${deployed}`],
  ['openai', '/openai', `/v1${deployed}`, `/openai${deployed}`],
  ['openai', '/openai/v1', `/openai${deployed}`, `/openai${deployed}`],
  ['openai', '', '/openai/responses?api-version=2025-04-01', '/openai/responses?api-version=2025-04-01'],
  ['openai', '', '/openai/v1/responses', '/openai/v1/responses'],
  ['openai', '/v1', '/v1/chat/completions?api-version=1', '/v1/chat/completions?api-version=1'],
  ['openai', '', '/model/m/converse', '/model/m/converse'],
  ['azure', '', '/v1/chat/completions', '/openai/v1/chat/completions'],
  ['azure', '', '/v1/responses?api-version=2025-04-01', '/openai/responses?api-version=2025-04-01'],
  ['azure', '/team', `/openai${deployed}`, `/team/openai${deployed}`],
  ['bedrock', '', '/model/m/count-tokens', '/model/m/count-tokens'],
  ['bedrock', '', '/anthropic/v1/messages', '/anthropic/v1/messages'],
  [
    'vertex',
    '',
    '/aiplatform.googleapis.com/v1beta1/publishers/google/models/m:generateContent',
    '/v1beta1/publishers/google/models/m:generateContent',
  ],
])('for %s at "%s", %s goes to %s', (provider, base, path, expected) => {
  const request = post(path, {});
  const speaks = provider === 'openai' ? providerOf(request, provider) : provider;
  expect(upstreamPath(new URL(`http://127.0.0.1:9${base}`), request, speaks)).toBe(expected);
});

it("puts the real project in a path, and leaves the agent's own", () => {
  const at = (place) => `/v1${place}/publishers/google/models/m:generateContent`;
  const standIn = at('/projects/seatrial-stand-in/locations/seatrial-stand-in');
  const own = at('/projects/own/locations/us');
  expect([standIn, at(''), own].map((path) => inProject(path, 'shop', 'eu'))).toEqual([
    at('/projects/shop/locations/eu'),
    at('/projects/shop/locations/eu'),
    own,
  ]);
  expect([standIn, at('')].map((path) => inProject(path, undefined))).toEqual([undefined, at('')]);
});

it.each([
  [{ apiKey: 'a', accessToken: 'b' }, 'cannot be used with "apiKey"'],
  [{ accessKeyId: 'a', region: 'r' }, 'needs "secretAccessKey"'],
  [{ accessKeyId: 'a', secretAccessKey: 'b' }, 'needs "region"'],
  [{ sessionToken: 'a' }, 'applies only with "accessKeyId"'],
  [{ credentials: './key.json' }, 'not a path'],
])('refuses %j', (keys, message) => {
  const { error } = modelSourceSchema.safeParse({ upstream: 'http://127.0.0.1:9', ...keys });
  expect(error.issues).toMatchObject([{ message: expect.stringContaining(message) }]);
});

it("adds Vertex's premium for a region only to the models that have one", async () => {
  const tableFor = await bundledTable();
  const ratio = (model) => {
    const [regional, global] = ['us-east5', 'global'].map((region) =>
      tableFor('http://127.0.0.1:9', 'google', region)(model, { usage }),
    );
    return Number((regional / global).toFixed(6));
  };
  expect(
    [
      'claude-sonnet-4-5@20250929',
      'claude-sonnet-4@20250514',
      'claude-opus-4-1-20250805',
      'gemini-2.5-flash',
    ].map(ratio),
  ).toEqual([1.1, 1, 1, 1]);
});

async function serve(handler) {
  const server = createServer(async (request, response) => {
    const [status, body] = handler(request, await text(request));
    response.writeHead(status).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

it('shares a token, renews one that is about to expire, and tries again after a failure', async () => {
  const grants = [[503], [200, 60], [200, 3600]];
  const url = await serve((_, form) => {
    expect(new URLSearchParams(form).get('refresh_token')).toBe('refresh-0123');
    const [status, expires_in] = grants.shift();
    return [status, JSON.stringify(expires_in ? { access_token: `for-${expires_in}`, expires_in } : form)];
  });
  const tokens = new Tokens(
    JSON.stringify({ client_id: 'a', client_secret: 'b', refresh_token: 'refresh-0123', token_uri: url }),
  );
  await expect(tokens.get()).rejects.toThrow(/\(503\).*refresh_token=\*{12}/);
  expect(await Promise.all([tokens.get(), tokens.get()])).toEqual(['for-60', 'for-60']);
  expect([await tokens.get(), await tokens.get()]).toEqual(['for-3600', 'for-3600']);
});

it.each([
  [{ provider: 'azure', apiKey: 'key' }, 'prod', '/openai/v1/chat/completions', /^key$/],
  [
    { accessKeyId: 'id', secretAccessKey: 's', region: 'r' },
    'us.m:0',
    '/model/us.m%3A0/converse',
    /^AWS4.*=id\/\d+\/r\/bedrock\//,
  ],
  [
    { accessToken: 't', project: 'p' },
    'gemini',
    '/v1/projects/p/locations/global/publishers/google/models/gemini:generateContent',
    /^Bearer t$/,
  ],
  [
    { accessToken: 't', project: 'p', region: 'eu' },
    'claude@1',
    '/v1/projects/p/locations/eu/publishers/anthropic/models/claude@1:rawPredict',
    /^Bearer t$/,
  ],
])('asks a judge with %j', async (keys, model, path, login) => {
  const seen = [];
  const upstream = await serve(({ url, headers }, body) => {
    seen.push([url, headers.authorization ?? headers['api-key']]);
    return [200, written(answer, url, JSON.parse(body)).body.bytes()];
  });
  const { judge } = await openModels({ judge: { upstream, model, ...keys } }, '.', () => ({}));
  const question = {
    messages: [{ role: 'user', content: 'Hi' }],
    random: seededRandom('s'),
    signal: new AbortController().signal,
  };
  expect(await judge.ask(question)).toMatchObject({ text: answer.text });
  expect(seen).toEqual([[path, expect.stringMatching(login)]]);
});
