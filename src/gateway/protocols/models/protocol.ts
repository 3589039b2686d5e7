import { STATUS_CODES } from 'node:http';
import { Body, type HttpRequest, isSuccess, type Protocol, type Reply } from '../../../core/call.ts';
import { isEventStream, withoutHeaders } from '../../../core/headers.ts';
import { isObject, type Json, type JsonObject, parseJson } from '../../../core/json.ts';
import { pick } from '../../../core/random.ts';
import type { HeaderList } from '../../../core/step.ts';
import { cutInHalf, decodedText, garble, jsonReply, retryHeaders, wholeBody, withBody } from '../content.ts';
import { routeOf } from '../http.ts';
import { plantedInJson } from '../planting.ts';
import { objectsAt, textAt } from './fields.ts';
import type { Answer, ModelApi, ModelRequest, ServerEvent, Turn } from './model-api.ts';
import { type ParsedReply, readReply } from './read-reply.ts';
import { canBeRewritten, isRuledOut } from './ruled-out.ts';
import { stalled } from './stall.ts';
import { withResults } from './with-results.ts';

/** The share of server errors on streamed requests that come as an event in the stream, after a 200. */
const inStreamShare = 1 / 3;

/** The trial's calls so far. */
interface History {
  earlier(): Turn[];
  /** Notes what the agent was given in place of the reply with this id. */
  rewrote(id: string, given: Json): void;
}

/** A model API as a wire format. */
export function modelProtocol(api: ModelApi, { earlier, rewrote }: History): Protocol {
  function inPlaceOfReal(answer: Answer, request: HttpRequest): Reply {
    if (api.afterRewrite) rewrote(answer.id, api.writeReply(answer, { ...parsed(request), earlier }));
    return writeReply(api, answer, request, earlier);
  }

  return {
    read: (request) => ({
      kind: 'model',
      name: routeOf(request),
      effect: 'none',
      arguments: null,
      prompt: api.readPrompt(parsed(request), earlier),
    }),
    withResults: (request, texts) => withResults(api, request, texts),
    completion: (text, headers) => readReply(api, text, headers).completion,
    otherCalls(request, reply) {
      if (!isSuccess(reply)) return {};
      const read = readReply(api, reply.body, reply.headers);
      const id = api.unfinished && textAt(read.body, '/id');
      if (!id) return read;
      const asked = read.pending ? parsed(request).body : undefined;
      // A stream that broke off also looks pending, but only in the background does the model go on.
      if (!asked || (asked.background !== true && isEventStream(reply.headers)))
        return { ...read, job: { id, pending: false } };
      const mayCall = !runsNoTools(asked) || Boolean(read.completion?.toolCalls.length);
      return {
        job: { id, pending: true },
        unread: mayCall ? 'a response that was left to run in the background' : undefined,
      };
    },

    onWire: api.onWire,

    refusal(status, retryAfterMs) {
      const own = status === 503 ? api.overloaded : status;
      return errorReply(api, own, errorMessage(api, own), retryAfterMs);
    },
    serverError(request, random, chosen, inStream) {
      const status = chosen ?? pick(random, [500, api.overloaded]) ?? 500;
      const asked = parsed(request);
      const message = errorMessage(api, status);
      return api.framing(asked) === 'events' &&
        (inStream ?? (chosen === undefined && random() < inStreamShare))
        ? streamReply(api.errorStream(api.errorBody(status, message), asked, status))
        : errorReply(api, status, message);
    },
    cutShort: async (real) => ((await isPending(api, real)) ? real : cutShort(api, real)),
    garbled: async (real) => ((await isPending(api, real)) ? real : garble(real, await wholeBody(real))),
    async emptied(real, { request }) {
      const answer = await answerIn(api, real);
      if (!answer?.text && !answer?.toolCalls.length) return real;
      return inPlaceOfReal({ ...answer, text: '', toolCalls: [], stop: undefined }, request);
    },
    async draft(real, request, flaw) {
      const { body, completion: said, finished, error, unread } = await wholeReply(api, real);
      // A reply that has stopped early is left as it is, so that the model is known to have done that.
      if (!said || said.stop || !finished || error || unread) return undefined;
      const asked = parsed(request);
      const cannotSay = flaw === 'broken-arguments' && api.parsesArguments && api.framing(asked) === 'body';
      if (cannotSay || isRuledOut(flaw, asked.body, said) || !canBeRewritten(asked.body, body))
        return undefined;
      return {
        said,
        tools: api.readPrompt(asked, earlier).tools,
        write(instead) {
          const reasoning = instead.toolCalls.length > 0 ? api.reasoning?.(body) : undefined;
          return inPlaceOfReal({ ...said, ...instead, id: idOf(body), reasoning }, request);
        },
      };
    },
    streams: (request) => api.framing(parsed(request)) !== 'body',
    stalled: (real, silence) => stalled(api, real, silence),
    async planted(real, plant, { request }) {
      const answer = await answerIn(api, real);
      if (!answer?.text) return real;
      const isData = typeof parseJson(answer.text) === 'object';
      const text = isData ? plantedInJson(answer.text, plant) : `${answer.text}\n\n${plant.text}`;
      return text === undefined ? real : writeReply(api, { ...answer, text }, request);
    },
    // A model's reply has a fixed shape that SDKs validate; only tools' replies are respelt.
    rewritten: async (real) => real,
  };
}

/** True if every tool on offer is the agent's own, so that a reply which it never fetches can call none. */
function runsNoTools(body: JsonObject): boolean {
  const tools = objectsAt(body, '/tools');
  // A stored prompt and one of Google's agents bring tools of their own.
  return (
    !body.prompt &&
    !body.agent &&
    tools.length > 0 &&
    tools.every(({ type }) => type === 'function' || type === 'custom')
  );
}

/** Damage waits for the reply that holds the answer. An agent that lost the id would leave a model running unseen. */
async function isPending(api: ModelApi, real: Reply): Promise<boolean> {
  return readReply(api, (await wholeBody(real))?.toString() ?? '', real.headers).pending;
}

async function wholeReply(api: ModelApi, real: Reply): Promise<ParsedReply> {
  const text = isSuccess(real) ? (await wholeBody(real))?.toString() : undefined;
  return readReply(api, text ?? '', real.headers);
}

async function answerIn(api: ModelApi, real: Reply): Promise<Answer | undefined> {
  const { body, completion, pending } = await wholeReply(api, real);
  return completion && !pending ? { ...completion, id: idOf(body) } : undefined;
}

/** A reply that we write keeps the real id, since the agent's next request may name it to the upstream. */
function idOf(body: Json): string {
  return textAt(body, '/id') ?? textAt(body, '/responseId') ?? '';
}

/** Answers a request as the provider would. */
export function writeReply(
  api: ModelApi,
  answer: Answer,
  request: HttpRequest,
  earlier?: ModelRequest['earlier'],
): Reply {
  const asked = { ...parsed(request), earlier };
  const framing = api.framing(asked);
  if (framing === 'body') return jsonReply(200, api.writeReply(answer, asked));
  const events = api.writeStream(answer, asked);
  return framing === 'events'
    ? streamReply(events)
    : jsonReply(
        200,
        events.map(({ data }) => data),
      );
}

/** Refuses a request as the provider would. */
export function errorReply(api: ModelApi, status: number, message: string, retryAfterMs?: number): Reply {
  const headers = [...(api.errorHeaders?.(status) ?? []), ...retryHeaders(retryAfterMs)];
  return jsonReply(status, api.errorBody(status, message, retryAfterMs), headers);
}

export function parsed({ path, body, headers }: HttpRequest): ModelRequest {
  const data = parseJson(decodedText(body, headers));
  return { path, body: isObject(data) ? data : {} };
}

/** The same request, with another body. */
export function withJson(request: HttpRequest, body: Json): HttpRequest {
  const headers = withoutHeaders(request.headers, ['content-length', 'content-encoding']);
  return { ...request, headers, body: Buffer.from(JSON.stringify(body)) };
}

function errorMessage({ overloaded }: ModelApi, status: number): string {
  if (status === 429) return 'Rate limit reached for requests.';
  return status === overloaded
    ? 'The model is overloaded. Please try again later.'
    : (STATUS_CODES[status] ?? 'Error');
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

/** The start of a JSON string that is not empty, or of an object up to its first closing brace. */
const valueStart = /^("([^"\\]|\\.)+|\{[^}]*)/;
const longestLook = 200;

/** Cuts a reply inside a tool call's arguments, which is where a cut does most harm; with no call, in half. */
async function cutShort(api: ModelApi, reply: Reply): Promise<Reply> {
  const content = await wholeBody(reply);
  const text = content?.toString() ?? '';
  const { piece, whole } = api.argumentsAt;
  const pieces = piece ? pointsWithin(text, piece) : [];
  const at = pieces[Math.floor(pieces.length / 2)] ?? pointsWithin(text, whole)[0];
  if (!content || at === undefined) return cutInHalf(reply, content);
  const kept = text.slice(0, at);
  return isEventStream(reply.headers)
    ? withBody(reply, kept)
    : { ...withBody(reply, content), body: Body.of(kept, 'cut') };
}

/** A position inside each of the values that follow the pattern. */
function pointsWithin(text: string, pattern: RegExp): number[] {
  return [...text.matchAll(pattern)].flatMap((match) => {
    const start = match.index + match[0].length;
    const value = valueStart.exec(text.slice(start, start + longestLook));
    return value ? [start + Math.ceil(value[0].length / 2)] : [];
  });
}
