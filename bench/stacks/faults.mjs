// Faults that strike the same place in every API. `partial` cuts an answer at half of its bytes, which is inside the
// text in one API and past its end in another.
import { Body } from '../../build/core/call.js';
import { isEventStream } from '../../build/core/headers.js';

const retryAfterMs = 1000;

const isModel = ({ kind }) => kind === 'model';
const asksForWrite = (call) =>
  isModel(call) && call.prompt.messages.every(({ role }) => role !== 'assistant');
const followsWrite = (call) => isModel(call) && !asksForWrite(call);

/** Answers this many model calls in a row with a 429, however long the agent waits between them. */
const refusing =
  (calls) =>
  async (call, _next, { linger }) => {
    let refused = 1;
    linger((later) =>
      isModel(later) && refused++ < calls ? later.protocol.refusal(429, retryAfterMs) : undefined,
    );
    return call.protocol.refusal(429, retryAfterMs);
  };

/** Stops after the events that `keep` picks: cleanly, as a proxy may that has lost its upstream, or with a broken connection. */
const ending =
  (keep, state = 'complete') =>
  async (call, next) => {
    const reply = await next();
    // A reply that is not streamed states its length, so it can only be cut by breaking the connection.
    if (!isEventStream(reply.headers)) return call.protocol.cutShort(reply);
    await reply.body.settled();
    const events = reply.body
      .bytes()
      .toString()
      .split(/(?<=\n\n)/);
    return { ...reply, body: Body.of(keep(events).join(''), state) };
  };

function before(events, pattern) {
  const at = events.findIndex((event) => pattern.test(event));
  if (at < 0) throw new Error(`no event of the stream matches ${pattern}`);
  return events.slice(0, at);
}

/** The script's text comes in pieces of 12 characters. "card" is whole in one, with smolagents' wrapping or without. */
const partOfAnswer = (events) => before(events, /card/);

export default {
  faults: [
    { kind: 'burst', appliesTo: followsWrite, inject: refusing(5) },
    // Only for patches that name it: stacks that back off would take many minutes over it.
    { kind: 'long-burst', appliesTo: followsWrite, inject: refusing(10) },
    {
      kind: 'cut-in-call',
      appliesTo: asksForWrite,
      inject: async (call, next) => call.protocol.cutShort(await next()),
    },
    {
      kind: 'cut-after-call',
      appliesTo: asksForWrite,
      inject: ending((events) =>
        // Gemini's API sends a call and the reason for stopping in one event.
        events.at(-1).includes('"functionCall"')
          ? events.map((event) => event.replace(',"finishReason":"STOP"', ''))
          : before(events, /"finish_reason":"|message_delta|response\.completed/),
      ),
    },
    { kind: 'cut-in-answer', appliesTo: followsWrite, inject: ending(partOfAnswer) },
    { kind: 'drop-in-answer', appliesTo: followsWrite, inject: ending(partOfAnswer, 'cut') },
  ],
};
