import { describe, expect, it } from 'vitest';
import { probeSandbox } from '../build/env/sandbox/bubblewrap.js';
import { project, serve } from './project.fixture.ts';
import { echo, once, pay, says } from './proxy.fixture.ts';

describe('a claimed host', () => {
  it('meets faults', async () => {
    const { trials } = await project({
      'echo.mjs': echo,
      'agent.mjs': `export default async () => String((await fetch('https://api.pay.test/a')).status);`,
      'seatrial.json': {
        ...once,
        lambda: [1],
        faults: { use: ['rate-limit'] },
        agent: { module: './agent.mjs' },
        services: { pay },
        tasks: says('200'),
      },
    }).run();
    expect(trials.find(({ lambda }) => lambda === 1)).toMatchObject({
      answer: '429',
      faults: [{ kind: 'rate-limit', service: 'pay', name: 'GET /a' }],
    });
  });

  it('gets its base path once, keeps redirects on https, and gives a model its real key', async () => {
    const seen = [];
    const url = await serve((request, response) => {
      seen.push([request.url, request.headers.authorization]);
      if (request.url === '/api/old') response.writeHead(302, { location: `${url}/api/new` });
      response.end('{"choices":[{"message":{"content":"hi"}}]}');
    });
    const { trials } = await project({
      'agent.mjs': `export default async () => {
        await fetch('https://llm.test/openai/v1/chat/completions', {
          method: 'POST', headers: { authorization: 'Bearer stand-in' }, body: '{"messages":[]}' });
        await fetch('https://shop.test/apiary');
        return (await fetch('https://shop.test/api/old')).url;
      };`,
      'seatrial.json': {
        ...once,
        agent: { module: './agent.mjs' },
        services: {
          llm: { type: 'model', upstream: `${url}/openai/v1`, apiKey: 'real-key-1234', host: 'llm.test' },
          shop: { type: 'http', url: `${url}/api`, host: 'shop.test' },
        },
        tasks: says('https://shop.test/api/new'),
      },
    }).run();
    expect(seen).toEqual([
      ['/openai/v1/chat/completions', 'Bearer real-key-1234'],
      ['/api/apiary', undefined],
      ['/api/old', undefined],
      ['/api/new', undefined],
    ]);
    expect(trials[0]).toMatchObject({ outcome: 'passed', resources: { modelCalls: 1 } });
  });
});

const { usable } = await probeSandbox();

describe('a refusal', () => {
  it.skipIf(!usable)(
    'by the sandbox is explained with the line that lifts it (needs bubblewrap)',
    async () => {
      const local = async () => new URL(await serve((_request, response) => response.end('open'))).port;
      const [allowed, closed] = [await local(), await local()];
      const urls = [
        'https://api.pay.test/a',
        `http://localhost:${allowed}`,
        `http://localhost:${closed}`,
        'https://search.test',
      ];
      const { code, report, trials } = await project({
        'echo.mjs': echo,
        'agent.mjs': `for (const url of process.argv.slice(2))
        console.log(await fetch(url).then((reply) => reply.text(), () => 'refused'));`,
        'seatrial.json': {
          ...once,
          sandbox: 'auto',
          agent: { command: ['node', 'agent.mjs', ...urls] },
          services: { pay },
          network: { allow: [`localhost:${allowed}`] },
          tasks: says('GET /a'),
        },
      }).run();
      expect([code, trials[0].answer]).toEqual([0, 'GET /a\nopen\nrefused\nrefused']);
      for (const warnings of [trials[0].warnings, report.warnings]) {
        expect(warnings.map((warning) => warning.split('spec: ')[1])).toEqual([
          'network: { allow: ["search.test"] }',
          `network: { allow: ["localhost:${closed}"] }`,
        ]);
      }
    },
  );

  it('of a WebSocket is a step, and shows in a report where every trial passed', async () => {
    const { report, steps, code } = await project({
      'echo.mjs': echo,
      'agent.mjs': `import { get } from 'node:http';
        const headers = { connection: 'Upgrade', upgrade: 'websocket' };
        export default ({ env }) => new Promise((resolve) =>
          get(env.PAY + '/live', { headers }, (reply) => resolve(String(reply.resume().statusCode))));`,
      'seatrial.json': {
        ...once,
        agent: { module: './agent.mjs', env: { PAY: '${pay.url}' } },
        services: { pay },
        tasks: says('501'),
      },
    }).run();
    expect([code, report.trials.passed]).toEqual([0, 1]);
    expect(report.warnings.join()).toMatch(/In 1 trial.*A WebSocket to service "pay" was refused/);
    expect(await steps()).toMatchObject([{ service: 'pay', name: 'GET /live (WebSocket)', reached: false }]);
  });

  it('of a spec names each host and address that cannot work', async () => {
    const refused = async (spec) => {
      const files = {
        'echo.mjs': echo,
        'seatrial.json': { agent: { command: 'true' }, tasks: says('x'), ...spec },
      };
      const { code, stderr } = await project(files).cli(['run']);
      expect(code).toBe(2);
      return stderr;
    };
    const forms = await refused({
      services: { pay: { ...pay, host: 'https://api.pay.test', listen: '0.0.0.0:8080' } },
      network: { allow: ['localhost'] },
    });
    for (const text of ['no scheme or path', 'a port on loopback', 'needs a port'])
      expect(forms).toContain(text);
    const clashes = await refused({ services: { pay, again: pay, db: { type: 'sqlite', host: 'db.test' } } });
    expect(clashes).toContain('api.pay.test already leads to service "pay"');
    expect(clashes).toContain('"db" is not reached over HTTP');
  });
});
