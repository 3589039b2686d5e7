import { expect, it } from 'vitest';
import { textReply } from '../content.ts';
import { ModelCalls } from './model-calls.ts';
import { parsed } from './protocol.ts';
import { answer, post, sse, written } from './requests.fixture.ts';

it('reads a tool call that a resumed stream gives only the end of', () => {
  const calls = new ModelCalls();
  const piece = (event_id, text) => ({
    event_id,
    index: 0,
    delta: { type: 'arguments_delta', arguments: text },
  });
  const begun = sse(
    { interaction: { id: 'i', status: 'in_progress' } },
    { index: 0, step: { type: 'function_call', id: 'c', name: 'wipe' } },
    piece('1', '{"all"'),
    piece('2', ':tr'),
  );
  const asked = post('/v1beta/interactions', { background: true, stream: true });
  const reply = textReply(200, 'text/event-stream', `${begun}data: {"cut`);
  calls.remember(asked, reply);
  const { job } = calls.protocolFor(asked).otherCalls(asked, { ...reply, body: begun });
  expect(job).toEqual({ id: 'i', pending: true });

  const poll = { method: 'GET', path: '/v1beta/interactions/i?stream=true&last_event_id=1', headers: [] };
  const end = { event_type: 'interaction.completed', interaction: { id: 'i', status: 'requires_action' } };
  const said = calls
    .protocolFor(poll)
    .completion(sse(piece('2', ':tr'), piece('3', 'ue}'), end), reply.headers);
  expect(said.toolCalls).toEqual([{ id: 'c', name: 'wipe', arguments: { all: true } }]);
});

it.each([
  [{ tools: [{ type: 'function' }] }, false],
  [{ tools: [{ type: 'function' }, { type: 'mcp' }] }, true],
  [{ tools: [{ type: 'function' }], prompt: { id: 'p' } }, true],
])('takes a queued reply to %j as unread only if the provider could run a tool', (body, isUnread) => {
  const request = post('/responses', { ...body, background: true });
  const reply = { status: 200, headers: [], body: '{"id":"r","status":"queued","output":[]}' };
  expect(Boolean(new ModelCalls().protocolFor(request).otherCalls(request, reply).unread)).toBe(isUnread);
});

/** Sends these requests to Responses, and empties each reply. Gives what the upstream and the record get of `last`. */
async function afterRewrite(bodies, last) {
  const calls = new ModelCalls();
  for (const [at, body] of bodies.entries()) {
    const [request, reply] = [
      post('/responses', body),
      written({ ...answer, id: `r${at}` }, '/responses', body),
    ];
    calls.remember(request, reply);
    await calls.protocolFor(request).emptied(reply, { request });
  }
  const request = post('/responses', last);
  const { messages } = calls.protocolFor(request).read(request).prompt;
  return { sent: parsed(calls.forUpstream(request)).body, recorded: messages.map(({ content }) => content) };
}

const user = (content) => ({ role: 'user', content });

it('goes on from before any number of emptied replies', async () => {
  const earlier = [
    { previous_response_id: 'kept', input: 'a' },
    { previous_response_id: 'r0', input: 'b' },
  ];
  expect(await afterRewrite(earlier, { previous_response_id: 'r1', input: 'c' })).toEqual({
    sent: { previous_response_id: 'kept', input: ['a', 'b', 'c'].map(user) },
    recorded: ['a', 'b', 'c'],
  });
  const retry = { previous_response_id: 'kept', input: 'a' };
  expect((await afterRewrite(earlier, retry)).sent).toEqual(retry);
});

it("answers an emptied reply's calls in a conversation that the server keeps, and records no such result", async () => {
  expect(
    await afterRewrite([{ conversation: 'c', input: 'a' }], { conversation: 'c', input: 'b' }),
  ).toMatchObject({
    sent: { conversation: 'c', input: [{ type: 'function_call_output', call_id: 'call_1' }, user('b')] },
    recorded: ['a', 'b'],
  });
});
