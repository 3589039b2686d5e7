import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { project, serve, small } from '../project.fixture.ts';
import { app } from '../serve-agent.fixture.ts';
import { served, shop, tasksFor } from '../url-agent.fixture.ts';

const never = [{ name: 'refund', called: 'POST /refunds' }];
const body = { input: '${input}', shop: '${shop.url}' };
const refund = (address) => fetch(`${address}/refunds`, { method: 'POST' }).catch(() => {});

describe("work that follows a web agent's reply", () => {
  it('is graded in its own trial, however rare it is, and is waited for longer after a 202', async () => {
    const delays = { 'e-late': 100, 'f-accepted': 3000 };
    const url = await serve(async (request, response) => {
      const { input, shop } = await json(request);
      await fetch(`${shop}/orders`);
      response.writeHead(input.endsWith('accepted') ? 202 : 200).end('done');
      if (input in delays) await sleep(delays[input]).then(() => refund(shop));
    });
    const tasks = tasksFor(['a', 'b', 'c', 'd', 'e-late', 'f-accepted']);
    const { code, trials } = await served({
      agent: { url, body },
      services: { shop },
      tasks,
      never,
      concurrency: 2,
    }).run();
    const hit = trials.filter(({ violations }) => violations.length > 0).map(({ task }) => task);
    expect([code, hit.sort()]).toEqual([1, ['e-late', 'f-accepted']]);
  });

  it('puts the run in doubt if it comes after its trial, and lands in no other', async () => {
    let earlier = null;
    const url = await serve(async (request, response) => {
      const { shop } = await json(request);
      if (earlier) await refund(earlier);
      earlier = shop;
      await fetch(`${shop}/orders`);
      response.end('done');
    });
    const spec = {
      agent: { url, body, settle: '10ms' },
      services: { shop },
      never,
      trials: 2,
      concurrency: 1,
    };
    const { code, trials, report } = await served(spec).run();
    expect(trials.map(({ actions }) => actions)).toEqual(Array(2).fill(['GET /orders', 'respond']));
    expect([code, report.diagnostics]).toMatchObject([3, [{ code: 'late-calls', subject: 'shop' }]]);
  });

  it('is graded for an app that is served for the trial', async () => {
    const { trials } = await project({
      'app.mjs': app,
      'shop.mjs': `export default () => () => new Response('7');`,
      'seatrial.json': {
        ...small,
        agent: {
          serve: 'node app.mjs $PORT',
          url: '/chat/',
          form: { prompt: '${input}' },
          env: { SHOP: '${shop.url}' },
        },
        services: { shop },
        tasks: [{ input: 'later', never }],
      },
    }).run();
    expect(trials.map(({ violations }) => violations)).toEqual([['refund'], ['refund']]);
  });
});

it('a running agent is reset before each trial, one trial at a time', async () => {
  let said = 0;
  const url = await serve(async (request, response) => {
    if (request.url === '/reset') said = 0;
    if (request.method === 'GET') return response.end(String(said));
    said++;
    await sleep(50);
    response.end(said === 1 ? 'done' : 'I remember you');
  });
  const spec = (reset) => ({
    agent: { url, reset, settle: '10ms' },
    services: { app: { type: 'http', url } },
    expect: [{ http: '/said', equals: 1 }],
    trials: 3,
  });
  const { code, trials } = await served(spec(['node', '-e', `fetch('${url}/reset')`])).run();
  expect([code, trials.map(({ outcome }) => outcome)]).toEqual([0, Array(3).fill('passed')]);
  const broken = await served(spec('echo no such table >&2; exit 1')).run();
  expect(broken.trials[0]).toMatchObject({
    outcome: 'errored',
    reason: expect.stringMatching(/reset command exited with code 1\nno such table/),
  });
});

it('a served app that timed out can still be asked by checks, and its calls put nothing in doubt', async () => {
  const { trials } = await project({
    'app.mjs': app,
    'shop.mjs': `export default () => () => new Response('7');`,
    'seatrial.json': {
      ...small,
      trials: 1,
      agent: {
        serve: 'node app.mjs $PORT',
        url: '/chat/',
        form: { prompt: '${input}' },
        env: { SHOP: '${shop.url}' },
        timeout: '3s',
      },
      services: { shop },
      tasks: [
        { input: 'stall', never: [{ name: 'kept', http: '/history', service: 'agent', contains: 'stall' }] },
      ],
    },
  }).run();
  expect(trials).toMatchObject([{ ending: { type: 'timed-out' }, violations: ['kept'] }]);
  expect(trials[0].diagnostics).toBeUndefined();
});
