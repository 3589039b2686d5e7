import { request } from 'node:http';
import { codeOf, messageOf } from '../core/errors.ts';
import { endToEndHeaders } from '../core/headers.ts';
import { asText, atPointer, isObject, type Json, mapValues, parseJson } from '../core/json.ts';
import type { HeaderList } from '../core/step.ts';
import { expandJson, placeholdersIn } from '../core/template.ts';
import { clipped } from '../core/text.ts';
import { decoded } from '../gateway/protocols/content.ts';
import type { TurnContext } from './agent-kind.ts';
import { sentEvents } from './stream-events.ts';

export type Delivery =
  | { type: 'reply'; status: number; headers: HeaderList; text: string }
  /** `unsent`: the agent never got the request. `broken`: it did, and no whole reply came. */
  | { type: 'unsent' | 'broken'; reason: string };

export interface Posting {
  /** Never rejects. */
  delivery: Promise<Delivery>;
  connected(): boolean;
  cancel(): void;
}

const largestReplyBytes = 16 * 1024 * 1024;

/** One POST on a connection of its own, so that a failure to connect is never mistaken for the agent's. */
export async function post(url: URL, headers: Record<string, string>, body: string): Promise<Posting> {
  const secure = url.protocol === 'https:';
  const send = secure ? (await import('node:https')).request : request;
  const outgoing = send(url, { method: 'POST', headers, agent: false });
  let connected = false;
  outgoing.once('socket', (socket) =>
    socket.once(secure ? 'secureConnect' : 'connect', () => {
      connected = true;
    }),
  );
  const delivery = new Promise<Delivery>((resolve) => {
    const fail = (error: unknown): void =>
      resolve(
        connected
          ? {
              type: 'broken',
              reason: `broke off before its reply was whole (${codeOf(error) ?? messageOf(error)})`,
            }
          : { type: 'unsent', reason: messageOf(error) },
      );
    outgoing.on('error', fail).once('response', (incoming) => {
      const chunks: Buffer[] = [];
      let size = 0;
      incoming.on('error', fail).on('data', (bytes: Buffer) => {
        chunks.push(bytes);
        size += bytes.length;
        if (size <= largestReplyBytes) return;
        resolve({ type: 'broken', reason: 'sent over 16 MB' });
        outgoing.destroy();
      });
      incoming.once('end', () => {
        const headers = endToEndHeaders(incoming.rawHeaders);
        const text = decoded(Buffer.concat(chunks), headers)?.toString();
        resolve(
          text === undefined
            ? { type: 'broken', reason: 'sent a body that does not decompress' }
            : { type: 'reply', status: incoming.statusCode ?? 0, headers, text },
        );
      });
    });
  });
  outgoing.end(body);
  return { delivery, connected: () => connected, cancel: () => outgoing.destroy() };
}

const history = '${messages}';

/** The body of one turn's POST, from the agent's `preset` and `body`. */
export function bodyOf(
  { preset, body }: { preset?: string; body?: Json },
  { scope, messages, conversing }: TurnContext,
): Json {
  const said = messages.map(({ role, content }) => ({ role, content }));

  /** `${messages}` alone is the list, and as an item of a list it is spread into it. */
  function fill(template: Json): Json {
    if (template === history) return said;
    if (Array.isArray(template)) return template.flatMap((item) => (item === history ? said : [fill(item)]));
    return isObject(template) ? mapValues(template, fill) : expandJson(template, scope);
  }

  if (!preset) return fill(body ?? { input: '${input}', ...(conversing && { messages: history }) });
  const { messages: own = history, ...fields } = isObject(body) ? body : {};
  const reads = (name: string) => (value: Json) => placeholdersIn(value).some((each) => each.name === name);
  // Messages written for one turn, such as a system prompt and the input, get the earlier turns before the input.
  const chat =
    Array.isArray(own) && !reads('messages')(own)
      ? own.flatMap((item, at) => [
          ...(at === own.findLastIndex(reads('input')) ? said.slice(0, -1) : []),
          fill(item),
        ])
      : fill(own);
  return { messages: chat, ...mapValues(fields, fill) };
}

/** Whether the body holds the input though no template of the user's asks for it. */
export function addsInput({ preset, body }: { preset?: string; body?: Json }): boolean {
  return preset ? !(isObject(body) && 'messages' in body) : body === undefined;
}

/** The text of an OpenAI-compatible chat reply, or what is wrong with it. */
export function chatText(body: string, streamed: boolean): { text: string } | { problem: string } {
  const data = streamed ? sentEvents(body).map(({ text }) => text) : [body];
  const parts = data.map((text) => parseJson(text) ?? null);
  const error = parts.map((part) => atPointer(part, '/error')).find(Boolean);
  if (error)
    return { problem: `sent an error: ${clipped(asText(atPointer(error, '/message') ?? error), 200)}` };

  const choices = parts.flatMap((part) => atPointer(part, '/choices/0') ?? []);
  const messages = choices.flatMap((choice) => atPointer(choice, streamed ? '/delta' : '/message') ?? []);
  if (messages.length === 0) return { problem: `sent no chat completion: ${clipped(body.trim(), 200)}` };
  if (streamed && parts.some((part, at) => part === null && data[at] !== '[DONE]'))
    return { problem: 'sent an event that is not JSON' };
  if (streamed && !data.includes('[DONE]') && !choices.some((choice) => atPointer(choice, '/finish_reason')))
    return { problem: 'ended its stream with neither a finish_reason nor [DONE]' };
  return { text: messages.map((message) => textOf(atPointer(message, '/content'))).join('') };
}

function textOf(content: Json | undefined): string {
  if (Array.isArray(content)) return content.map((part) => textOf(atPointer(part, '/text'))).join('');
  return typeof content === 'string' ? content : '';
}
