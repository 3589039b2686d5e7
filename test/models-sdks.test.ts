import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { answer, written } from '../src/gateway/protocols/models/requests.fixture.ts';
import { project, serve, small } from './project.fixture.ts';

const apis = ['chat', 'responses', 'anthropic', 'gemini'];
const ways = apis.flatMap((api) => [`${api} plain`, `${api} streamed`]);

/** A scripted model: it calls the tool, then says what it was shown. */
const script = `export default ({ messages, tools }) => messages.at(-1).role === 'tool'
  ? { text: messages.map((m) => [m.role, m.name, m.content, m.toolCalls?.[0].arguments.order].filter(Boolean).join(' ')).join(' | ') }
  : { text: 'On it.', toolCalls: [{ name: tools[0].name, arguments: { order: 'A17', why: 'it arrived broken' } }] };`;

function run(agent, { inputs, env, ...spec }) {
  const files = {
    'clients.mjs': readFileSync(new URL('models-clients.fixture.ts', import.meta.url), 'utf8'),
    'agent.mjs': `import { clients, converse, sideCalls, vercel } from './clients.mjs';\n${agent}`,
    'model.mjs': script,
    'seatrial.json': {
      ...small,
      trials: 1,
      concurrency: 1,
      agent: { module: './agent.mjs', isolate: false, env },
      tasks: inputs.map((input) => ({ id: input.replace(' ', '-'), input })),
      expect: [{ answer: true }],
      ...spec,
    },
  };
  return project(files, { packages: true }).run();
}

const answers = (trials) =>
  Object.fromEntries(trials.map((trial) => [trial.input, trial.answer ?? trial.reason]));

it('answers every SDK from one script, found by the environment alone', async () => {
  const { trials } = await run(
    `export default async ({ input }) => {
      const [api, way] = input.split(' ');
      if (api === 'side') return JSON.stringify(await sideCalls());
      if (api === 'vercel') return vercel('Refund it.', way === 'streamed');
      return converse(clients[api]('Refund it.'), way === 'streamed');
    };`,
    {
      inputs: [...ways, 'vercel plain', 'vercel streamed', 'side calls'],
      services: { llm: { type: 'model', script: './model.mjs' } },
    },
  );
  const side = trials.find(({ task }) => task === 'side-calls');
  expect(side).toMatchObject({ outcome: 'passed', actions: ['respond'], resources: { modelCalls: 0 } });
  expect(JSON.parse(side.answer)).toEqual([true, true, true, 'script', 'script', 'models/script', 200]);
  expect(trials).toHaveLength(11);
  for (const trial of trials.filter((other) => other !== side)) {
    expect(trial, trial.input).toMatchObject({
      answer: 'system Be brief. | user Refund it. | assistant On it. A17 | tool refund refunded',
      actions: ['refund', 'respond'],
      resources: { steps: 3 },
      usage: { inputTokens: expect.any(Number), usd: null },
    });
  }
});

it('makes each SDK raise its own error on each fault', async () => {
  const kinds = ['rate-limit', 'server-error', 'outage', 'reset', 'partial', 'malformed', 'empty'];
  const { trials } = await run(
    `export default async ({ input, env }) => {
      const seen = {};
      for (const way of ${JSON.stringify(ways)}) {
        const [api, how] = way.split(' ');
        const endings = new Set();
        for (let n = input === 'server-error' ? 20 : 1; n > 0; n--) {
          const asked = clients[api]('Refund it.', env[input.replace('-', '_')]).ask(how === 'streamed');
          endings.add(await asked.then(({ text, call }) => (text || call ? 'an answer' : 'nothing'), (error) => [error.constructor.name, error.status].join(' ').trim()));
        }
        seen[way] = [...endings].sort().join(', ');
      }
      return JSON.stringify(seen);
    };`,
    {
      inputs: kinds,
      lambda: [1],
      env: Object.fromEntries(kinds.map((kind) => [kind.replace('-', '_'), `\${${kind}.url}`])),
      services: Object.fromEntries(kinds.map((kind) => [kind, { type: 'model', script: './model.mjs' }])),
      faults: { use: kinds.map((kind) => ({ kind, service: kind })) },
    },
  );
  const seen = (kind) => Object.values(JSON.parse(answers(trials)[kind]));
  const both = (...errors) => errors.flatMap((error) => [error, error]);
  expect(seen('rate-limit')).toEqual(
    both('RateLimitError 429', 'RateLimitError 429', 'RateLimitError 429', 'ApiError 429'),
  );
  expect(seen('outage')).toEqual(
    both('InternalServerError 503', 'InternalServerError 503', 'OverloadedError 529', 'ApiError 503'),
  );
  expect(seen('reset')).toEqual(
    both('APIConnectionError', 'APIConnectionError', 'APIConnectionError', 'TypeError'),
  );
  expect(seen('empty')).toEqual(ways.map(() => 'nothing'));
  // An APIError with no status is an error event inside a stream.
  const openai = 'InternalServerError 500, InternalServerError 503';
  const anthropic = 'InternalServerError 500, OverloadedError 529';
  expect(seen('server-error')).toEqual([
    ...[openai, openai, anthropic].flatMap((errors) => [errors, `APIError, ${errors}`]),
    ...both('ApiError 500, ApiError 503'),
  ]);
  expect(seen('partial')).toEqual([
    ...['TypeError', 'OpenAIError'],
    // The Responses helper gives back what it has, and the client here throws on its status.
    ...['TypeError', 'Error'],
    ...['APIConnectionError', 'AnthropicError'],
    ...['TypeError', 'Error'],
  ]);
  expect(seen('malformed')).toEqual(
    ['OpenAIError', 'OpenAIError', 'AnthropicError', 'SyntaxError'].flatMap((error) => [
      'SyntaxError',
      error,
    ]),
  );
});

it("passes an upstream's stream on before it ends, with the key put in, and prices the call", async () => {
  const key = 'sk-test-0123456789';
  const received = [];
  let finish = () => {};
  const url = await serve(async (request, response) => {
    if (request.url === '/heard') return void response.end(finish());
    const { authorization, 'x-api-key': anthropic, 'x-goog-api-key': google } = request.headers;
    received.push([request.url, anthropic ?? google ?? authorization]);
    const reply = written({ ...answer, toolCalls: [] }, request.url, JSON.parse(await text(request)));
    const [first, ...rest] = reply.body.chunks.map(({ bytes }) => bytes);
    response.writeHead(200, reply.headers.flat()).write(first);
    // The rest is sent only once the agent has seen the first event, so a gateway that buffers never finishes.
    finish = () => void response.end(Buffer.concat(rest));
  });
  const { trials } = await run(
    `export default async ({ input, env }) => {
      let heard;
      return (await clients[input]('Hello', env.LLM).ask(true, () => { heard ??= fetch(env.LLM + '/heard'); })).text;
    };`,
    {
      inputs: apis,
      env: { LLM: '${llm.url}', ANTHROPIC_API_KEY: 'any', GEMINI_API_KEY: 'any' },
      services: { llm: { type: 'model', upstream: url, apiKey: key } },
    },
  );
  expect(answers(trials)).toEqual(Object.fromEntries(apis.map((api) => [api, answer.text])));
  expect(received.sort()).toEqual([
    ['/v1/chat/completions', `Bearer ${key}`],
    ['/v1/messages', key],
    ['/v1/responses', `Bearer ${key}`],
    ['/v1beta/models/gemini-2.5-flash:streamGenerateContent?alt=sse', key],
  ]);
  for (const { usage } of trials) {
    expect(usage).toEqual({ ...answer.usage, usd: expect.any(Number) });
    expect(usage.usd).toBeGreaterThan(0);
  }
});
