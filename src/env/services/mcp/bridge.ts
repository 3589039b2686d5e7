import { randomUUID } from 'node:crypto';
import { Body } from '../../../core/body.ts';
import type { HttpRequest, Reply } from '../../../core/call.ts';
import { header } from '../../../core/headers.ts';
import { withId } from '../../../gateway/protocols/mcp/edit.ts';
import { firstMessage, messageIn, plainReply } from '../../../gateway/protocols/mcp/framing.ts';
import {
  type Id,
  isRequest,
  isResponse,
  type Message,
  sessionHeader,
  statelessRevision,
} from '../../../gateway/protocols/mcp/message.ts';
import { Switchboard } from './switchboard.ts';
import { Waiting } from './waiting.ts';

type Request = Message & { id: Id };

/**
 * Serves Streamable HTTP from a stdio server. That has one client for life, so it sees one handshake,
 * and a client that comes later is given the answer that the first got.
 */
export class Bridge {
  readonly #write: (line: string) => void;
  readonly #switchboard = new Switchboard();
  /** The server's response to `initialize`, once it has accepted one. */
  #welcome: Promise<Message | undefined> = Promise.resolve(undefined);
  #initialized = false;
  #closed: string | undefined;

  constructor(write: (line: string) => void) {
    this.#write = write;
  }

  async send(request: HttpRequest, signal: AbortSignal): Promise<Reply> {
    if (this.#closed) throw new Error(this.#closed);
    signal.throwIfAborted();
    const session = header(request.headers, sessionHeader);
    const message = messageIn(request);
    if (message && isRequest(message)) {
      return message.method === 'initialize'
        ? this.#initialize(message, signal)
        : this.#call(message, session, new Waiting(), signal);
    }
    if (message) {
      this.#notify(message, session);
      return bare(202);
    }
    if (request.method === 'GET') {
      const waiting = new Waiting();
      signal.addEventListener('abort', () => waiting.end());
      this.#switchboard.listen(session, waiting);
      return waiting.reply;
    }
    if (request.method !== 'DELETE') return bare(405);
    this.#switchboard.endSession(session);
    return bare(200);
  }

  /** Takes a message from the server. */
  receive(message: Message): void {
    this.#switchboard.route(message);
  }

  /** Fails every call, now and later. */
  close(reason: string): void {
    this.#closed = reason;
    this.#switchboard.close(reason);
  }

  #initialize(request: Request, signal: AbortSignal): Promise<Reply> {
    const session = randomUUID();
    const headers: Reply['headers'] = [[sessionHeader, session]];
    const reply = this.#welcome.then((welcome) => {
      if (welcome) return plainReply(withId(welcome.text, request.id), headers);
      // Seen through even if this client leaves, since the next needs the answer.
      return this.#call(request, session, new Waiting(headers));
    });
    this.#welcome = reply.then(
      (given) => firstMessage(given, (message) => isResponse(message) && 'result' in message.fields),
      () => undefined,
    );
    return new Promise((resolve, reject) => {
      signal.addEventListener('abort', () => reject(signal.reason));
      reply.then(resolve, reject);
    });
  }

  #call(
    request: Request,
    session: string | undefined,
    waiting: Waiting,
    signal?: AbortSignal,
  ): Promise<Reply> {
    if (this.#closed) throw new Error(this.#closed);
    signal?.addEventListener('abort', () => {
      if (!waiting.open) return;
      waiting.fail('the client hung up');
      // Only in the stateless revision does hanging up cancel a request.
      const requestId = this.#switchboard.cancel((caller) => caller.waiting === waiting);
      if (statelessRevision(request))
        this.#write(
          JSON.stringify({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId } }),
        );
    });
    this.#write(this.#switchboard.call({ request, session, waiting }));
    return waiting.reply;
  }

  #notify({ text, method, params }: Message, session: string | undefined): void {
    if (method === 'notifications/cancelled') {
      const id = this.#switchboard.cancel(
        (caller) => caller.session === session && caller.request.id === params.requestId,
      );
      if (id !== undefined) this.#write(withId(text, id, ['params', 'requestId']));
    } else if (method !== 'notifications/initialized' || !this.#initialized) this.#write(text);
    this.#initialized ||= method === 'notifications/initialized';
  }
}

function bare(status: number): Reply {
  return { status, headers: [['content-length', '0']], body: Body.of('') };
}
