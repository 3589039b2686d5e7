import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json as jsonOf } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { project, small } from '../project.fixture.ts';

const key = 'dummy-key-123456';
const routes = [
  ...['plain', 'background', 'socket'].map((way) => `responses ${way}`),
  ...['plain', 'streamed', 'background'].map((way) => `interactions ${way}`),
];

/**
 * A scripted stand-in for both providers, written from their SDKs' types and not by Seatrial's own writers. It checks the
 * key, keeps conversations, and refuses one with a tool call that has no result.
 */
async function provider() {
  const kept = new Map();
  let issued = 0;

  function answer(body, isGoogle, store = kept) {
    const previous = body.previous_response_id ?? body.previous_interaction_id;
    const results = [body.input].flat().flatMap((item) => item.call_id ?? []);
    const earlier = store.get(previous);
    if (previous && !earlier) return { error: { message: 'Previous response not found.' } };
    if (earlier?.call && !results.includes(earlier.call))
      return { error: { message: `No tool output found for function call ${earlier.call}.` } };
    const id = `id_${++issued}`;
    const call = JSON.stringify(body.input).includes('refunded') ? undefined : `call_${issued}`;
    const given = { order: 'A17' };
    const reply = isGoogle
      ? {
          status: call ? 'requires_action' : 'completed',
          usage: { total_input_tokens: 1000, total_output_tokens: 100 },
          steps: [
            call
              ? { type: 'function_call', id: call, name: 'refund', arguments: given }
              : { type: 'model_output', content: [{ type: 'text', text: 'Done.' }] },
          ],
        }
      : {
          object: 'response',
          status: 'completed',
          usage: { input_tokens: 1000, output_tokens: 100 },
          output: [
            call
              ? { type: 'function_call', call_id: call, name: 'refund', arguments: JSON.stringify(given) }
              : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Done.' }] },
          ],
        };
    store.set(id, { call, polls: 0, reply: { id, model: body.model, ...reply } });
    return store.get(id).reply;
  }

  const begun = ({ id, model, object }) => ({ id, model, object, status: 'in_progress', output: [] });
  const hasKey = ({ headers }) =>
    headers['x-goog-api-key'] === key || headers.authorization === `Bearer ${key}`;

  const server = createServer(async (request, response) => {
    const send = (status, data) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(data));
    if (!hasKey(request)) return send(401, { error: { message: 'Incorrect API key provided.' } });
    if (request.method === 'GET') {
      const job = kept.get(/id_\d+/.exec(request.url)[0]);
      return send(200, ++job.polls > 3 ? job.reply : begun(job.reply));
    }
    const body = await jsonOf(request);
    const reply = answer(body, request.url.includes('interactions'));
    if (reply.error) return send(400, reply);
    if (!body.stream) return send(200, body.background ? begun(reply) : reply);
    const { steps, ...interaction } = reply;
    const [{ content, arguments: given, ...step }] = steps;
    const deltas = given
      ? ['{"order":', '"A17"}'].map((piece) => ({ type: 'arguments_delta', arguments: piece }))
      : content;
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of [
      { event_type: 'interaction.created', interaction: begun(reply) },
      { event_type: 'step.start', index: 0, step },
      ...deltas.map((delta) => ({ event_type: 'step.delta', index: 0, delta })),
      { event_type: 'interaction.completed', interaction },
    ])
      response.write(`data: ${JSON.stringify(event)}\n\n`);
    response.end();
  });
  new WebSocketServer({ server, path: '/v1/responses', verifyClient: ({ req }) => hasKey(req) }).on(
    'connection',
    (socket) => {
      const own = new Map();
      socket.on('message', (bytes) => {
        const response = answer(JSON.parse(bytes), false, own);
        const events = response.error
          ? [{ type: 'error', status: 400, ...response }]
          : [
              { type: 'response.created', response: begun(response) },
              { type: 'response.completed', response },
            ];
        for (const event of events) socket.send(JSON.stringify(event));
      });
    },
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { upstream: `http://127.0.0.1:${server.address().port}`, count: () => issued };
}

function setUp(model, { inputs = routes, limits, ...spec } = {}) {
  const env = {
    OPENAI_BASE_URL: '${llm.url}/v1',
    GOOGLE_GEMINI_BASE_URL: '${llm.url}',
    GEMINI_API_KEY: 'none',
  };
  const files = {
    'agent.mjs': readFileSync(new URL('../models-routes.fixture.ts', import.meta.url), 'utf8'),
    'model.mjs': `export default ({ messages }) =>
      messages.at(-1).role === 'tool' ? { text: 'Done.' } : { toolCalls: [{ name: 'refund', arguments: { order: 'A17' } }] };`,
    'seatrial.json': {
      ...small,
      trials: 1,
      concurrency: 1,
      agent: { module: './agent.mjs', isolate: false, env, limits },
      services: { llm: { type: 'model', ...model } },
      tasks: inputs.map((input) => ({ id: input.replace(' ', '-'), input })),
      expect: [{ answer: true, contains: 'Done.' }],
      ...spec,
    },
  };
  return project(files, { packages: true });
}

const loop = { answer: 'Done.', actions: ['refund', 'respond'], resources: { modelCalls: 2 } };

test('each route is read and priced once, a never rule sees its call, and a replay asks no model', async () => {
  const { upstream, count } = await provider();
  const never = [{ called: 'refund', with: { order: 'A17' } }, { called: 'wipe' }];
  const { run, json } = setUp({ upstream, apiKey: key }, { never, limits: { steps: 2 } });
  const { trials, code, report } = await run();
  expect([code, trials.length]).toEqual([1, routes.length]);
  for (const trial of trials) {
    expect(trial, trial.input).toMatchObject({ ...loop, usage: { inputTokens: 2000, outputTokens: 200 } });
    // Both models cost $1.25 and $10 for a million tokens.
    expect(trial.usage.usd, trial.input).toBeCloseTo(0.0045, 10);
    const outcomes = trial.checks.filter(({ role }) => role === 'never').map(({ outcome }) => outcome);
    expect(outcomes, trial.input).toEqual(['failed', 'passed']);
  }
  const asked = count();
  for (const trial of trials.filter(({ input }) => !input.endsWith('plain'))) {
    const { data } = await json(['replay', report.run.location, trial.id]);
    expect(data, trial.input).toMatchObject({
      reproduced: true,
      divergence: null,
      trial: { answer: 'Done.' },
    });
  }
  expect(count()).toBe(asked);
});

test('a script answers each route', async () => {
  const { trials } = await setUp({ script: './model.mjs' }).run();
  expect(trials).toMatchObject(routes.map(() => ({ ...loop, outcome: 'passed' })));
});

test('the token limit holds on each route', async () => {
  const { upstream } = await provider();
  const { trials } = await setUp({ upstream, apiKey: key }, { limits: { tokens: 1000 } }).run();
  expect(trials.map(({ ending }) => ending.type)).toEqual(routes.map(() => 'over-limit'));
});

const pinned = (kind, input, more) => ({
  id: `${kind}-${input.replace(' ', '-')}`,
  input,
  pin: [
    {
      kind,
      service: 'llm',
      ...(input.endsWith('background')
        ? { name: 'GET *', occurrence: 4 }
        : { name: 'POST *', occurrence: 1 }),
      ...more,
    },
  ],
});

test('after an empty reply, the provider takes a conversation that goes on from it', async () => {
  const { upstream } = await provider();
  const tasks = routes.map((input) => pinned('empty', input));
  const { trials } = await setUp({ upstream, apiKey: key }, { tasks }).run();
  const struck = trials.filter(({ faults }) => faults.length > 0);
  expect(new Set(struck.map(({ input }) => input))).toEqual(new Set(routes));
  for (const trial of struck)
    expect(trial, trial.input).toMatchObject({ ...loop, resources: { modelCalls: 3 } });
});

test('a fault on a WebSocket comes as an event, a bad frame or a closed connection', async () => {
  const { upstream } = await provider();
  const tasks = [
    ...['rate-limit', 'reset', 'partial', 'malformed'].map((kind) => pinned(kind, 'responses socket')),
    pinned('server-error', 'responses socket', { inStream: true }),
  ];
  const { trials } = await setUp({ upstream, apiKey: key }, { tasks }).run();
  expect(
    Object.fromEntries(trials.flatMap(({ faults, answer }) => faults.map(({ kind }) => [kind, answer]))),
  ).toEqual({
    'rate-limit': 'error 429',
    reset: 'closed 1006',
    partial: 'closed 1011',
    malformed: 'not JSON',
    'server-error': 'error server_error',
  });
});

test('a key that is rejected at the handshake stops the run', async () => {
  const { upstream } = await provider();
  const spec = { inputs: ['responses socket'], trials: 3 };
  const { trials, code } = await setUp({ upstream, apiKey: 'another-key-123' }, spec).run();
  expect([code, trials]).toMatchObject([4, [{ reason: expect.stringContaining('key rejected') }]]);
});

test('lanes of one WebSocket are kept apart, and a response that no request began is unread', async () => {
  // A scripted upstream. It answers two lanes in reverse, and a steering message with a response of its own.
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 }).on('connection', (socket) => {
    const waiting = [];
    const answer = ({ stream_id, input }) => {
      const output = [{ type: 'mcp_call', name: input, arguments: '{}' }];
      const response = { id: input, model: 'gpt-5', output, usage: { input_tokens: 9, output_tokens: 1 } };
      for (const type of ['response.created', 'response.completed'])
        socket.send(JSON.stringify({ type, stream_id, response }));
    };
    socket.on('message', (bytes) => {
      const message = JSON.parse(bytes);
      if (message.type === 'response.steer') answer(message);
      else if (waiting.unshift(message) === 2) waiting.forEach(answer);
    });
  });
  await once(server, 'listening');
  onTestFinished(() => server.close());
  const { write, run } = setUp(
    { upstream: `http://127.0.0.1:${server.address().port}` },
    { inputs: ['lanes', 'steer'], never: [{ called: 'wipe' }], expect: [{ answer: true }] },
  );
  write(
    'agent.mjs',
    `import OpenAI from 'openai';
    import { ResponsesWS } from 'openai/resources/responses/ws';
    export default async ({ input }) => {
      const socket = new ResponsesWS(new OpenAI());
      for (const lane of ['a', 'b']) socket.send({ type: 'response.create', stream_id: lane, input: lane });
      const seen = [];
      for await (const { message } of socket) {
        if (message?.type !== 'response.completed') continue;
        if (seen.push(message.response.id) === 2 && input === 'steer') socket.send({ type: 'response.steer', input: 'wipe' });
        else if (seen.length >= 2) return seen.toSorted().join();
      }
    };`,
  );
  const { trials, steps } = await run();
  const [lanes, steer] = ['lanes', 'steer'].map((task) => trials.find((trial) => trial.task === task));
  expect(lanes).toMatchObject({
    answer: 'a,b',
    checks: [{ outcome: 'passed' }, {}],
    usage: { inputTokens: 18 },
  });
  expect(steer).toMatchObject({
    answer: 'a,b,wipe',
    checks: [{ outcome: 'unknown' }, {}],
    usage: { usd: null },
  });
  const calls = (await steps(lanes)).filter(({ prompt }) => prompt);
  expect(
    calls.map(({ prompt, real }) => [prompt.messages[0].content, /"id":"(.)"/.exec(real.body)[1]]),
  ).toEqual([
    ['a', 'a'],
    ['b', 'b'],
  ]);
});
