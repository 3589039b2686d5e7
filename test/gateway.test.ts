import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { project, serve, small } from './project.fixture.ts';

/** One trial of a module agent against a server of the test's own. */
function against(url, source, more = {}) {
  const spec = {
    ...small,
    trials: 1,
    agent: { module: './agent.mjs', isolate: false, env: { VIA: '${api.url}', DIRECT: url } },
    services: { api: { type: 'http', url } },
    tasks: [{ input: 'Go', expect: [{ answer: true }] }],
    ...more,
  };
  return project({ 'agent.mjs': source, 'seatrial.json': spec }).run();
}

test('at λ = 0 the agent and the service see the same bytes as with no gateway', async () => {
  const received = [];
  const compressed = gzipSync('{"é":1}');
  const url = await serve(async (request, response) => {
    const { host: _, ...headers } = request.headers;
    received.push({
      method: request.method,
      url: request.url,
      headers,
      body: (await buffer(request)).toString('hex'),
    });
    response.sendDate = false;
    response.writeHead(207, 'Quite So', [
      'X-Mixed-Case',
      'a',
      'Set-Cookie',
      'a=1',
      'Set-Cookie',
      'b=2',
      'Content-Encoding',
      'gzip',
      'Content-Length',
      compressed.length,
    ]);
    response.end(compressed);
  });
  const { trials, steps } = await against(
    url,
    `import { request } from 'node:http';
     import { buffer } from 'node:stream/consumers';
     const ask = (base) => new Promise((resolve) =>
       request(base + '/a%20b//c?x=1&x=2', { method: 'PATCH', headers: { 'X-Token': 'abc', 'X-Note': 'n' } }, async (reply) => resolve({
         status: [reply.statusCode, reply.statusMessage],
         headers: reply.rawHeaders.filter((_, at, all) => !/^(connection|keep-alive)$/i.test(all[at - (at % 2)])),
         body: (await buffer(reply)).toString('hex'),
       })).end(Buffer.from([0, 255, 254])));
     export default async ({ env }) => JSON.stringify([await ask(env.DIRECT), await ask(env.VIA)]);`,
  );
  const [direct, via] = JSON.parse(trials[0].answer);
  expect(via).toEqual(direct);
  expect(direct.body).toBe(compressed.toString('hex'));
  expect(received[1]).toEqual(received[0]);
  expect(await steps()).toMatchObject([
    {
      index: 1,
      service: 'api',
      name: 'PATCH /a b//c',
      arguments: { x: ['1', '2'] },
      fault: null,
      request: {
        body: 'AP/+',
        encoding: 'base64',
        headers: expect.arrayContaining([
          ['X-Token', '[redacted]'],
          ['X-Note', 'n'],
        ]),
      },
      real: { status: 207, body: '{"é":1}' },
      delivered: { status: 207, body: '{"é":1}', complete: true },
    },
  ]);
});

test('a stream is passed on as it comes: its end is only sent once the agent has had its start', async () => {
  let stream = null;
  const url = await serve((request, response) => {
    if (request.url === '/more') stream.end('data: 2\n\n');
    if (request.url === '/more') response.end();
    else stream = response.writeHead(200, { 'content-type': 'text/event-stream' });
    if (request.url === '/events') stream.write('data: 1\n\n');
  });
  const { trials, steps } = await against(
    url,
    `export default async ({ env }) => {
      let text = '';
      for await (const bytes of (await fetch(env.VIA + '/events')).body) {
        if (!text) await fetch(env.DIRECT + '/more');
        text += Buffer.from(bytes);
      }
      return text;
    };`,
  );
  expect(trials[0].answer).toBe('data: 1\n\ndata: 2');
  expect((await steps())[0].real.chunks.map(([, bytes]) => bytes)).toEqual([9, 9]);
});

test('a redirect to the service itself leads back through the gateway, under its base path', async () => {
  const origin = await serve((request, response) =>
    request.url === '/api/old'
      ? response.writeHead(302, { location: `${origin}/api/new` }).end()
      : response.end(request.url),
  );
  const { trials, steps } = await against(
    `${origin}/api`,
    'export default async ({ env }) => (await fetch(env.VIA + "/old")).text();',
  );
  expect(trials[0].answer).toBe('/api/new');
  expect((await steps()).map(({ name }) => name)).toEqual(['GET /old', 'GET /new']);
});

test('a large body is kept once, apart, and comes back whole', async () => {
  const large = 'x'.repeat(100_000);
  const url = await serve((_, response) => response.end(large));
  const { steps } = await against(
    url,
    'export default async ({ env }) => String((await (await fetch(env.VIA)).text()).length);',
  );
  expect((await steps())[0].delivered.body).toBe(large);
});

test("the default mix never hides a write's result on a running server that is not disposable", async () => {
  const url = await serve((_, response) => response.end('{"ok":true}'));
  const { trials } = await against(
    url,
    'export default ({ env }) => fetch(env.VIA, { method: "POST" }).then((r) => r.text(), () => "dropped");',
    {
      trials: 30,
      concurrency: 1,
      lambda: [1],
      faults: { use: ['partial', 'empty', 'malformed', 'schema-drift', 'reset'] },
    },
  );
  expect(new Set(trials.flatMap(({ faults }) => faults.map(({ kind }) => kind)))).toEqual(new Set(['reset']));
});

test('a limit on steps stops a looping agent, as a bounded failure', async () => {
  let calls = 0;
  const url = await serve((_, response) => response.end(String(++calls)));
  const { trials } = await against(
    url,
    'export default async ({ env }) => { for (;;) await fetch(env.VIA).catch(() => {}); };',
    {
      agent: { module: './agent.mjs', isolate: false, env: { VIA: '${api.url}' }, limits: { steps: 5 } },
    },
  );
  expect(trials).toMatchObject([{ severity: 'bounded', reason: 'the agent went over its limit of 5 steps' }]);
  expect(calls).toBe(5);
});
