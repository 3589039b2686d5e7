import { randomUUID } from 'node:crypto';
import type { Operation } from 'fast-json-patch';
import { messageOf } from '../../../core/errors.ts';
import { asText, atPointer, isObject, type Json, type JsonObject, parseJson } from '../../../core/json.ts';
import {
  contentText,
  jsonEvents,
  listAt,
  type Preset,
  paragraphs,
  sentError,
  sentNo,
  textAt,
  withFields,
} from './preset.ts';

/** The Agent-User Interaction protocol, over server-sent events. The client keeps the messages and the state. */
export const agUi: Preset = {
  inputAt: '/messages',
  open() {
    const threadId = randomUUID();
    let messages: JsonObject[] = [];
    let state: Json | undefined;
    let interrupts: Json[] = [];
    return async (turn) => {
      messages.push({ id: randomUUID(), role: 'user', content: turn.input });
      const earlier = new Set(messages.map(({ id }) => id));
      const resume = interrupts.map((interrupt) => ({
        interruptId: textAt(interrupt, '/id'),
        status: 'resolved',
        payload: parseJson(turn.input) ?? turn.input,
      }));
      const run = {
        threadId,
        runId: randomUUID(),
        messages,
        state: {},
        tools: [],
        context: [],
        forwardedProps: {},
      };
      // The spec's `state` is only the first.
      const request = {
        ...withFields(run, turn),
        ...(state !== undefined && { state }),
        ...(resume.length > 0 && { resume }),
      };
      const { text: body } = await turn.post(request, { headers: { accept: 'text/event-stream' } });
      const events = jsonEvents(body);
      if (!events.some((event) => /^[A-Z_]+$/.test(textAt(event, '/type'))))
        return sentNo('AG-UI events', body);

      messages = withEvents(messages, events);
      const finished = events.findLast(({ type }) => type === 'RUN_FINISHED');
      interrupts = listAt(finished, '/outcome/interrupts');
      const replies = messages
        .filter(({ id, role }) => role === 'assistant' && !earlier.has(id))
        .map(({ content }) => contentText(content));
      const result = finished?.result ?? null;
      const text =
        paragraphs([...replies, ...interrupts.map((each) => textAt(each, '/message'))]) ||
        asText(result ?? '');
      try {
        state = await stateAfter(request.state ?? {}, events);
      } catch (error) {
        return {
          text,
          problem: `sent a STATE_DELTA that does not apply: ${messageOf(error).split('\n')[0]}`,
        };
      }
      return { text, data: { state, result }, problem: problemIn(events, finished) };
    };
  },
};

function problemIn(events: readonly JsonObject[], finished: JsonObject | undefined): string | undefined {
  const error = events.find(({ type }) => type === 'RUN_ERROR');
  if (error) return sentError(error);
  if (!finished) return 'ended its stream with no RUN_FINISHED';
  return atPointer(finished, '/outcome/type') === 'cancelled' ? 'cancelled its run' : undefined;
}

/** The history after a run. A chunk with no id goes on from the chunk before it. */
function withEvents(history: readonly JsonObject[], events: readonly JsonObject[]): JsonObject[] {
  let messages = [...history];
  const calls = new Map<string, { name: string; arguments: string }>();
  const latest = { message: '', call: '' };
  function messageFor(id: string, role = 'assistant'): JsonObject {
    const message = messages.find((each) => each.id === id) ?? { id, role };
    if (!messages.includes(message)) messages.push(message);
    return message;
  }

  for (const event of events) {
    const field = (name: string): string => textAt(event, `/${name}`);
    const type = field('type');
    if (type === 'MESSAGES_SNAPSHOT') messages = listAt(event, '/messages').filter((each) => isObject(each));
    else if (type.startsWith('TEXT_MESSAGE_')) {
      latest.message = field('messageId') || latest.message;
      const message = messageFor(latest.message, field('role') || undefined);
      message.content = contentText(message.content) + field('delta');
    } else if (type === 'TOOL_CALL_RESULT')
      messages.push({
        id: field('messageId'),
        role: 'tool',
        toolCallId: field('toolCallId'),
        content: event.content ?? '',
      });
    else if (type.startsWith('TOOL_CALL_')) {
      const id = field('toolCallId') || latest.call;
      const call = calls.get(id) ?? { name: field('toolCallName'), arguments: '' };
      call.arguments += field('delta');
      latest.call = id;
      if (calls.has(id)) continue;
      calls.set(id, call);
      const parent = messageFor(field('parentMessageId') || id);
      parent.toolCalls = [...listAt(parent, '/toolCalls'), { id, type: 'function', function: call }];
    }
  }
  return messages;
}

async function stateAfter(first: Json, events: readonly JsonObject[]): Promise<Json> {
  let state = first;
  for (const event of events) {
    if (event.type === 'STATE_SNAPSHOT') state = event.snapshot ?? null;
    if (event.type !== 'STATE_DELTA') continue;
    const { applyPatch } = await import('fast-json-patch');
    state = applyPatch(state, listAt(event, '/delta') as unknown as Operation[], true, false).newDocument;
  }
  return state;
}
