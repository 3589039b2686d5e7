import { asText, atPointer, isObject, type Json, type JsonObject, parseJson } from '../../../core/json.ts';
import type { Message } from '../../../core/model.ts';
import { placeholdersIn, type Scope } from '../../../core/template.ts';
import { clipped } from '../../../core/text.ts';
import { sentEvents } from '../../stream-events.ts';
import { filled } from '../encoding.ts';
import type { WebReply } from '../request.ts';

/** A protocol that chat apps speak: what a client sends in each turn, and how it reads the reply. */
export interface Preset {
  /** A JSON Pointer to the user's words in a request. A spec that writes that field says where the input goes. */
  inputAt: string;
  /** Begins a conversation, which shares nothing with any other. */
  open(): (turn: ChatTurn) => Promise<Said>;
}

export interface ChatTurn {
  /** The user's latest message. */
  input: string;
  messages: readonly Message[];
  url: URL;
  /** The spec's `body`, with its placeholders still in it. */
  fields: JsonObject;
  scope: Scope;
  /** Sends JSON. If the last reply of a turn has a status outside 2xx, that decides how the turn ended. */
  post(
    body: Json,
    options?: { url?: URL; headers?: Record<string, string>; isPoll?: boolean },
  ): Promise<WebReply>;
  signal: AbortSignal;
}

export interface Said {
  /** All that the agent said to the user, even if it then failed. */
  text: string;
  /** What the protocol carries beside the text, such as a graph's state. `output` may point into it. */
  data?: Json;
  /** Why the turn failed. It can follow "the agent". */
  problem?: string;
}

/** A preset's request with the spec's fields. Maps are merged, but one that holds the input takes the preset's place. */
export function withFields(request: JsonObject, { fields, scope, messages }: ChatTurn): JsonObject {
  function merged(ours: JsonObject, theirs: JsonObject): JsonObject {
    const added = Object.entries(theirs).map(([key, template]): [string, Json] => {
      const own = ours[key];
      const merges = isObject(own) && isObject(template) && !(holdsInput(template) && 'messages' in own);
      return [key, merges ? merged(own, template) : filled(template, scope, messages)];
    });
    return { ...ours, ...Object.fromEntries(added) };
  }
  return merged(request, fields);
}

function holdsInput(template: Json): boolean {
  return placeholdersIn(template).some(({ name }) => name === 'input' || name === 'messages');
}

/** The objects in a body of server-sent events. */
export function jsonEvents(body: string): JsonObject[] {
  return sentEvents(body)
    .map(({ text }) => parseJson(text))
    .filter((data) => isObject(data));
}

/** The text at a JSON Pointer, or none. */
export function textAt(value: Json | undefined, pointer: string): string {
  const text = atPointer(value, pointer);
  return typeof text === 'string' ? text : '';
}

export function listAt(value: Json | undefined, pointer: string): Json[] {
  const list = atPointer(value, pointer);
  return Array.isArray(list) ? list : [];
}

/** A message's content, which is a text or a list of parts. */
export function contentText(content: Json | undefined): string {
  if (!Array.isArray(content)) return typeof content === 'string' ? content : '';
  return content.map((part) => (typeof part === 'string' ? part : textAt(part, '/text'))).join('');
}

/** Several messages as one answer. */
export function paragraphs(texts: readonly string[]): string {
  return texts.filter((text) => text.trim()).join('\n\n');
}

export function sentError(error: Json | undefined): string {
  return `sent an error: ${clipped(asText(atPointer(error, '/message') ?? error ?? ''), 200)}`;
}

/** For a reply in some other format. `wanted` is as in "chat completion". */
export function sentNo(wanted: string, body: string): Said {
  return { text: '', problem: `sent no ${wanted}: ${clipped(body.trim(), 200)}` };
}
