import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { reservePort } from '../src/env/services/ports.ts';
import { serve } from './project.fixture.ts';
import { served, shop, tasksFor } from './url-agent.fixture.ts';

/** Runs one task for each way of replying, and gives how each trial ended. */
async function endings(replies, agent) {
  const url = await serve((request, response) => replies[request.url.slice(1)](response, request));
  const { trials } = await served({
    agent: { url: `${url}/\${input}`, ...agent },
    tasks: tasksFor(Object.keys(replies)),
  }).run();
  return Object.fromEntries(trials.map(({ task, outcome, reason }) => [task, `${outcome}: ${reason}`]));
}

describe('a url agent', () => {
  it('gets its input and addresses in the request, and its key is never recorded', async () => {
    const seen = [];
    const url = await serve(async (request, response) => {
      const body = await json(request);
      seen.push({ ...body, path: request.url, key: request.headers.authorization });
      const text = await (await fetch(`${body.shop}/orders`)).text();
      response.end(
        JSON.stringify({
          result: `${text} ${request.headers.authorization} ${request.headers['x-api-key']}`,
          p: 0.5,
        }),
      );
    });
    const { dir, run } = served({
      agent: {
        url: `${url}/ask?q=\${input}`,
        headers: { authorization: 'Bearer ${env.DESK}', 'x-api-key': 'written-out-key' },
        body: { question: '${input}', id: '${trial.id}', shop: '${shop.url}', n: '{{n}}' },
        output: { answer: '/result', confidence: '/p' },
        settle: '10ms',
      },
      services: { shop },
      tasks: [{ input: 'a "b" & c', vars: { n: 2 }, expect: [{ called: 'GET /orders' }] }],
    });
    const { trials } = await run([], { DESK: 'from-the-shell' });
    expect(trials).toMatchObject([
      { outcome: 'passed', confidence: 0.5, answer: 'done Bearer [redacted] [redacted]' },
    ]);
    expect(seen).toMatchObject([
      {
        question: 'a "b" & c',
        id: trials[0].id,
        n: 2,
        path: '/ask?q=a%20%22b%22%20%26%20c',
        key: 'Bearer from-the-shell',
      },
    ]);
    const record = readdirSync(join(dir, '.seatrial'), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'));
    expect(record.join()).not.toMatch(/from-the-shell|written-out-key/);
  });

  it('fails on a bad reply or none, and errs only where it was never asked', async () => {
    const replies = {
      good: (response) => response.end('{"result":"done"}'),
      crash: (response) => response.writeHead(500).end('oops'),
      prose: (response) => response.end('done'),
      cut: (response) => response.writeHead(200).write('{"res', () => response.destroy()),
      locked: (response) => response.writeHead(401).end(),
    };
    expect(await endings(replies, { output: { answer: '/result' } })).toEqual({
      good: 'passed: null',
      crash: 'failed: the agent answered 500\noops',
      prose: expect.stringMatching(/^failed.*not JSON/),
      cut: expect.stringMatching(/^failed.*broke off/),
      locked: expect.stringMatching(/^errored.*"headers".*401/),
    });
    expect(await endings({ silent: () => {} }, { timeout: '2s' })).toEqual({
      silent: 'failed: the agent timed out after 2s',
    });
    const { port } = await reservePort();
    const { code, trials } = await served({ agent: { url: `http://127.0.0.1:${port}` } }).run();
    expect([code, trials[0].reason]).toEqual([4, expect.stringContaining('could not be reached')]);
  });

  it('speaks OpenAI-compatible chat, streamed or not', async () => {
    const delta = (content) => JSON.stringify({ choices: [{ delta: { content } }] });
    const stream =
      (...events) =>
      (response) =>
        response
          .writeHead(200, { 'content-type': 'text/event-stream' })
          .end(events.map((data) => `data: ${data}\n\n`).join(''));
    let asked = null;
    const replies = {
      plain: async (response, request) => {
        asked = await json(request);
        response.end(JSON.stringify({ choices: [{ message: { content: 'done' } }] }));
      },
      streamed: stream(delta('do'), delta('ne'), '{"choices":[]}', '[DONE]'),
      unfinished: stream(delta('done')),
      error: stream(delta('done'), '{"error":{"message":"overloaded"}}', '[DONE]'),
      other: (response) => response.end('{}'),
    };
    expect(await endings(replies, { preset: 'openai-chat', body: { model: 'desk' } })).toEqual({
      plain: 'passed: null',
      streamed: 'passed: null',
      unfinished: expect.stringMatching(/^failed.*finish_reason/),
      error: 'failed: the agent sent an error: overloaded',
      other: expect.stringMatching(/^failed.*no chat completion/),
    });
    expect(asked).toEqual({ model: 'desk', messages: [{ role: 'user', content: 'plain' }] });
  });
});
