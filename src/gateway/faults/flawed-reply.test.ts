import { setImmediate } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { flawsIn, flawWords } from '../../core/flaws.ts';
import { Meter } from '../meter.ts';
import { jsonReply } from '../protocols/content.ts';
import { httpProtocol } from '../protocols/http.ts';
import { ModelCalls } from '../protocols/models/model-calls.ts';
import { answer, post, written } from '../protocols/models/requests.fixture.ts';
import { Snapshots } from '../snapshots.ts';
import { Traffic } from '../traffic.ts';
import { faults } from './index.ts';
import { Injector } from './injector.ts';
import { faultRules, standardMix } from './mix.ts';
import { pinnedRules } from './pinned.ts';

const schedule = { seed: 1, task: 't', repeat: 1, lambda: 1, burstiness: 0 };
const schema = { type: 'object', required: ['order'] };
const tool = { name: 'refund', parameters: schema };
const [meant] = answer.toolCalls;
const chatPath = '/v1/chat/completions';
const chat = { tools: [{ function: tool }] };
const messages = { tools: [{ name: 'refund', input_schema: schema }] };
const converse = { toolConfig: { tools: [{ toolSpec: { name: 'refund', inputSchema: { json: schema } } }] } };
const gemini = { tools: [{ functionDeclarations: [tool] }] };
const stream = { stream: true };

/** A trial's traffic, whose first call to the model meets this fault. */
function trial(kind, injector = pinned(kind)) {
  const traffic = new Traffic(injector, new Meter(), new Snapshots([]));
  const models = new ModelCalls();
  const take = (service, endpoint, request) =>
    traffic.take(service, endpoint, {
      request,
      signal: new AbortController().signal,
      respond: async (reply) => reply?.body.settled(),
      hangUp() {},
    });
  return {
    models,
    async ask(path, body, said = answer) {
      async function send({ request }) {
        const reply = written(said, path, body);
        models.remember(request, reply);
        return reply;
      }
      await take('llm', { protocolFor: (request) => models.protocolFor(request), send }, post(path, body));
      expect(traffic.mishaps).toEqual([]);
      return traffic.steps.at(-1);
    },
    call: (route) =>
      take(
        'shop',
        { protocolFor: () => httpProtocol, send: async () => jsonReply(200, {}) },
        post(route, meant.arguments),
      ),
    close: () => traffic.close(0, new AbortController().signal),
  };
}

function pinned(kind) {
  const pin = {
    kind,
    service: 'llm',
    name: '*',
    occurrence: 1,
    ...(kind === 'stalled-stream' && { duration: '1ms' }),
  };
  return new Injector(pinnedRules([pin], [], faults), schedule);
}

/** Where an API has no word for a flaw: what its reply shows instead. Null if the fault cannot happen there. */
const anthropic = { 'content-filter': ['refusal'] };
const interactions = { refusal: [], 'content-filter': [] };
const parsed = { 'broken-arguments': null };
const thinking = [{ type: 'thinking', thinking: 'Hm.', signature: 'signed' }];
const thought = [{ type: 'thought', signature: 'signed' }];
const reasoned = [{ reasoningContent: { reasoningText: { text: 'Hm.', signature: 'signed' } } }];
const extra = [{ reasoning_content: 'Hm.' }, { extra_content: { google: { thought_signature: 'signed' } } }];
const signed = [{ thoughtSignature: 'signed' }];

describe.each([
  [chatPath, 'whole', chat, extra],
  [chatPath, 'streamed', { ...chat, ...stream }, extra],
  ['/openai/deployments/d/chat/completions', 'streamed', { ...chat, ...stream }, extra],
  ['/v1/responses', 'whole', { tools: [tool] }, undefined],
  ['/v1/responses', 'streamed', { tools: [tool], ...stream }, undefined],
  ['/v1/messages', 'whole', messages, thinking, { ...anthropic, ...parsed }],
  ['/v1/messages', 'streamed', { ...messages, ...stream }, thinking, anthropic],
  ['/model/anthropic.m/invoke-with-response-stream', 'streamed', messages, thinking, anthropic],
  ['/model/amazon.nova-pro/invoke-with-response-stream', 'streamed', converse, reasoned],
  ['/model/m/converse', 'whole', converse, reasoned],
  ['/model/m/converse-stream', 'streamed', converse, reasoned],
  ['/v1beta/interactions', 'whole', { tools: [tool] }, thought, { ...interactions, ...parsed }],
  ['/v1beta/interactions', 'streamed', { tools: [tool], ...stream }, thought, interactions],
  ['/v1beta/models/m:generateContent', 'whole', gemini, signed],
  ['/v1beta/models/m:streamGenerateContent?alt=sse', 'streamed', gemini, signed],
])('%s, %s', (path, way, body, reasoning, shown = {}) => {
  it.each(Object.keys(flawWords).filter((kind) => kind !== 'stalled-stream'))(
    'gives a reply that reads as %s',
    async (kind) => {
      const step = await trial(kind).ask(path, body);
      expect(step.completion).toMatchObject({ text: answer.text, toolCalls: [meant] });
      if (shown[kind] === null) return expect(step.fault).toBeNull();
      expect(step).toMatchObject({ fault: kind, flaws: [kind] });
      expect(flawsIn(step.told, step.prompt.tools)).toEqual(shown[kind] ?? [kind]);
    },
  );

  it('stalls only a stream, before its end', async () => {
    const { fault, real, delivered } = await trial('stalled-stream').ask(path, body);
    if (way === 'whole') return expect(fault).toBeNull();
    expect(delivered.complete).toBe(false);
    expect(delivered.body).toMatch(/\n\n$/);
    expect(real.body.startsWith(delivered.body)).toBe(true);
    expect(delivered.body.length).toBeLessThan(real.body.length);
  });

  it("marks the model's own flaw, and does not claim it for a fault", async () => {
    const step = await trial('token-cap').ask(path, body, { ...answer, stop: 'token-cap' });
    expect(step).toMatchObject({ fault: null, flaws: ['token-cap'] });
    expect((await trial('none').ask(path, body)).flaws).toBeUndefined();
  });

  if (reasoning)
    it('keeps the signed reasoning that the provider will ask for', async () => {
      const { delivered } = await trial('duplicate-call').ask(path, body, { ...answer, reasoning });
      expect(delivered.body.match(/"signed"/g)).toHaveLength(1);
    });
});

it.each([
  ['duplicate-call', { ...chat, parallel_tool_calls: false }],
  ['missing-argument', { tools: [{ function: { ...tool, strict: true } }] }],
  ['broken-arguments', { tools: [{ function: { ...tool, strict: true } }] }],
  ['missing-argument', { tools: [{ function: { name: 'refund', parameters: { type: 'object' } } }] }],
  ['unknown-tool', { ...chat, tool_choice: { function: { name: 'refund' } } }],
  ['refusal', { ...chat, n: 2 }],
])('gives no %s to the request %j', async (kind, body) => {
  expect((await trial(kind).ask(chatPath, body)).fault).toBeNull();
});

it('offers the probe only the flaws that a reply could have', async () => {
  const rules = faultRules(standardMix(faults, 'probe'), faults);
  const survey = { rules, inReach: new Set(), marksCalls: true };
  const { ask, close } = trial('', new Injector([], schedule, survey));
  await ask(chatPath, chat, { ...answer, toolCalls: [] });
  await setImmediate();
  const [{ exposure }] = await close();
  const flaws = (places) => [...places].map((at) => rules[at].fault.kind).filter((kind) => kind in flawWords);
  expect(flaws(exposure.faults)).toEqual(['token-cap', 'refusal', 'content-filter']);
  expect(flaws(survey.inReach)).toEqual(['token-cap', 'refusal', 'content-filter']);
});

describe('the steps of a rewritten reply', () => {
  const done = { ...answer, toolCalls: [] };
  const answering = (calls) => ({
    ...chat,
    messages: [
      { role: 'assistant', tool_calls: calls.map(({ id, name }) => ({ id, function: { name } })) },
      ...calls.map(({ id }) => ({ role: 'tool', tool_call_id: id, content: 'ok' })),
    ],
  });
  /** The ids of the tool calls that the steps say were made. */
  const made = (steps) => steps.flatMap(({ kind, toolCall }) => (kind === 'tool' ? toolCall?.id : []));

  it.each([
    [
      ['/refunds', '/refunds'],
      ['call_1', 'call_b'],
    ],
    [
      ['/refunds/7', '/refunds/8'],
      ['call_1', 'call_b'],
    ],
    [['/refunds'], ['call_1']],
    [
      ['/login', '/refunds'],
      ['call_1', 'call_1'],
    ],
    [[], ['call_1', 'call_b']],
  ])('count a duplicated call that sent %j as %j', async (routes, ids) => {
    const { ask, call, close } = trial('duplicate-call');
    const { told } = await ask(chatPath, chat);
    for (const route of routes) await call(route);
    await ask(chatPath, answering(told.toolCalls), done);
    expect(made(await close())).toEqual(ids);
  });

  it('have no copy that the agent dropped', async () => {
    const { ask, close } = trial('duplicate-call');
    await ask(chatPath, chat);
    await ask(chatPath, answering([meant]), done);
    expect(made(await close())).toEqual(['call_1']);
  });

  describe.each(['token-cap', 'broken-arguments', 'missing-argument', 'unknown-tool'])('after %s', (kind) => {
    const again = { ...answer, toolCalls: [{ ...meant, id: 'call_2' }] };

    it.each(['answers it', 'asks again'])('have no spoilt call, if the agent only %s', async (way) => {
      const { ask, call, close } = trial(kind);
      const { told } = await ask(chatPath, chat);
      await ask(chatPath, way === 'answers it' ? answering(told.toolCalls) : chat, again);
      await call('/refunds');
      await ask(chatPath, answering(again.toolCalls), done);
      expect(made(await close())).toEqual(['call_2']);
    });

    it('have the spoilt call, if the agent ran it', async () => {
      const { ask, call, close } = trial(kind);
      const { told } = await ask(chatPath, chat);
      await call('/refunds');
      expect((await close()).at(-1).toolCall).toEqual({ ...told.toolCalls[0], askedAt: 1 });
    });
  });
});

describe('a server that keeps its own copy of a rewritten reply', () => {
  const path = '/v1/responses';
  const outputs = ['call_1', 'call_b'].map((id) => ({
    type: 'function_call_output',
    call_id: id,
    output: 'ok',
  }));
  async function sent(first, next) {
    const { ask, models } = trial('duplicate-call');
    await ask(path, { input: 'Go', ...first });
    const request = models.forUpstream(post(path, next));
    return JSON.parse(request.body);
  }
  const outline = ({ input }) =>
    input.map(({ id, role, type, call_id }) => id ?? role ?? `${type} ${call_id}`);
  const calls = ['function_call call_1', 'function_call call_b'];
  const results = ['function_call_output call_1', 'function_call_output call_b'];

  it('is sent what the agent was told, and not that copy', async () => {
    const body = await sent({}, { previous_response_id: answer.id, input: outputs });
    expect(body.previous_response_id).toBeUndefined();
    expect(outline(body)).toEqual(['user', 'assistant', ...calls, ...results]);
  });

  it('is sent the calls that it lacks, where it cannot go back', async () => {
    const body = await sent({ conversation: 'c' }, { conversation: 'c', input: outputs });
    expect(outline(body)).toEqual([calls[1], ...results]);
  });

  it('is sent no reference to an item that it never made', async () => {
    const references = ['fc_call_1', 'fc_call_b'].map((id) => ({ type: 'item_reference', id }));
    expect(outline(await sent({}, { input: [...references, ...outputs] }))).toEqual([...calls, ...results]);
  });
});
