import { atPointer } from '../../../core/json.ts';
import { withId } from '../../../gateway/protocols/mcp/edit.ts';
import { asId, type Id, isResponse, type Message } from '../../../gateway/protocols/mcp/message.ts';
import type { Waiting } from './waiting.ts';

interface Caller {
  request: Message & { id: Id };
  session: string | undefined;
  waiting: Waiting;
}

const subscriptionId = 'io.modelcontextprotocol/subscriptionId';

/**
 * Carries the requests of many clients down one pipe, and what comes back to whom it concerns. Every client
 * counts its ids from the start, so the server is given numbers of our own, as ids and as progress tokens.
 */
export class Switchboard {
  readonly #callers = new Map<Id, Caller>();
  #listeners: { session: string | undefined; waiting: Waiting }[] = [];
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
    caller?.waiting.end();
    if (id !== undefined) this.#callers.delete(id);
    return id;
  }

  listen(session: string | undefined, waiting: Waiting): void {
    this.#listeners = [...this.#listeners.filter((other) => other.waiting.open), { session, waiting }];
    waiting.begin();
    for (const text of this.#held.splice(0)) waiting.tell(text);
  }

  endSession(session: string | undefined): void {
    for (const listener of this.#listeners) if (listener.session === session) listener.waiting.end();
  }

  route(message: Message): void {
    const { text, method, params } = message;
    const subscription = asId(atPointer(params, `/_meta/${subscriptionId.replace('/', '~1')}`));
    if (isResponse(message)) {
      const caller = this.#callers.get(message.id ?? '');
      this.#callers.delete(message.id ?? '');
      caller?.waiting.answer(withId(text, caller.request.id));
    } else if (method === 'notifications/progress') {
      const caller = this.#callers.get(asId(params.progressToken) ?? '');
      const token = caller && progressToken(caller);
      if (token !== undefined) caller?.waiting.tell(withId(text, token, ['params', 'progressToken']));
    } else if (subscription !== undefined) {
      const caller = this.#callers.get(subscription);
      caller?.waiting.tell(withId(text, caller.request.id, ['params', '_meta', subscriptionId]));
    } else this.#announce(message);
  }

  close(reason: string): void {
    for (const { waiting } of [...this.#callers.values(), ...this.#listeners]) waiting.fail(reason);
  }

  /**
   * Stdio does not say which call a message belongs to. A log line goes with the latest call, and so arrives before
   * its result. Anything else goes where no fault can lose it, if there is such a stream: a notification to every
   * client, and a request to the one that is calling.
   */
  #announce({ text, id, method }: Message): void {
    const caller = [...this.#callers.values()].findLast(
      ({ waiting, request }) => waiting.open && request.method !== 'subscriptions/listen',
    );
    const listeners = this.#listeners.filter(({ waiting }) => waiting.open);
    const asked = listeners.filter(({ session }) => !caller || session === caller.session).slice(-1);
    const streams = id === undefined ? listeners : asked;
    if (caller && (method === 'notifications/message' || streams.length === 0)) caller.waiting.tell(text);
    else if (streams.length === 0) this.#held.push(text);
    else for (const { waiting } of streams) waiting.tell(text);
  }
}

function progressToken({ request }: Caller): Id | undefined {
  return asId(atPointer(request.params, '/_meta/progressToken'));
}
