import { type HttpRequest, isSuccess, type Protocol, type Reply } from '../../../core/call.ts';
import { isEventStream } from '../../../core/headers.ts';
import type { Json, JsonObject } from '../../../core/json.ts';
import type { Completion, Prompt } from '../../../core/model.ts';
import { decodedText } from '../content.ts';
import { routeOf } from '../http.ts';
import { textAt } from './fields.ts';
import { modelApiFor, pollOf } from './index.ts';
import type { Answer, ModelApi, Turn } from './model-api.ts';
import { modelProtocol, parsed, withJson, writeReply } from './protocol.ts';
import { type ParsedReply, readReply } from './read-reply.ts';
import { otherEndpoints } from './side-calls.ts';

interface KeptCall {
  api: ModelApi;
  request: HttpRequest;
  /** Its own reply, or the latest poll's. */
  reply: Reply;
  /** The events before those of `reply`, if that resumed a stream. */
  before: string;
  // These are read when first needed.
  body?: JsonObject;
  id?: string | undefined;
  final?: ParsedReply;
  /** What the agent got in place of the reply, if a fault rewrote it. */
  given?: Json | undefined;
}

/** What a poll is about. */
export interface Polled {
  api: ModelApi;
  id: string;
  cancels: boolean;
  /** The request that began it, asking for the reply in the form that the poll does. */
  request: HttpRequest;
  prompt(): Prompt;
  /** Undefined while the model is at work. */
  completion: Completion | undefined;
}

/** One trial's calls to one model. It remembers them, since a request may name an earlier reply and not repeat it. */
export class ModelCalls {
  readonly #calls: KeptCall[] = [];

  protocolFor(request: HttpRequest): Protocol {
    const api = modelApiFor(request);
    if (api) return this.#protocol(api);
    const call = this.#polledBy(request);
    if (!call) return otherEndpoints;
    return pollProtocol(this.#protocol(call.api), askedAgain(call, request), eventsBefore(request, call));
  }

  /** Undefined unless the request polls a call of this trial. */
  polled(request: HttpRequest): Polled | undefined {
    const [poll, call] = [pollOf(request), this.#polledBy(request)];
    if (!poll || !call) return undefined;
    const earlier = (): Turn[] => this.#turns(call.api, this.#calls.indexOf(call));
    return {
      ...poll,
      request: askedAgain(call, request),
      prompt: () => call.api.readPrompt(parsed(call.request), earlier),
      completion: call.final?.completion,
    };
  }

  /** Call this as soon as the reply begins: the agent may act on its last event before the stream closes. */
  remember(request: HttpRequest, reply: Reply): void {
    if (!isSuccess(reply)) return;
    const api = modelApiFor(request);
    if (api) return void this.#calls.push({ api, request, reply, before: '' });
    const call = this.#polledBy(request);
    if (call) Object.assign(call, { before: eventsBefore(request, call), reply, given: undefined });
  }

  /** The request as a real server must get it. The server has kept replies that the agent never saw. */
  forUpstream(request: HttpRequest): HttpRequest {
    const api = this.#calls.some(({ given }) => given) ? modelApiFor(request) : undefined;
    if (!api?.afterRewrite) return request;
    const { body } = parsed(request);
    const fitted = api.afterRewrite(body, this.#turns(api));
    return fitted === body ? request : withJson(request, fitted);
  }

  #protocol(api: ModelApi): Protocol {
    return modelProtocol(api, {
      earlier: () => this.#turns(api),
      rewrote: (id, given) => {
        const call = this.#find(api, id);
        if (call) call.given = given;
      },
    });
  }

  #polledBy(request: HttpRequest): KeptCall | undefined {
    const poll = pollOf(request);
    return poll && this.#find(poll.api, poll.id);
  }

  #find(api: ModelApi, id: string): KeptCall | undefined {
    return this.#calls.findLast((call) => {
      if (call.api === api) replyTo(call);
      return call.id !== undefined && call.api === api && [call.id, encodeURIComponent(call.id)].includes(id);
    });
  }

  /** Answers a request as the provider would, which knows the calls before it. */
  reply(api: ModelApi, answer: Answer, request: HttpRequest): Reply {
    return writeReply(api, answer, request, () => this.#turns(api));
  }

  #turns(api: ModelApi, end?: number): Turn[] {
    return this.#calls
      .slice(0, end)
      .filter((call) => call.api === api)
      .map((call) => {
        call.body ??= parsed(call.request).body;
        const reply = replyTo(call).body;
        return call.given
          ? { request: call.body, reply: call.given, withheld: reply }
          : { request: call.body, reply };
      });
  }
}

function replyTo(call: KeptCall): ParsedReply {
  if (call.final) return call.final;
  const read = readReply(call.api, textOf(call), call.reply.headers);
  call.id ??= textAt(read.body, '/id');
  if (read.finished && read.completion && call.reply.body.state !== 'open') call.final = read;
  return read;
}

function textOf({ before, reply }: KeptCall): string {
  return before + decodedText(reply.body.bytes(), reply.headers);
}

/** A stream that is resumed leaves out what came before, which may be the start of a tool call. */
function eventsBefore({ path }: HttpRequest, call: KeptCall): string {
  const resumes = /[?&](last_event_id|starting_after)=/.test(path) && isEventStream(call.reply.headers);
  return (resumes && /^.*\n\r?\n/s.exec(textOf(call))?.[0]) || '';
}

function askedAgain({ request }: KeptCall, { path }: HttpRequest): HttpRequest {
  return withJson(request, {
    ...parsed(request).body,
    background: true,
    stream: /[?&]stream=true/i.test(path),
  });
}

/** A poll says nothing itself, so its replies are read and written as those to the request that was `asked`. */
function pollProtocol(protocol: Protocol, asked: HttpRequest, before: string): Protocol {
  const { completion, otherCalls, serverError, emptied, planted, draft, streams } = protocol;
  return {
    ...protocol,
    read: (request) => ({
      kind: 'model',
      name: routeOf(request),
      effect: 'none',
      arguments: null,
      continues: routeOf(asked),
      poll: true,
    }),
    completion: (text, headers) => completion?.(before + text, headers),
    otherCalls: (_, reply) => otherCalls?.(asked, { ...reply, body: before + reply.body }) ?? {},
    serverError: serverError && ((_, ...rest) => serverError(asked, ...rest)),
    emptied: (real, call) => emptied(real, { ...call, request: asked }),
    draft: draft && ((real, _, flaw) => draft(real, asked, flaw)),
    streams: streams && (() => streams(asked)),
    planted: planted && ((real, plant, call) => planted(real, plant, { ...call, request: asked })),
  };
}
