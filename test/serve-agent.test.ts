import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { project, small } from './project.fixture.ts';
import { app } from './serve-agent.fixture.ts';

function served(spec, agent = {}) {
  return project({
    'app.mjs': app,
    'shop.mjs': `export default () => () => new Response('7');`,
    'seatrial.json': {
      ...small,
      agent: {
        serve: ['node', 'app.mjs', '$PORT'],
        url: '/chat',
        form: { prompt: '${input}' },
        settle: '50ms',
        ...agent,
      },
      ...spec,
    },
  });
}

describe('an agent with serve', () => {
  it.each(['auto', 'off'])('is new in each trial, and checks can ask it (sandbox: %s)', async (sandbox) => {
    const said = ['Marks & Spencer', '1 + 1 = 100%'];
    const user = served(
      {
        sandbox,
        trials: 3,
        concurrency: 2,
        services: { shop: { type: 'http', module: './shop.mjs' } },
        accept: [{ code: 'no-traffic', subject: 'default' }],
        tasks: [
          {
            input: said[0],
            turns: [said[1]],
            expect: [
              { answer: true, equals: '2 visit=1' },
              { http: '/history', service: 'agent', equals: said },
              { http: '/stock', service: 'agent', equals: 7 },
            ],
          },
        ],
      },
      { env: { SHOP: '${shop.url}' } },
    );
    const { code, trials } = await user.run();
    // The call that the app made for a check is no action of the agent's.
    expect(trials.map(({ reason, actions }) => [reason, actions])).toEqual(
      Array(3).fill([null, ['respond', 'respond']]),
    );
    expect([code, existsSync(join(user.dir, 'history'))]).toEqual([0, false]);
  });

  it('fails if it dies or stops answering', async () => {
    const expected = [{ http: '/history', count: 1 }];
    const tasks = ['crash', 'quit', 'deaf'].map((id) => ({ id, input: id, expect: expected }));
    const { trials } = await served({ trials: 1, tasks }).run();
    expect(
      Object.fromEntries(trials.map(({ task, outcome, reason }) => [task, `${outcome}: ${reason}`])),
    ).toEqual({
      crash: 'failed: the agent exited with code 3 during the trial',
      quit: expect.stringMatching(/^failed.*(exited with code 0|stopped answering)/),
      deaf: expect.stringMatching(/^failed.*stopped answering/),
    });
  });

  it('is refused when its settings do not fit', async () => {
    const agents = {
      a: { serve: ['app'] },
      b: { serve: ['app'], url: 'https://example.com/chat' },
      c: { url: '/chat' },
      d: { serve: ['app'], url: '/', reset: 'true' },
      e: { serve: ['app'], url: '/', form: {}, body: {} },
    };
    const { code, stderr } = await served({ agent: undefined, agents, tasks: [{ input: 'x' }] }).cli(['run']);
    expect([code, stderr]).toEqual([
      2,
      expect.stringMatching(
        /needs "url".*must be a path.*add "serve".*already running.*cannot be used with "body"/s,
      ),
    ]);
  });
});
