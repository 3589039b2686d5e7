import { type IncomingMessage, type RequestOptions, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { createParser } from 'eventsource-parser';
import { asText, atPointer, type JsonObject } from '../../../core/json.ts';
import {
  asId,
  errorCodes,
  errorResponse,
  type Id,
  isRequest,
  isResponse,
  listedTools,
  type Message,
  mirroredHeaders,
  parseMessage,
  sessionHeader,
  shimAgent,
  statelessRevision,
  versionHeader,
} from '../../../gateway/protocols/mcp/message.ts';

/** A server may hold back the headers of its notification stream until it has something to say. */
const listenWaitMs = 250;

/**
 * Passes a stdio client's messages to a Streamable HTTP endpoint. Stdio cannot lose just one reply, so a
 * request that ends without its response gets an error at once. The SDK's transport would leave it to time out.
 */
export class Relay {
  readonly #url: string;
  readonly #write: (line: string) => void;
  readonly #calls = new Map<Id, { request: Message; cancel: AbortController; done: Promise<void> }>();
  readonly #tools = new Map<string, JsonObject>();
  #session: Record<string, string> = {};
  #stream: 'unwanted' | 'closed' | 'open' = 'unwanted';

  constructor(url: string, write: (line: string) => void) {
    this.#url = url;
    this.#write = write;
  }

  /** Resolves when the next message may follow. */
  async send(message: Message | undefined): Promise<void> {
    if (!message) {
      const reason = 'Send one JSON-RPC message on each line. Batches are not supported.';
      return this.#write(JSON.stringify(errorResponse(undefined, errorCodes.invalidRequest, reason)));
    }
    if (message.method === 'initialize') [this.#session, this.#stream] = [{}, 'unwanted'];
    // The stream ends with each trial, and a client may last longer.
    await this.#listen();
    if (isRequest(message)) {
      const cancel = new AbortController();
      const done = this.#call(message, cancel.signal).finally(() => this.#calls.delete(message.id));
      this.#calls.set(message.id, { request: message, cancel, done });
      return message.method === 'initialize' ? done : undefined;
    }
    const cancelled =
      message.method === 'notifications/cancelled' && this.#calls.get(asId(message.params.requestId) ?? '');
    if (cancelled) cancelled.cancel.abort();
    // In the stateless revision, hanging up is the cancellation.
    if (cancelled && statelessRevision(cancelled.request)) return;
    await this.#post(message).then((reply) => reply.resume(), ignore);
    if (message.method === 'notifications/initialized') this.#stream = 'closed';
    await this.#listen();
  }

  /** Sees the open calls through, and ends the session. */
  async close(): Promise<void> {
    const calls = [...this.#calls.values()].filter(
      ({ request }) => request.method !== 'subscriptions/listen',
    );
    await Promise.all(calls.map(({ done }) => done));
    if (this.#session[sessionHeader])
      await open(this.#url, { method: 'DELETE', headers: this.#session }).catch(ignore);
  }

  async #call(request: Message, signal: AbortSignal): Promise<void> {
    let answered = false;
    let said = '';
    const fail = (code: number, reason: string): void => {
      if (!answered && !signal.aborted) this.#write(JSON.stringify(errorResponse(request.id, code, reason)));
    };
    const take = (text: string): void => {
      const message = parseMessage(text);
      if (!message || (isResponse(message) && message.id !== request.id)) said = text;
      else {
        if (isResponse(message)) this.#learn(request, message);
        answered ||= isResponse(message);
        this.#write(message.text);
      }
    };
    try {
      const reply = await this.#post(request, signal);
      const { statusCode = 0, statusMessage, headers } = reply;
      const session = request.method === 'initialize' && headers[sessionHeader];
      if (session) this.#session[sessionHeader] = String(session);
      let position = await readReply(reply, take);
      // A server may end a stream early, for the client to come back for the rest.
      while (!answered && position.lastEventId) {
        await sleep(position.retryMs, undefined, { signal });
        position = await readReply(await this.#get({ 'last-event-id': position.lastEventId }, signal), take);
      }
      const refusal = `${statusCode} ${statusMessage}. ${said.slice(0, 500)}`.trim();
      fail(errorCodes.internal, statusCode >= 300 ? refusal : 'The reply held no valid response.');
    } catch {
      fail(errorCodes.connectionClosed, 'Connection closed before the reply was complete.');
    }
  }

  #learn({ method }: Message, response: Message): void {
    const version = method === 'initialize' && atPointer(response.fields, '/result/protocolVersion');
    if (version) this.#session[versionHeader] = asText(version);
    if (method === 'tools/list')
      for (const [name, tool] of listedTools(response)) this.#tools.set(name, tool);
  }

  /** Opens the stream on which the server speaks unasked, if it is wanted and not open. */
  async #listen(): Promise<void> {
    if (this.#stream !== 'closed') return;
    this.#stream = 'open';
    const opened = this.#get();
    const relayed = opened.then(async (reply) => {
      if (reply.statusCode !== 200) this.#stream = 'unwanted';
      await readReply(reply, (text) => {
        const message = parseMessage(text);
        if (message && !isResponse(message)) this.#write(message.text);
      });
    });
    void relayed.catch(ignore).then(() => {
      if (this.#stream === 'open') this.#stream = 'closed';
    });
    await Promise.race([opened.catch(ignore), sleep(listenWaitMs)]);
  }

  #get(more: Record<string, string> = {}, signal?: AbortSignal): Promise<IncomingMessage> {
    return open(this.#url, { headers: { accept: 'text/event-stream', ...this.#session, ...more }, signal });
  }

  #post(message: Message, signal?: AbortSignal): Promise<IncomingMessage> {
    const headers = {
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
      'user-agent': shimAgent,
      ...this.#session,
      ...mirroredHeaders(message, this.#tools),
    };
    return open(this.#url, { method: 'POST', headers, signal }, message.text);
  }
}

/** For a failure that there is no request to report on. */
function ignore(): void {}

/** Where an event stream had got to, and how long its server wants a client to wait before asking for the rest. */
interface StreamPosition {
  lastEventId?: string;
  retryMs: number;
}

/** `node:http` and not `fetch`, which is slow to load and gives up on a quiet stream. */
function open(url: string, options: RequestOptions, body?: string): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => request(url, options, resolve).on('error', reject).end(body));
}

/** Hands over each event of a reply as it comes, or else its whole body. Rejects if the connection breaks. */
async function readReply(reply: IncomingMessage, onText: (text: string) => void): Promise<StreamPosition> {
  const position: StreamPosition = { retryMs: 1000 };
  if (!reply.headers['content-type']?.toLowerCase().startsWith('text/event-stream')) {
    onText(await text(reply));
    return position;
  }
  const parser = createParser({
    onEvent({ id, data }) {
      position.lastEventId = id ?? position.lastEventId;
      onText(data);
    },
    onRetry(ms) {
      position.retryMs = ms;
    },
  });
  for await (const piece of reply.setEncoding('utf8')) parser.feed(piece);
  return position;
}
