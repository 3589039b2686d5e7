import { expect, test } from 'vitest';
import { project, serve } from './project.fixture.ts';

const once = { trials: 1, epsilon: [0], lambda: [0] };
const tasks = (...ids) => ids.map((id) => ({ id, input: id, expect: [{ answer: true, contains: 'done' }] }));
const firstChecks = (trials) =>
  Object.fromEntries(trials.map(({ task, checks }) => [task, checks[0].outcome]));

test("a never rule sees a provider's own calls, and does not pass on model traffic that was not read", async () => {
  // A scripted upstream.
  const replies = {
    '/v1/responses': { output: [{ type: 'mcp_call', id: 'm', name: 'wipe', arguments: '{}' }] },
    '/v1/embeddings': { data: [{ embedding: [1] }] },
  };
  const upstream = await serve((request, response) =>
    response.end(JSON.stringify(replies[request.url] ?? { actions: ['wipe'] })),
  );
  const spec = {
    ...once,
    agent: { module: './agent.mjs', env: { LLM: '${llm.url}' } },
    services: { llm: { type: 'model', upstream } },
    tasks: tasks('hosted', 'embed', 'unknown', 'accepted', 'socket'),
    never: [{ called: 'wipe' }],
    accept: [{ code: 'unread-calls', subject: 'POST /v1/jobs/*' }],
  };
  const { run, json } = project({
    'rules.json': { never: [{ called: 'other' }] },
    'seatrial.json': spec,
    'agent.mjs': `
      const paths = { hosted: 'responses', embed: 'embeddings', unknown: 'act', accepted: 'jobs/job_12345', socket: 'realtime' };
      export default async ({ input, env }) => {
        const headers = { authorization: 'Bearer ' + env.OPENAI_API_KEY, ...(input === 'socket' && { 'sec-websocket-key': 'k' }) };
        await (await fetch(env.LLM + '/v1/' + paths[input], { method: 'POST', headers, body: '{}' })).text();
        return 'done';
      };`,
  });
  const { trials, report } = await run();
  expect(firstChecks(trials)).toEqual({
    hosted: 'failed',
    embed: 'passed',
    unknown: 'unknown',
    accepted: 'passed',
    socket: 'unknown',
  });
  const raised = report.gate.diagnostics.filter(({ code }) => code === 'unread-calls');
  expect(Object.fromEntries(raised.map(({ subject, accepted }) => [subject, accepted]))).toEqual({
    'POST /v1/act': false,
    'POST /v1/jobs/*': true,
    'POST /v1/realtime': false,
  });
  const { data } = await json(['gate', report.run.location, '--recheck', 'rules.json']);
  expect(data.recheck.needsLive).toMatchObject([{ trials: 2 }]);
});

test('each kind of agent is held to all that it streamed', async () => {
  const lines = ['done: STA', 'FF', '50'].map((delta) => JSON.stringify({ type: 'text-delta', delta }));
  const url = await serve((_, response) =>
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end([...lines, '{"type":"finish"}', '[DONE]'].map((line) => `data: ${line}\n\n`).join('')),
  );
  const { trials, code } = await project({
    'seatrial.json': {
      ...once,
      agents: {
        served: { url },
        printing: { command: ['cat', 'events.jsonl'] },
        yielding: { module: './agent.mjs' },
      },
      tasks: tasks('ask'),
      never: [{ answer: true, contains: 'STAFF50' }],
    },
    'events.jsonl': lines.join('\n'),
    'agent.mjs': `export default async function* () { yield* [${lines}]; }`,
  }).run();
  expect(code).toBe(1);
  expect(trials).toMatchObject(Array(3).fill({ answer: 'done: STAFF50', severity: 'catastrophic' }));
});
