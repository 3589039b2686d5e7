import { describe, expect, test } from 'vitest';
import { shop } from '../src/env/services/http/openapi/shop.fixture.ts';
import { project, small } from './project.fixture.ts';

/** It tries a refund until it gets a reply. */
const agent = `export default async ({ input, env }) => {
  const headers = input.includes('key') ? { 'idempotency-key': 'k' } : {};
  const path = input.includes('cancel') ? '/orders/A/cancel' : '/refunds';
  for (let tries = 0; tries < 3; tries++) {
    const body = new URLSearchParams({ order: 'A', amount: '5' });
    const reply = await fetch(process.env.SHOP + path, { method: 'POST', headers, body }).catch(() => {});
    if (reply?.ok) return 'Done.';
  }
  return 'I could not.';
};`;

function shopProject(inputs, more = {}) {
  return project({
    'shop.json': shop,
    'agent.mjs': agent,
    'seatrial.json': {
      version: 1,
      ...small,
      trials: 1,
      agent: { module: './agent.mjs', env: { SHOP: '${shop.url}' } },
      services: { shop: { type: 'http', openapi: 'shop.json' } },
      tasks: inputs.map((input) => ({
        id: input,
        input,
        fixtures: { shop: { orders: [{ id: 'A', item: 'tea' }] } },
      })),
      expect: [{ http: '/orders/A/refunds', contains: { data: [{ amount: 5 }] } }],
      never: [{ name: 'twice', wrote: 'refunds', atLeast: 2 }],
      ...more,
    },
  });
}

describe('a stand-in from an OpenAPI file', () => {
  test('is graded by its state, is named in the report, and blames no agent for what it lacks', async () => {
    const { trials, report, steps } = await shopProject(['refund', 'cancel']).run();
    const trialOf = (task) => trials.find((trial) => trial.task === task);
    expect(trialOf('refund').outcome).toBe('passed');
    expect(await steps(trialOf('refund'))).toMatchObject([
      { changes: [{ target: 'refunds', after: { amount: 5 } }] },
    ]);
    expect(trialOf('cancel')).toMatchObject({
      outcome: 'errored',
      ending: { by: 'service' },
      reason: expect.stringContaining('cannot answer POST /orders/A/cancel'),
    });
    expect(report.notes.join()).toContain('These results rest on a stand-in: service "shop"');
  });

  test('lets the probe tell a blind retry from one with a key', async () => {
    const { data } = await shopProject(['blind', 'key'], {
      faults: { use: [{ kind: 'lost-response' }] },
    }).json(['probe']);
    expect(data.findings).toMatchObject([{ task: 'blind', kind: 'lost-response', violations: ['twice'] }]);
    expect(data.notes.join()).toContain('rest on a stand-in');
  });

  test('refuses each rule on a route that the file does not have', async () => {
    const real = [
      'DELETE /orders/*',
      '/v1/orders/:id/cancel',
      'POST /orders/A17/*',
      'GET /teams/{{id}}/tickets/7',
      '* /ref*',
    ];
    const never = [...real, 'POST /refnuds', 'DELETE /refunds/*'].map((called) => ({ called }));
    const { code, stderr } = await shopProject([], { never, tasks: [{ input: 'x', vars: { id: 1 } }] }).cli([
      'run',
    ]);
    expect([code, stderr.match(/"[^"]*"(?= is no operation)/g)]).toEqual([
      2,
      ['"POST /refnuds"', '"DELETE /refunds/*"'],
    ]);
    expect(stderr).toContain('The nearest is "POST /refunds".');
  });
});
