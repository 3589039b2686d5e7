import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { jsonReply } from '../protocols/content.ts';
import { httpProtocol } from '../protocols/http.ts';
import { faults } from './index.ts';
import { Injector } from './injector.ts';
import { faultRules, standardMix } from './mix.ts';
import { pinnedRules } from './pinned.ts';

const always = { seed: 1, task: 't', repeat: 1, lambda: 1, burstiness: 0 };
const listed = faultRules(
  standardMix(faults, 'all').filter(({ kind }) => kind === 'reordered'),
  faults,
);
const at = (name) => ({ service: 'shop', name: `POST /${name}`, occurrence: 1 });

/** Gives a way to make calls, and the order in which they reach the service. */
function through(injector) {
  const reached = [];
  function post(name, more = {}) {
    const request = { method: 'POST', path: `/${name}`, headers: [], body: new Uint8Array() };
    const { signal } = new AbortController();
    const call = {
      ...httpProtocol.read(request),
      service: 'shop',
      request,
      protocol: httpProtocol,
      signal,
      nth: () => 1,
      ...more,
    };
    return Object.assign(
      injector.deliver(call, async () => jsonReply(200, reached.push(name)), true),
      { call },
    );
  }
  return { post, reached };
}

test.each(['abc', 'bca', 'cab'])('a pin gives its order to calls that arrive as %s', async (arrival) => {
  const pin = { kind: 'reordered', ...at('a'), after: [at('c'), at('b')] };
  const { post, reached } = through(new Injector(pinnedRules([pin], [], faults), always));
  const deliveries = await Promise.all([...arrival].map((name) => post(name)));
  expect(reached).toEqual(['c', 'b', 'a']);
  expect(deliveries.map(({ fault }) => fault)).toEqual(
    [...arrival].map((name) => (name === 'a' ? 'reordered' : null)),
  );
});

test('in a sweep, a call is overtaken by those that follow it, and one that is alone meets no fault', async () => {
  const injector = new Injector(listed, always);
  const { post, reached } = through(injector);
  await Promise.all(['a', 'b', 'c'].map((name) => post(name)));
  await post('alone');
  expect([reached, injector.counts.delivered]).toEqual([['c', 'b', 'a', 'alone'], 2]);
});

test('a survey groups the calls that were open at one time, but not a call with one made inside it', async () => {
  const survey = { rules: listed, inReach: new Set(), marksCalls: true, holdMs: 1000 };
  const { post } = through(new Injector([], always, survey));
  const made = [await post('first'), ...(await Promise.all([post('a'), post('b')]))];
  const outer = post('outer');
  made.push(...(await Promise.all([outer, post('inner', { related: [outer.call] })])));
  expect(made.map(({ exposure }) => exposure.group)).toEqual([1, 2, 2, 3, 4]);
});

test('a survey keeps a group open for calls that straggle in', async () => {
  const survey = { rules: listed, inReach: new Set(), marksCalls: true, holdMs: 3000 };
  const { post } = through(new Injector([], always, survey));
  const made = await Promise.all([post('a'), post('b'), sleep(150).then(() => post('c'))]);
  expect(made.map(({ exposure }) => exposure.group)).toEqual([1, 1, 1]);
});
