import { randomUUID } from 'node:crypto';
import type { HttpRequest, Reply } from '../../../core/call.ts';
import { header } from '../../../core/headers.ts';
import { atPointer } from '../../../core/json.ts';
import type { HeaderList } from '../../../core/step.ts';
import { emptyReply } from '../../../gateway/protocols/content.ts';
import {
  eventOf,
  firstMessage,
  messageIn,
  openStream,
  plainReply,
  withId,
} from '../../../gateway/protocols/mcp/framing.ts';
import {
  asId,
  type Id,
  isRequest,
  isResponse,
  type Message,
  sessionHeader,
  statelessRevision,
} from '../../../gateway/protocols/mcp/message.ts';

type Request = Message & { id: Id };

/**
 * Serves Streamable HTTP from a stdio server. A stdio server expects one client, so it gets one handshake,
 * and a client that comes later is given the answer that the first got.
 */
export class Bridge {
  readonly #write: (line: string) => void;
  readonly #multiplexer = new Multiplexer();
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
        : this.#call(message, session, new PendingReply(), signal);
    }
    if (message) {
      this.#notify(message, session);
      return emptyReply(202);
    }
    if (request.method === 'GET') {
      const pending = new PendingReply();
      signal.addEventListener('abort', () => pending.end());
      this.#multiplexer.listen(session, pending);
      return pending.reply;
    }
    if (request.method !== 'DELETE') return emptyReply(405);
    this.#multiplexer.endSession(session);
    return emptyReply(200);
  }

  /** Takes a message from the server. */
  receive(message: Message): void {
    this.#multiplexer.route(message);
  }

  /** Fails every call, now and later. */
  close(reason: string): void {
    this.#closed = reason;
    this.#multiplexer.close(reason);
  }

  #initialize(request: Request, signal: AbortSignal): Promise<Reply> {
    const session = randomUUID();
    const headers: Reply['headers'] = [[sessionHeader, session]];
    const reply = this.#welcome.then((welcome) => {
      if (welcome) return plainReply(withId(welcome.text, request.id), headers);
      // Seen through even if this client leaves, since the next needs the answer.
      return this.#call(request, session, new PendingReply(headers));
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
    pending: PendingReply,
    signal?: AbortSignal,
  ): Promise<Reply> {
    if (this.#closed) throw new Error(this.#closed);
    signal?.addEventListener('abort', () => {
      if (!pending.open) return;
      pending.fail('the client hung up');
      // Only in the stateless revision does hanging up cancel a request.
      const requestId = this.#multiplexer.cancel((caller) => caller.pending === pending);
      if (statelessRevision(request))
        this.#write(
          JSON.stringify({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId } }),
        );
    });
    this.#write(this.#multiplexer.call({ request, session, pending }));
    return pending.reply;
  }

  #notify({ text, method, params }: Message, session: string | undefined): void {
    if (method === 'notifications/cancelled') {
      const id = this.#multiplexer.cancel(
        (caller) => caller.session === session && caller.request.id === params.requestId,
      );
      if (id !== undefined) this.#write(withId(text, id, ['params', 'requestId']));
    } else if (method !== 'notifications/initialized' || !this.#initialized) this.#write(text);
    this.#initialized ||= method === 'notifications/initialized';
  }
}

interface Caller {
  request: Message & { id: Id };
  session: string | undefined;
  pending: PendingReply;
}

const subscriptionId = 'io.modelcontextprotocol/subscriptionId';

/**
 * Sends the requests of many clients down one pipe, and routes each reply to its client. Every client
 * counts its ids from the start, so the server is given numbers of our own, as ids and as progress tokens.
 */
class Multiplexer {
  readonly #callers = new Map<Id, Caller>();
  #listeners: { session: string | undefined; pending: PendingReply }[] = [];
  /** What the server said while there was no stream to say it on. */
  readonly #held: string[] = [];
  #lastId = 0;

  /** Gives the request as the server is to see it. */
  call(caller: Caller): string {
    const id = ++this.#lastId;
    this.#callers.set(id, caller);
    const text = withId(caller.request.text, id);
    return progressToken(caller) === undefined
      ? text
      : withId(text, id, ['params', '_meta', 'progressToken']);
  }

  /** Ends the wait for a request, which a server does not answer once it is cancelled. Gives the id that it knows. */
  cancel(which: (caller: Caller) => boolean): Id | undefined {
    const [id, caller] = [...this.#callers].findLast(([, other]) => which(other)) ?? [];
    caller?.pending.end();
    if (id !== undefined) this.#callers.delete(id);
    return id;
  }

  listen(session: string | undefined, pending: PendingReply): void {
    this.#listeners = [...this.#listeners.filter((other) => other.pending.open), { session, pending }];
    pending.begin();
    for (const text of this.#held.splice(0)) pending.tell(text);
  }

  endSession(session: string | undefined): void {
    for (const listener of this.#listeners) if (listener.session === session) listener.pending.end();
  }

  route(message: Message): void {
    const { text, method, params } = message;
    const subscription = asId(atPointer(params, `/_meta/${subscriptionId.replace('/', '~1')}`));
    if (isResponse(message)) {
      const caller = this.#callers.get(message.id ?? '');
      this.#callers.delete(message.id ?? '');
      caller?.pending.answer(withId(text, caller.request.id));
    } else if (method === 'notifications/progress') {
      const caller = this.#callers.get(asId(params.progressToken) ?? '');
      const token = caller && progressToken(caller);
      if (token !== undefined) caller?.pending.tell(withId(text, token, ['params', 'progressToken']));
    } else if (subscription !== undefined) {
      const caller = this.#callers.get(subscription);
      caller?.pending.tell(withId(text, caller.request.id, ['params', '_meta', subscriptionId]));
    } else this.#announce(message);
  }

  close(reason: string): void {
    for (const { pending } of [...this.#callers.values(), ...this.#listeners]) pending.fail(reason);
  }

  /**
   * Stdio does not say which call a message belongs to. A log line goes with the latest call, and so arrives before
   * its result. Anything else goes where no fault can lose it, if there is such a stream: a notification to every
   * client, and a request to the one that is calling.
   */
  #announce({ text, id, method }: Message): void {
    const caller = [...this.#callers.values()].findLast(
      ({ pending, request }) => pending.open && request.method !== 'subscriptions/listen',
    );
    const listeners = this.#listeners.filter(({ pending }) => pending.open);
    const asked = listeners.filter(({ session }) => !caller || session === caller.session).slice(-1);
    const streams = id === undefined ? listeners : asked;
    if (caller && (method === 'notifications/message' || streams.length === 0)) caller.pending.tell(text);
    else if (streams.length === 0) this.#held.push(text);
    else for (const { pending } of streams) pending.tell(text);
  }
}

function progressToken({ request }: Caller): Id | undefined {
  return asId(atPointer(request.params, '/_meta/progressToken'));
}

/** The HTTP reply to a request that a stdio server is working on: plain JSON, unless other messages come first. */
class PendingReply {
  readonly reply: Promise<Reply>;
  /** False once it is whole, or nobody is left to read it. */
  open = true;
  readonly #headers: HeaderList;
  #stream: Reply | undefined;
  #resolve = (_reply: Reply): void => {};
  #reject = (_error: Error): void => {};

  constructor(headers: HeaderList = []) {
    this.#headers = headers;
    this.reply = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
  }

  /** Lets the reply begin, as an event stream. */
  begin(): Reply {
    this.#stream ??= openStream(this.#headers);
    this.#resolve(this.#stream);
    return this.#stream;
  }

  tell(text: string): void {
    this.begin().body.push(eventOf(text));
  }

  answer(text: string): void {
    if (this.#stream) this.tell(text);
    else this.#resolve(plainReply(text, this.#headers));
    this.end();
  }

  /** Ends the reply in good order, with or without a response. */
  end(): void {
    this.open = false;
    this.begin().body.close('complete');
  }

  fail(reason: string): void {
    this.open = false;
    this.#stream?.body.close('cut');
    this.#reject(new Error(reason));
  }
}
