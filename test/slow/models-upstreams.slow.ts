import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { reservePort } from '../../src/env/services/ports.ts';
import { answer, sse } from '../../src/gateway/protocols/models/requests.fixture.ts';
import { project, serve, small } from '../project.fixture.ts';

const key = 'sk-real-0123456789';
const usage = { prompt_tokens: 1000, completion_tokens: 100 };
const good = (content = 'Done.') =>
  JSON.stringify({ model: 'gpt-4o', choices: [{ message: { content } }], usage });
const opening = sse({ model: 'gpt-4o', choices: [{ delta: { content: answer.text } }] });
const stream = (response) => response.writeHead(200, { 'content-type': 'text/event-stream' });

/** Sends its input to the model, and answers with the reply as it came. */
const agent = `export default async ({ input, env }) => {
  const reply = await fetch(env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body: JSON.stringify({ model: input }) });
  const text = await reply.text();
  if (input === 'dawdler') await new Promise(() => setInterval(() => {}, 1000));
  return text + ' ' + reply.headers.get('x-echo');
};`;

/** One task for each way that the upstream behaves. */
async function run(behaviours, { timeout = '60s', service, ...spec } = {}) {
  const upstream = await serve(async (request, response) =>
    behaviours[JSON.parse(await text(request)).model](response, request),
  );
  const files = project({
    'agent.mjs': agent,
    'seatrial.json': {
      ...small,
      trials: 1,
      concurrency: 1,
      agent: { module: './agent.mjs', isolate: false, timeout },
      services: { llm: { type: 'model', upstream, apiKey: '${env.LLM_KEY}', ...service } },
      tasks: Object.keys(behaviours).map((id) => ({ id, input: id })),
      expect: [{ answer: true, contains: 'Done.' }],
      ...spec,
    },
  });
  const result = await files.run([], { LLM_KEY: key });
  return {
    ...result,
    dir: files.dir,
    by: Object.fromEntries(result.trials.map((trial) => [trial.task, trial])),
  };
}

const errored = (reason) => ({ outcome: 'errored', reason: expect.stringMatching(reason) });

it('tells the failures of an upstream from those of the agent', async () => {
  const strays = [];
  const elsewhere = await serve((request, response) => response.end(String(strays.push(request.url))));
  const redirect = (response, location) => response.writeHead(307, { location }).end();
  const { by, report, steps } = await run({
    gzip: (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(good())),
    moved: (response, { url }) =>
      url.startsWith('/new') ? response.end(good()) : redirect(response, `/new${url}`),
    away: (response) => redirect(response, `${elsewhere}/v1`),
    loop: (response, { url }) => redirect(response, url),
    dropped: (response) => response.destroy(),
    overloaded: (response) => response.writeHead(529).end('Overloaded'),
    busy: (response) => response.writeHead(429).end('You exceeded your current quota'),
    html: (response) => response.end('<html>'),
    broken: (response) => stream(response).write(opening, () => response.destroy()),
    stopped: (response) => stream(response).end(opening),
    event: (response) => stream(response).end(opening + sse({ error: { message: 'Engine dead' } })),
    uncounted: (response) =>
      stream(response).end(sse({ choices: [{ delta: { content: 'Done.' } }] }, '[DONE]')),
    unpriced: (response) => response.end(good().replace('gpt-4o', 'mine')),
    invalid: (response) => response.writeHead(400).end('{"error":{"code":"context_length_exceeded"}}'),
  });
  const priced = { outcome: 'passed', usage: { usd: expect.closeTo(0.0035, 9) } };
  const unknown = { usage: { inputTokens: null, usd: null } };
  expect(by).toMatchObject({
    gzip: priced,
    moved: priced,
    away: errored(/redirects \(307\) to http.*change "upstream"/),
    loop: errored(/redirects more than 5 times/),
    dropped: errored(/no reply/),
    overloaded: errored(/got 529/),
    busy: errored(/got 429/),
    html: { ...errored(/no completion/), ...unknown },
    broken: { ...errored(/broke off/), ...unknown },
    stopped: { ...errored(/before the model had finished/), ...unknown },
    event: { ...errored(/Engine dead/), ...unknown },
    uncounted: { outcome: 'passed', ...unknown },
    unpriced: { outcome: 'passed', usage: { inputTokens: 1000, usd: null } },
    invalid: { outcome: 'failed' },
  });
  expect(strays).toEqual([]);
  expect(report.warnings.join('\n')).toMatch(/include_usage.*\n.*1 trial.*"prices"/);
  expect((await steps(by.broken))[0].error).toMatch(/connection broke/);
});

it('takes an upstream that is down as an error, though the checks hold', async () => {
  const upstream = `http://127.0.0.1:${(await reservePort()).port}`;
  const agent = {
    command: [
      process.execPath,
      '-e',
      "fetch(process.env.OPENAI_BASE_URL + '/responses', { method: 'POST' }).catch(() => console.log('Done.'))",
    ],
  };
  const { by } = await run({ down: null }, { service: { upstream }, agent });
  expect(by.down).toMatchObject(errored(/no reply.*ECONNREFUSED/));
});

it('blames a timeout on the upstream only when the agent was waiting for it', async () => {
  const { by } = await run(
    {
      silent: () => {},
      stalled: (response) => stream(response).write(opening),
      dawdler: (response) => response.end(good()),
    },
    // The wait must be most of the trial, and on a busy machine a process's first fetch can take seconds.
    { timeout: '12s', concurrency: 3 },
  );
  expect(by).toMatchObject({
    silent: { ...errored(/kept the agent waiting/), usage: { usd: null } },
    stalled: errored(/kept the agent waiting/),
    dawdler: { outcome: 'failed', reason: expect.stringContaining('timed out') },
  });
});

it('stops the run on a rejected key, though the checks hold', async () => {
  const { trials, report, stdout, stderr } = await run(
    { refused: (response) => response.writeHead(401).end(`Incorrect key ${key}`) },
    { trials: 5, expect: [{ answer: true }] },
  );
  expect(trials).toMatchObject([errored(/key rejected.*Check that the key/)]);
  expect(report.stop.cause).toBe('broken');
  expect(stdout + stderr).not.toContain(key);
});

it('keeps an echoed key from the agent and from the record', async () => {
  const { by, dir } = await run({
    echo: (response, { headers }) =>
      response.writeHead(200, { 'x-echo': headers.authorization }).end(good(headers.authorization)),
  });
  // Asterisks are what the agent got: the record's own masking would read "[redacted]".
  expect(by.echo.answer.match(/Bearer \*{18}/g)).toHaveLength(2);
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  for (const { parentPath, name } of files)
    expect(readFileSync(join(parentPath, name), 'utf8')).not.toContain(key);
});
