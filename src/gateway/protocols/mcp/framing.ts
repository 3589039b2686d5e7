import { createParser } from 'eventsource-parser';
import { applyEdits, modify } from 'jsonc-parser';
import type { HttpRequest, Reply } from '../../../core/call.ts';
import { Body } from '../../../core/call.ts';
import { header, isEventStream } from '../../../core/headers.ts';
import type { HeaderList } from '../../../core/step.ts';
import { decodedText, textReply } from '../content.ts';
import { type Id, type Message, parseMessage } from './message.ts';

// How Streamable HTTP carries messages: one to a POST, and in the reply either one as JSON or many as events.

const parsed = new WeakMap<Uint8Array, Message | undefined>();

/** The message that a request posts. Several parts of the gateway ask, and it is parsed once. */
export function messageIn({ method, headers, body }: HttpRequest): Message | undefined {
  if (method !== 'POST') return undefined;
  if (!parsed.has(body)) parsed.set(body, parseMessage(decodedText(body, headers)));
  return parsed.get(body);
}

/** The messages in as much of a reply as has arrived. */
export function messagesIn({ headers, body }: Reply): Message[] {
  const text = decodedText(body.bytes(), headers);
  const texts = isEventStream(headers) ? [] : [text];
  if (texts.length === 0) createParser({ onEvent: ({ data }) => texts.push(data) }).feed(text);
  return texts.flatMap((each) => parseMessage(each) ?? []);
}

/** Waits for the first message of a reply that is wanted. Undefined if the reply ends without one. */
export async function firstMessage(
  reply: Reply,
  wanted: (message: Message) => boolean,
): Promise<Message | undefined> {
  if (!isEventStream(reply.headers)) {
    await reply.body.settled();
    return messagesIn(reply).find(wanted);
  }
  const messages: Message[] = [];
  const parser = createParser({ onEvent: ({ data }) => messages.push(...[parseMessage(data) ?? []].flat()) });
  const decoder = new TextDecoder();
  // A piece of a compressed stream means nothing without those before it.
  const compressed = header(reply.headers, 'content-encoding') !== undefined;
  for await (const bytes of reply.body) {
    if (!compressed) parser.feed(decoder.decode(bytes, { stream: true }));
    const found = (compressed ? messagesIn(reply) : messages.splice(0)).find(wanted);
    if (found) return found;
  }
  return undefined;
}

export function eventOf(text: string): Buffer {
  return Buffer.from(`event: message\ndata: ${text}\n\n`);
}

/** An event stream with nothing in it yet. */
export function openStream(headers: HeaderList = []): Reply {
  return {
    status: 200,
    headers: [['content-type', 'text/event-stream'], ['cache-control', 'no-cache'], ...headers],
    body: new Body(),
  };
}

/** A reply of one message. */
export function plainReply(text: string, headers: HeaderList = []): Reply {
  return textReply(200, 'application/json', text, headers);
}

/** A message's text with another id at `path`, and every other byte as it was. */
export function withId(text: string, id: Id, path: readonly string[] = ['id']): string {
  return applyEdits(text, modify(text, [...path], id, {}));
}
