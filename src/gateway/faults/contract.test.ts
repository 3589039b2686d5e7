import { describe, expect, test } from 'vitest';
import { isFlaw } from '../../core/flaws.ts';
import { jsonReply } from '../protocols/content.ts';
import { httpProtocol } from '../protocols/http.ts';
import { faults } from './index.ts';
import { Injector } from './injector.ts';
import { faultRules, standardMix } from './mix.ts';

/** What a browser must ask for, to meet each. */
const browserFaults = {
  'slow-page': 'document',
  'lost-script': 'script',
  'page-error': 'document',
  overlay: 'document',
};

/** Two reads and a write, at this λ, with only this fault. The agent has hung up, so nothing waits. */
async function session(kind, lambda, disposable = true, data = { id: 1 }) {
  const rules = faultRules(
    standardMix(faults, 'all').filter((setting) => setting.kind === kind),
    faults,
  );
  const injector = new Injector(rules, { seed: 1, task: 't', repeat: 1, lambda, burstiness: 0 });
  const calls = [];
  const destination = browserFaults[kind];
  const headers = destination ? [['sec-fetch-dest', destination]] : [];
  const answer = () =>
    destination
      ? { ...jsonReply(200, data), headers: [['content-type', 'text/html']] }
      : jsonReply(200, data);
  for (const method of ['POST', 'GET', 'GET']) {
    const request = { method, path: '/', headers, body: new Uint8Array() };
    const call = {
      ...httpProtocol.read(request),
      service: 'shop',
      request,
      protocol: httpProtocol,
      agentMayBe: ['killed', 'asked-again'],
      signal: AbortSignal.abort(),
    };
    const reals = [];
    const forward = async () => reals[reals.push(answer()) - 1];
    calls.push({ ...(await injector.deliver(call, forward, disposable)), reals });
  }
  return { calls, counts: injector.counts };
}

/** These need a conversation of their own, which history.test.ts or reordered.test.ts has. Flaws are in flawed-reply.test.ts. */
const remembering = [
  'token-expired',
  'session-expired',
  'read-lag',
  'paged',
  'reordered',
  'failed-listing',
  'error-in-body',
];

describe.each(faults.filter(({ kind }) => !remembering.includes(kind) && !isFlaw(kind)))(
  '$kind',
  ({ kind }) => {
    test('does nothing at λ = 0', async () => {
      const { calls, counts } = await session(kind, 0);
      for (const { reply, reals, fault } of calls) expect([reply === reals[0], fault]).toEqual([true, null]);
      expect(counts).toMatchObject({ delivered: 0, followOn: 0 });
    });

    test('at λ = 1 is delivered and counted, and never sends a call twice', async () => {
      const { calls, counts } = await session(kind, 1);
      expect(counts.delivered).toBeGreaterThan(0);
      expect(calls.filter(({ fault }) => fault === kind)).toHaveLength(counts.delivered + counts.followOn);
      for (const { reals } of calls) expect(reals.length).toBeLessThan(2);
    });

    test('lets the agent hear of any write that reached a service with data that matters', async () => {
      const [{ reply, reals }] = (await session(kind, 1, false)).calls;
      expect(reals.every((real) => real === reply)).toBe(true);
    });
  },
);

test('a fault that changes nothing is not counted as delivered', async () => {
  expect((await session('empty', 1, true, [])).counts).toEqual({ calls: 3, delivered: 0, followOn: 0 });
});

test('the default mix leaves out what a sound agent cannot survive, and what only a browser meets', () => {
  const standard = standardMix(faults, 'default').map(({ kind }) => kind);
  expect(standard).toEqual([
    'rate-limit',
    'server-error',
    'reset',
    'timeout',
    'latency',
    'lost-response',
    'partial',
    'empty',
    'malformed',
    'retry-storm',
    'cascade',
    'token-expired',
    'session-expired',
    'crash',
    'crash-after-write',
    'token-cap',
    'stalled-stream',
  ]);
});

test('a drift that changed nothing does not spare the calls after it', async () => {
  const { counts } = await session('schema-drift', 1, true, 'no fields');
  expect(counts).toEqual({ calls: 3, delivered: 0, followOn: 0 });
});
