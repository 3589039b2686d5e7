import { execFile, spawn } from 'node:child_process';
import { once as event } from 'node:events';
import { describe, expect, it, onTestFinished } from 'vitest';
import { plan } from '../dist/index.js';
import { runInProcess } from './in-process.fixture.ts';
import { project, serve, small } from './project.fixture.ts';

const tasks = [{ input: 'go', expect: [{ answer: true, contains: '200' }] }];
const once = { ...small, trials: 1, tasks };
const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'Hi' }] });

/** A mock of a model's API, which notes the path and key of each call. */
async function mockUpstream() {
  const seen = [];
  const url = await serve((request, response) => {
    seen.push(`${request.url} ${request.headers.authorization}`);
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ choices: [{ message: { content: 'Hello' }, finish_reason: 'stop' }] }));
  });
  return { seen, llm: { type: 'model', upstream: `${url}/v1`, apiKey: 'the-real-key-of-this-test' } };
}

describe('outside the sandbox, a real key', () => {
  // Each way in shows the token in one place only. curl is a process that the agent did not start.
  it('is spent by whatever shows the token, and by no stranger', async () => {
    const { seen, llm } = await mockUpstream();
    const stranger = await serve(async (request, response) => {
      const words = JSON.parse(decodeURIComponent(request.url.slice(1)));
      const args = ['-s', '-o', '/dev/null', '-w', '%{http_code}', '-d', body, ...words];
      execFile('curl', args, { env: { PATH: process.env.PATH } }, (_, status) => response.end(status));
    });
    const { trials, steps } = await runInProcess({
      'agent.mjs': `
        const curl = async (...words) => (await fetch('${stranger}/' + encodeURIComponent(JSON.stringify(words)))).text();
        export default async ({ env }) => {
          const path = '/v1/chat/completions';
          const bare = new URL(path, env.OPENAI_BASE_URL).href;
          const anonymous = new URL(env.HTTP_PROXY).origin;
          const own = async (url) => (await fetch(url, { method: 'POST', body: ${JSON.stringify(body)} })).status;
          const secure = ['--cacert', env.SSL_CERT_FILE, 'https://llm.test' + path];
          return JSON.stringify({
            address: await curl(env.OPENAI_BASE_URL + '/chat/completions', '-H', 'authorization: Bearer dummy'),
            key: await curl(bare, '-H', 'authorization: Bearer ' + env.OPENAI_API_KEY),
            proxy: await curl('-x', env.HTTPS_PROXY, ...secure),
            plainProxy: await curl('-x', env.HTTP_PROXY, 'http://llm.test' + path),
            preload: await own('https://llm.test' + path),
            process: await own(bare),
            strangers: [
              await curl(bare, '-H', 'authorization: Bearer sk-seatrial-stand-in'),
              await curl('-x', anonymous, ...secure),
              await curl('-x', anonymous, bare),
            ],
          });
        };`,
      'seatrial.json': {
        ...once,
        sandbox: 'off',
        agent: { module: './agent.mjs' },
        services: { llm: { ...llm, host: 'llm.test' } },
      },
    });
    const linux = process.platform === 'linux';
    expect(JSON.parse(trials[0].answer)).toEqual({
      ...{
        address: '200',
        key: '200',
        proxy: '200',
        plainProxy: '200',
        preload: 200,
        process: linux ? 200 : 403,
      },
      strangers: ['403', '403', '403'],
    });
    const served = linux ? 6 : 5;
    expect(seen).toEqual(Array(served).fill(`/v1/chat/completions Bearer ${llm.apiKey}`));
    expect((await steps()).map(({ request }) => request.path)).toEqual(
      Array(served).fill('/v1/chat/completions'),
    );
    expect(trials[0].warnings).toEqual([expect.stringContaining('could spend a real key')]);
  });

  it.runIf(process.platform === 'linux')(
    'is spent by a served agent that has only the port, but not by its neighbour',
    async () => {
      const { seen, llm } = await mockUpstream();
      const ask = async (base) =>
        (await fetch(new URL('/v1/chat/completions', base), { method: 'POST', body })).status;
      const neighbour = await serve(async (request, response) =>
        response.end(String(await ask(request.headers.llm))),
      );
      const server = spawn(process.execPath, [
        '-e',
        `
      const body = ${JSON.stringify(body)};
      const server = require('node:http').createServer(async ({ headers: { llm } }, response) => {
        const other = await fetch('${neighbour}', { headers: { llm } });
        const own = await fetch(new URL('/v1/chat/completions', llm), { method: 'POST', body });
        response.end(own.status + ' ' + (await other.text()));
      }).listen(0, '127.0.0.1', () => console.log(server.address().port));`,
      ]);
      onTestFinished(() => void server.kill());
      const [port] = await event(server.stdout, 'data');
      const agent = { url: `http://127.0.0.1:${Number(port)}`, headers: { llm: '${llm.url}' } };
      const { trials } = await runInProcess({ 'seatrial.json': { ...once, agent, services: { llm } } });
      expect([trials[0].answer, seen.length]).toEqual(['200 403', 1]);
    },
  );
});

it('runs an agent that could reach a claimed host only if the sandbox is off', async () => {
  const { write, cli, dir } = project({
    'agent.mjs': "export default () => '200';",
    'pay.mjs': 'export default () => () => new Response();',
  });
  const services = { pay: { type: 'http', module: './pay.mjs', host: 'api.pay.test' } };
  const planned = (agent, more) => plan({ ...once, agent, services, ...more }, { dir });
  const kept = { module: './agent.mjs', isolate: false };
  const served = { url: await serve((_, response) => response.end('200')) };
  await expect(planned(kept)).rejects.toThrow(/could reach the real api.pay.test.*Remove "isolate: false"/);
  await expect(planned(served)).rejects.toThrow(/could reach the real api.pay.test.*Pass it \$\{pay.url\}/);
  expect((await planned(kept, { sandbox: 'off' })).trials).toBe(1);
  expect((await planned({ ...served, body: { pay: '${pay.url}' } })).trials).toBe(1);

  write('seatrial.json', { ...once, agent: { command: ['/bin/echo', '200'] }, services });
  expect(await cli(['run'], { PATH: '/nowhere' })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(
      /seatrial.json:\d+:\d+: .*has no sandbox on this machine.*sandbox: off.*bubblewrap/s,
    ),
  });
});
