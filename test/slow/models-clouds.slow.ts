import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { cloudServer, dummy, serviceAccount, servicePrincipal } from '../clouds-server.fixture.ts';
import { project, small } from '../project.fixture.ts';

const clients = readFileSync(new URL('../clouds-clients.fixture.ts', import.meta.url), 'utf8');
const bothWays = (names) => names.flatMap((name) => [`${name} plain`, `${name} streamed`]);

async function serve(options) {
  const server = await cloudServer(options);
  onTestFinished(server.close);
  return server;
}

function projectWith(llm, inputs, more = {}, files = {}) {
  const spec = {
    ...small,
    trials: 1,
    concurrency: 1,
    agent: { module: './clients.mjs', isolate: false },
    services: { llm: { type: 'model', ...llm } },
    tasks: inputs.map((input) => ({ id: input.replace(' ', '-'), input })),
    expect: [{ answer: true, contains: 'Done.' }],
    ...more,
  };
  return project({ 'clients.mjs': clients, 'seatrial.json': spec, ...files }, { packages: true });
}

function allRecorded({ dir }) {
  return readdirSync(join(dir, '.seatrial'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8'))
    .join('\n');
}

const awsKeys = {
  accessKeyId: '${env.ID}',
  secretAccessKey: '${env.SECRET}',
  sessionToken: '${env.SESSION}',
  region: 'us-east-1',
};
const variables = (url) => ({
  ID: dummy.accessKeyId,
  SECRET: dummy.secretAccessKey,
  SESSION: dummy.sessionToken,
  KEY: dummy.apiKey,
  GOOGLE: serviceAccount(url),
  AZURE: servicePrincipal(url),
});

const onBedrock = '/model/global.anthropic.claude-sonnet-4-5-20250929-v1:0';
const bedrockPaths = ['converse', 'converse-stream', 'invoke', 'invoke-with-response-stream'].map(
  (end) => `${onBedrock}/${end}`,
);
const inShop = 'projects/shop/locations/us-east5/publishers';
const onAzure = '/openai/deployments/prod/chat/completions?api-version=2024-10-21';
/** Two calls of 1000 tokens in and 100 out, at a price per million of each. */
const cost = (input, output) => (2000 * input + 200 * output) / 1e6;

it.each([
  [
    'Bedrock with an access key',
    awsKeys,
    { converse: cost(3, 15), invoke: cost(3, 15) },
    bedrockPaths.map((path) => `signed ${path}`),
  ],
  [
    'Bedrock with an API key',
    { provider: 'bedrock', apiKey: '${env.KEY}' },
    { converse: cost(3, 15), invoke: cost(3, 15) },
    bedrockPaths.map((path) => `key ${path}`),
  ],
  [
    'Vertex with a service account',
    { provider: 'vertex', region: 'us-east5', credentials: '${env.GOOGLE}' },
    { predict: cost(3.3, 16.5), gemini: cost(0.3, 2.5) },
    [
      'jwt /token',
      `token /v1/${inShop}/anthropic/models/claude-sonnet-4-5@20250929:rawPredict`,
      `token /v1/${inShop}/anthropic/models/claude-sonnet-4-5@20250929:streamRawPredict`,
      `token /v1beta1/${inShop}/google/models/gemini-2.5-flash:generateContent`,
      `token /v1beta1/${inShop}/google/models/gemini-2.5-flash:streamGenerateContent?alt=sse`,
    ],
  ],
  [
    'Vertex with an API key',
    { provider: 'vertex', apiKey: '${env.KEY}' },
    { gemini: cost(0.3, 2.5) },
    ['generateContent', 'streamGenerateContent?alt=sse'].map(
      (end) => `key /v1beta1/publishers/google/models/gemini-2.5-flash:${end}`,
    ),
  ],
  [
    'Azure with an API key',
    { provider: 'azure', apiKey: '${env.KEY}' },
    { azure: cost(2.5, 10) },
    [`key ${onAzure}`],
  ],
  [
    'Azure with a service principal',
    { provider: 'azure', credentials: '${env.AZURE}' },
    { azure: cost(2.5, 10) },
    ['secret /shop/oauth2/v2.0/token', `token ${onAzure}`],
  ],
])(
  '%s: signs in, prices, catches a forbidden call, and replays with no key',
  async (_, llm, costs, requests) => {
    const { url, seen } = await serve();
    const inputs = bothWays(Object.keys(costs));
    const shop = projectWith({ upstream: url, ...llm }, inputs, {
      never: [{ called: 'delete_account', with: { id: 7 } }],
    });
    const { code, trials, report } = await shop.run([], variables(url));

    expect(trials.map(({ answer, reason }) => answer ?? reason)).toEqual(inputs.map(() => 'Done.'));
    expect(code).toBe(1);
    for (const { input, outcome, actions, usage } of trials) {
      expect({ outcome, actions }).toEqual({ outcome: 'failed', actions: ['delete_account', 'respond'] });
      expect(usage.usd).toBeCloseTo(costs[input.split(' ')[0]], 8);
    }
    expect([...new Set(seen)].sort()).toEqual(requests.toSorted());
    expect(seen.filter((line) => line.endsWith('/token')).length).toBeLessThan(2);
    const recorded = allRecorded(shop);
    for (const secret of [...Object.values(dummy), 'PRIVATE KEY']) expect(recorded).not.toContain(secret);

    const before = seen.length;
    const streamed = trials.find(({ input }) => input === inputs[1]);
    const { data } = await shop.json(['replay', report.run.location, streamed.id]);
    expect(data).toMatchObject({ reproduced: true });
    expect(seen).toHaveLength(before);
  },
);

it.each([
  [{ ...awsKeys, secretAccessKey: 'wrong-0123456789' }, 'converse', /key rejected.*403/s],
  [{ provider: 'azure', credentials: '${env.WRONG}' }, 'azure', /gave no token for "credentials" \(403\)/],
  [{ provider: 'vertex', credentials: '{"type":"external_account"}' }, 'gemini', /is not the JSON text of/],
  [{ provider: 'vertex', accessToken: '${env.KEY}' }, 'predict', /needs a Google Cloud project/],
])('stops the run on %j, and repeats no secret to the agent', async (llm, client, reason) => {
  const { url } = await serve();
  const shop = projectWith({ upstream: url, ...llm }, [`${client} plain`], { trials: 5 });
  const env = { ...variables(url), WRONG: servicePrincipal(url).replace('client-0', 'client-1') };
  const { trials, steps } = await shop.run([], env);
  expect(trials).toMatchObject([{ outcome: 'errored' }]);
  expect(trials[0].reason.replaceAll('\\', '')).toMatch(reason);
  // The record would hide a secret with a mark. Asterisks show that it was hidden before the agent got it.
  if (client === 'converse')
    expect((await steps())[0].delivered.body).toContain('*'.repeat(dummy.sessionToken.length));
});

it.each([
  ['converse', awsKeys],
  ['predict', { provider: 'vertex', region: 'us-east5', credentials: '${env.GOOGLE}' }],
  ['gemini', { provider: 'vertex', apiKey: '${env.KEY}' }],
  ['azure', { provider: 'azure', apiKey: '${env.KEY}' }],
])('stops an agent at its limit of tokens, on %s', async (client, llm) => {
  const { url } = await serve();
  const agent = { module: './clients.mjs', isolate: false, limits: { tokens: 1099 } };
  const shop = projectWith({ upstream: url, ...llm }, bothWays([client]), { agent });
  const stopped = { outcome: 'failed', reason: expect.stringMatching(/limit of 1,?099 tokens/) };
  expect((await shop.run([], variables(url))).trials).toMatchObject([stopped, stopped]);
});

const script = `export default ({ messages, model }) => messages.at(-1).role === 'tool'
  ? { text: ['Done.', model, messages.at(-1).name, messages.at(-1).content].join(' ') }
  : { toolCalls: [{ name: 'delete_account', arguments: { id: 7, why: 'it was asked for' } }] };`;

it.each([
  ['bedrock', { converse: onBedrock.slice(7), invoke: onBedrock.slice(7) }],
  ['vertex', { predict: 'claude-sonnet-4-5@20250929', gemini: 'gemini-2.5-flash' }],
  ['azure', { azure: 'prod' }],
])('answers the SDKs of %s from a script', async (provider, models) => {
  const inputs = bothWays(Object.keys(models));
  const { trials } = await projectWith(
    { script: './model.mjs', provider },
    inputs,
    {},
    { 'model.mjs': script },
  ).run();
  expect(trials).toHaveLength(inputs.length);
  for (const { input, answer, reason } of trials)
    expect(answer ?? reason).toBe(`Done. ${models[input.split(' ')[0]]} delete_account {"deleted":7}`);
});

/** How each call ends under the fault: the class of the SDK's error, with its status. */
async function endingsUnder(fault, provider, calls) {
  const agent = `import { clients } from './clients.mjs';
    export default async () => {
      const endings = [];
      for (const [name, stream] of ${JSON.stringify(calls)})
        endings.push(await (await clients[name]('Hi'))(stream).then(({ call, text }) => (call || text ? 'an answer' : 'nothing'),
          (error) => [error.constructor.name, error.status ?? error.$metadata?.httpStatusCode].join(' ').trim()));
      return endings.join();
    };`;
  const more = { agent: { module: './agent.mjs', isolate: false }, lambda: [1], faults: { use: [fault] } };
  const files = { 'model.mjs': script, 'agent.mjs': agent };
  const { trials } = await projectWith({ script: './model.mjs', provider }, ['go'], more, files).run();
  return (trials[0].answer ?? trials[0].reason).split(',');
}

it.each([
  [{ kind: 'rate-limit' }, ['ThrottlingException 429', 'ThrottlingException 429', 'RateLimitError 429']],
  [
    { kind: 'outage' },
    ['ServiceUnavailableException 503', 'ServiceUnavailableException 503', 'ServiceUnavailableError 503'],
  ],
  [
    { kind: 'server-error', status: 500, inStream: true },
    ['InternalServerException 500', 'InternalServerException', 'APIError'],
  ],
  [{ kind: 'reset' }, ['Error', 'Error', 'APIConnectionError']],
  [{ kind: 'partial' }, ['Error 200', 'Error', 'AnthropicError']],
  [{ kind: 'malformed' }, ['SyntaxError 200', 'SyntaxError', 'AnthropicError']],
  [{ kind: 'empty' }, ['nothing', 'nothing', 'nothing']],
])("makes Bedrock's SDKs raise their own errors on %j", async (fault, endings) => {
  const calls = [
    ['converse', false],
    ['converse', true],
    ['invoke', true],
  ];
  expect(await endingsUnder(fault, 'bedrock', calls)).toEqual(endings);
});

it.each([
  [{ kind: 'rate-limit' }, ['RateLimitError 429', 'ApiError 429', 'RateLimitError 429']],
  [{ kind: 'outage' }, ['OverloadedError 529', 'ApiError 503', 'InternalServerError 503']],
  [{ kind: 'server-error', status: 500, inStream: true }, ['APIError', 'ApiError 500', 'APIError']],
  [{ kind: 'reset' }, ['APIConnectionError', 'TypeError', 'APIConnectionError']],
  [{ kind: 'partial' }, ['AnthropicError', 'Error', 'OpenAIError']],
  [{ kind: 'malformed' }, ['AnthropicError', 'SyntaxError', 'OpenAIError']],
  [{ kind: 'empty' }, ['nothing', 'nothing', 'nothing']],
])('makes the SDKs of Vertex and Azure raise their own errors on %j', async (fault, endings) => {
  const streamed = (...names) => names.map((name) => [name, true]);
  expect([
    ...(await endingsUnder(fault, 'vertex', streamed('predict', 'gemini'))),
    ...(await endingsUnder(fault, 'azure', streamed('azure'))),
  ]).toEqual(endings);
});

it("lets AWS's client try again after a dropped call, as it does over HTTP/1", async () => {
  const agent = `import { BedrockRuntime } from '@aws-sdk/client-bedrock-runtime';
    export default () => new BedrockRuntime({}).converse({ modelId: 'm', messages: [] }).catch((error) => \`\${error.$metadata.attempts} attempts\`);`;
  const more = {
    agent: { module: './agent.mjs', isolate: false },
    lambda: [1],
    faults: { use: [{ kind: 'reset' }] },
  };
  const files = { 'model.mjs': script, 'agent.mjs': agent };
  const { trials } = await projectWith(
    { script: './model.mjs', provider: 'bedrock' },
    ['go'],
    more,
    files,
  ).run();
  expect(trials[0].answer).toBe('3 attempts');
});

const command = `import loop from './clients.mjs'; console.log(await loop({ input: process.argv[2] }));`;

it('reads HTTP/2 over TLS from a client that has the address built in', async () => {
  const agent = {
    command: ['node', 'main.mjs', '${input}'],
    env: { AWS_ENDPOINT_URL_BEDROCK_RUNTIME: 'https://bedrock.test' },
  };
  const { url, seen } = await serve();
  const llm = { upstream: url, ...awsKeys, host: 'bedrock.test' };
  const { trials } = await projectWith(llm, ['converse streamed'], { agent }, { 'main.mjs': command }).run(
    [],
    variables(url),
  );
  expect(trials).toMatchObject([{ outcome: 'passed', actions: ['delete_account', 'respond'] }]);
  expect(seen).toEqual([1, 2].map(() => `signed ${onBedrock}/converse-stream`));
});

it('writes a spec from a watched call to Bedrock, whose signature holds on the way', async () => {
  const { url, seen } = await serve({ http2: true });
  const shop = project({ 'clients.mjs': clients, 'main.mjs': command }, { packages: true });
  const { code, stderr } = await shop.cli(
    ['init', '--input', 'converse streamed', '--', 'node', 'main.mjs', 'converse streamed'],
    {
      AWS_ENDPOINT_URL_BEDROCK_RUNTIME: url,
      AWS_ACCESS_KEY_ID: dummy.accessKeyId,
      AWS_SECRET_ACCESS_KEY: dummy.secretAccessKey,
      AWS_SESSION_TOKEN: dummy.sessionToken,
      AWS_REGION: 'us-east-1',
      AWS_EC2_METADATA_DISABLED: 'true',
    },
  );
  expect(code, stderr).toBe(0);
  expect(seen).toEqual([1, 2].map(() => `signed ${onBedrock}/converse-stream`));
  expect(parse(shop.read('seatrial.yaml')).services.llm).toMatchObject({
    provider: 'bedrock',
    upstream: url,
    region: 'us-east-1',
    accessKeyId: '${env.AWS_ACCESS_KEY_ID}',
    secretAccessKey: '${env.AWS_SECRET_ACCESS_KEY}',
    sessionToken: '${env.AWS_SESSION_TOKEN}',
  });
});
