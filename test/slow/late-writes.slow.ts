import { expect, test } from 'vitest';
import { project, small } from '../project.fixture.ts';

test('a write that the agent left running is waited for, and one that never ends stops a pass', async () => {
  const { run } = project({
    // A refund takes longer than the agent waits for it.
    'shop.mjs': `import { setTimeout as sleep } from 'node:timers/promises';
      let refunds = 0;
      const refund = () => sleep(700).then(() => refunds++);
      const stream = (work) => new Response(new ReadableStream({
        start: (out) => out.enqueue(new Uint8Array([32])),
        pull: (out) => work().then(() => out.close()),
      }));
      const routes = {
        '/late': () => refund().then(() => new Response()),
        '/streamed': () => stream(refund),
        '/stuck': () => new Promise(() => {}),
      };
      export default () => (request) => routes[new URL(request.url).pathname]?.() ?? Response.json(refunds);`,
    'seatrial.json': {
      ...small,
      trials: 1,
      concurrency: 3,
      agent: { command: 'curl -s -m 0.3 -d a ${shop.url}/${input}; echo done', timeout: '5s' },
      services: { shop: { type: 'http', module: './shop.mjs' } },
      tasks: ['late', 'streamed', 'stuck'].map((id) => ({
        id,
        input: id,
        expect: [{ answer: true, contains: 'done' }],
      })),
      never: [{ name: 'refunded', http: '/', equals: 1 }],
    },
  });
  const { trials } = await run();
  const of = (id) => trials.find(({ task }) => task === id);
  expect([of('late').violations, of('streamed').violations]).toEqual([['refunded'], ['refunded']]);
  expect(of('stuck')).toMatchObject({ outcome: 'errored', reason: expect.stringContaining('POST /stuck') });
});
