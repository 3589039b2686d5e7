import { createParser } from 'eventsource-parser';
import { Body } from '../../core/body.ts';
import { type HttpRequest, isSuccess, type Protocol, type Reply } from '../../core/call.ts';
import { isEventStream } from '../../core/headers.ts';
import { isObject, type Json, type JsonObject, parseJson } from '../../core/json.ts';
import type { Completion, Prompt } from '../../core/model.ts';
import type { HeaderList } from '../../core/step.ts';
import { unknownUsage } from '../../core/usage.ts';
import { decoded, jsonReply, retryHeaders, wholeBody } from '../content.ts';
import { cutInHalf, garble } from '../damage.ts';
import { routeOf } from '../http.ts';

/** A request to a model, with its body parsed. */
export interface ModelRequest {
  path: string;
  body: JsonObject;
}

export interface ServerEvent {
  event?: string;
  /** Text is sent as it is, anything else as JSON. */
  data: Json;
}

/** One provider's wire format. Readers take whatever a server sent, so they must not throw. */
export interface ModelApi {
  /** Tested against the path of a POST, without its query. */
  path: RegExp;
  readPrompt(request: ModelRequest): Prompt;
  readReply(body: Json): Completion | undefined;
  readStream(events: Json[]): Completion | undefined;
  /** A body, or the events of a stream if the request asked for one. */
  write(completion: Completion, request: ModelRequest): { body: Json } | { events: ServerEvent[] };
  errorBody(status: number): Json;
}

export interface ModelProtocol extends Protocol {
  handles(request: HttpRequest): boolean;
  /** Answers a request with this completion, as the provider would. */
  reply(completion: Completion, request: HttpRequest): Reply;
}

export function modelProtocol(api: ModelApi): ModelProtocol {
  function completion(text: string, headers: HeaderList): Completion | undefined {
    return isEventStream(headers) ? api.readStream(eventsIn(text)) : api.readReply(parseJson(text) ?? null);
  }

  function reply(said: Completion, request: HttpRequest): Reply {
    const written = api.write(said, parsed(request));
    return 'body' in written ? jsonReply(200, written.body) : streamReply(written.events);
  }

  return {
    completion,
    reply,
    handles: ({ method, path }) => method === 'POST' && api.path.test(path.split('?')[0] ?? ''),
    read: (request) => ({
      kind: 'model',
      name: routeOf(request),
      effect: 'none',
      arguments: null,
      prompt: api.readPrompt(parsed(request)),
    }),
    refusal: (status, retryAfterMs) => jsonReply(status, api.errorBody(status), retryHeaders(retryAfterMs)),
    cutShort: async (real) => cutInHalf(real, await wholeBody(real)),
    garbled: async (real) => garble(real, await wholeBody(real)),
    async emptied(real, { request }) {
      const text = isSuccess(real) ? (await wholeBody(real))?.toString() : undefined;
      const said = text === undefined ? undefined : completion(text, real.headers);
      if (!said?.text && !said?.toolCalls.length) return real;
      return reply({ text: '', toolCalls: [], usage: said?.usage ?? unknownUsage }, request);
    },
    // A model's reply has a fixed shape that SDKs validate; only tools' replies are respelt.
    rewritten: async (real) => real,
  };
}

function parsed({ path, body, headers }: HttpRequest): ModelRequest {
  const data = parseJson(decoded(body, headers)?.toString() ?? '');
  return { path, body: isObject(data) ? data : {} };
}

function eventsIn(text: string): Json[] {
  const events: Json[] = [];
  createParser({ onEvent: ({ data }) => events.push(parseJson(data) ?? data) }).feed(text);
  return events;
}

function streamReply(events: ServerEvent[]): Reply {
  const body = new Body();
  for (const { event, data } of events) {
    const name = event ? `event: ${event}\n` : '';
    body.push(Buffer.from(`${name}data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`));
  }
  body.close('complete');
  const headers: HeaderList = [
    ['content-type', 'text/event-stream'],
    ['cache-control', 'no-cache'],
  ];
  return { status: 200, headers, body };
}
