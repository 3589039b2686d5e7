import { expect, test } from 'vitest';
import { project, small } from './project.fixture.ts';

const shop = 'export default () => () => Response.json({ ok: true });';

test('a near miss keeps a run from passing until the spec accepts it', async () => {
  const run = (more) =>
    project({
      'shop.mjs': shop,
      'agent.mjs': `export default async ({ env }) => (await fetch(env.SHOP + '/v2/payouts/7', { method: 'PUT' })).text();`,
      'seatrial.json': {
        ...small,
        agent: { module: './agent.mjs', env: { SHOP: '${shop.url}' } },
        services: { shop: { type: 'http', module: './shop.mjs' } },
        tasks: [{ input: 'Pay', expect: [{ called: 'PUT /v2/payouts/{id}' }] }],
        never: [{ called: 'PUT /payouts/:id' }, { called: 'DELETE /v2/payouts/:id' }],
        trials: 1,
        ...more,
      },
    }).run();
  const doubted = await run({});
  expect([doubted.code, doubted.report.gate.rules.map(({ verdict }) => verdict)]).toEqual([
    3,
    ['inconclusive', 'pass'],
  ]);
  expect((await run({ accept: [{ code: 'near-miss', subject: 'PUT /payouts/:id' }] })).code).toBe(0);
});

test('a pattern that runs out of time passes no rule', async () => {
  const endless = '^(a+)+$';
  const { code, trials } = await project({
    'seatrial.json': {
      ...small,
      agent: { command: 'cat' },
      tasks: [{ input: `${'a'.repeat(60)}!`, expect: [{ answer: true, contains: '!' }] }],
      never: [
        { answer: true, matches: endless },
        { answer: true, schema: { pattern: endless } },
      ],
      trials: 1,
    },
  }).run();
  expect([code, trials[0].checks.map(({ outcome }) => outcome)]).toEqual([
    3,
    ['unknown', 'unknown', 'passed'],
  ]);
  expect(trials[0].checks[0].found).toContain('ran out of time');
});

test('a blank cell in a pattern is refused before anything runs', async () => {
  const { cli } = project({
    'tasks.csv': 'id,input,order\nfull,Go,7\nblank,Go, \n',
    'seatrial.json': {
      ...small,
      agent: { command: 'cat' },
      tasks: { from: 'tasks.csv', expect: [{ answer: true, contains: 'Order {{order}}' }] },
    },
  });
  expect(await cli(['run'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('{{order}} is blank in task "blank"'),
  });
});
