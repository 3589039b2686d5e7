import type { Socket } from 'node:net';
import { messageOf } from '../../core/errors.ts';
import { header } from '../../core/headers.ts';
import { atPointer, isObject, type Json } from '../../core/json.ts';
import { clipped } from '../../core/text.ts';
import { expandAll } from '../../env/sandbox/command-line.ts';
import type { AgentResult, TurnContext } from '../agent-kind.ts';
import { readOutput } from '../output.ts';
import { formType, history, payloadOf } from './encoding.ts';
import type { WebOptions } from './options.ts';
import { framings, protocols } from './presets/index.ts';
import type { ChatTurn, Said } from './presets/preset.ts';
import { type Delivery, type Sending, send, type WebReply, type WebRequest } from './request.ts';

type Options = Omit<WebOptions, 'url'>;
type Turn = Pick<TurnContext, 'input' | 'messages' | 'conversing' | 'scope' | 'onInputUnread'>;

/** `unreached`: no connection was made. Whose doing that is depends on who started the app. */
export type Outcome = AgentResult | { ending: 'unreached'; reason: string };

/** Ends a turn from within a preset. */
class NoReply extends Error {
  readonly delivery: Exclude<Delivery, { type: 'reply' }>;

  constructor(delivery: NoReply['delivery']) {
    super(delivery.reason);
    this.delivery = delivery;
  }
}

/** One trial's conversation with a web app. It keeps the app's cookies, as a browser would. */
export class WebClient {
  /** The latest whole reply to a turn. */
  reply: WebReply | undefined;
  readonly #options: Options;
  readonly #connect: (() => Promise<Socket>) | undefined;
  readonly #chat: ((turn: ChatTurn) => Promise<Said>) | undefined;
  readonly #cookies = new Map<string, string>();
  readonly #cancelled = new AbortController();
  #sending: Sending | undefined;
  /** The request that held the latest turn's message. */
  #asked: WebRequest | undefined;
  /** Set while the app is being started again. */
  #outage: { over: Promise<void>; end(): void } | undefined;

  /** `connect` is for an app that is not on our own network. */
  constructor(options: Options, connect?: () => Promise<Socket>) {
    this.#options = options;
    this.#connect = connect;
    this.#chat = options.preset && protocols[options.preset]?.open();
  }

  /** Whether the latest request reached the app. */
  get connected(): boolean {
    return this.#sending?.connected() ?? false;
  }

  /** Takes one turn. It never rejects, and has no time limit. */
  async ask(url: URL, turn: Turn): Promise<Outcome> {
    try {
      const headers = lowerCased(expandAll(this.#options.headers, turn.scope));
      const result = await (this.#chat
        ? this.#askByPreset(this.#chat, { url, headers }, turn)
        : this.#askByTemplate({ url, headers }, turn));
      return (this.reply && refusal(this.reply)) ?? result;
    } catch (error) {
      return unanswered(error);
    }
  }

  /** Sends the latest turn's request again, with the same ids. The reply is not read, and a 4xx may well refuse a repeat. */
  async askAgain(): Promise<Outcome> {
    try {
      if (this.#asked) this.reply = await this.#request(this.#asked);
      const failure = this.reply && this.reply.status >= 500 ? refusal(this.reply) : undefined;
      return failure ?? { ending: 'answered', answer: '', stderr: '' };
    } catch (error) {
      return unanswered(error);
    }
  }

  /** Until `resume`, a request that gets no reply waits, and is then sent again. */
  suspend(): void {
    let end = (): void => {};
    const over = new Promise<void>((resolve) => {
      end = resolve;
    });
    this.#outage ??= { over, end };
  }

  resume(): void {
    this.#outage?.end();
    this.#outage = undefined;
  }

  /** A GET with the spec's headers and the conversation's cookies. It rejects if no whole reply comes. */
  get(url: URL, { scope }: Pick<Turn, 'scope'>): Promise<WebReply> {
    const { 'content-type': _, ...own } = lowerCased(expandAll(this.#options.headers, scope));
    return this.#request({ method: 'GET', url, headers: { ...own, accept: 'application/json, */*' } });
  }

  /** Ends the conversation. A GET still works. */
  cancel(): void {
    this.#cancelled.abort();
    this.#sending?.cancel();
    this.resume();
  }

  async #askByTemplate(
    { url, headers }: Pick<WebRequest, 'url' | 'headers'>,
    turn: Turn,
  ): Promise<AgentResult> {
    const { body, form, preset, output } = this.#options;
    if (form || body !== undefined) turn.onInputUnread?.();
    const template = form ?? body ?? { input: '${input}', ...(turn.conversing && { messages: history }) };
    const payload = await payloadOf(template, headers['content-type'] ?? (form && formType), turn);
    const sent = { ...headers, 'content-type': payload.contentType };
    this.#asked = { method: 'POST', url, headers: sent, body: payload.body };
    this.reply = await this.#request(this.#asked);
    const framing = (preset && framings[preset]) ?? header(this.reply.headers, 'content-type');
    return readOutput(this.reply.text, output, 'sent', framing);
  }

  async #askByPreset(
    chat: (turn: ChatTurn) => Promise<Said>,
    { url, headers }: Pick<WebRequest, 'url' | 'headers'>,
    { input, messages, scope, onInputUnread }: Turn,
  ): Promise<AgentResult> {
    const { body, preset, output } = this.#options;
    const fields = isObject(body) ? body : {};
    if (preset && atPointer(fields, protocols[preset]?.inputAt ?? '') !== undefined) onInputUnread?.();
    const post: ChatTurn['post'] = async (json: Json, own = {}) => {
      const sent = { 'content-type': 'application/json', ...own.headers, ...headers };
      const request: WebRequest = {
        method: 'POST',
        url: own.url ?? url,
        headers: sent,
        body: JSON.stringify(json),
      };
      if (!own.isPoll) this.#asked = request;
      this.reply = await this.#request(request);
      return this.reply;
    };
    const { signal } = this.#cancelled;
    const { text, data, problem } = await chat({ input, messages, url, fields, scope, post, signal });
    if (problem) return { ending: 'failed', reason: problem, answer: text, stderr: '' };
    const pointsAtData = output?.answer !== undefined && atPointer(data, output.answer) !== undefined;
    return readOutput(pointsAtData ? JSON.stringify(data) : text, output, 'sent');
  }

  /** Follows one kind of redirect: the one with which a framework adds or drops a last slash, before any work is done. */
  async #request(request: WebRequest): Promise<WebReply> {
    const reply = await this.#deliver(request);
    const location = [307, 308].includes(reply.status) ? header(reply.headers, 'location') : undefined;
    if (!location || !URL.canParse(location, request.url.href)) return reply;
    const url = new URL(location, request.url);
    const bare = ({ origin, pathname, search }: URL): string => origin + pathname.replace(/\/$/, '') + search;
    return bare(url) === bare(request.url) ? this.#deliver({ ...request, url }) : reply;
  }

  async #deliver(request: WebRequest): Promise<WebReply> {
    try {
      return await this.#deliverOnce(request);
    } catch (error) {
      if (!this.#outage || request.method !== 'POST') throw error;
      await this.#outage.over;
      return this.#deliver(request);
    }
  }

  async #deliverOnce(request: WebRequest): Promise<WebReply> {
    if (request.method === 'POST') this.#cancelled.signal.throwIfAborted();
    const socket = await this.#connect?.().catch((error: unknown) => {
      throw new NoReply({ type: 'unsent', reason: messageOf(error) });
    });
    const cookie = [
      ...(request.headers.cookie ? [request.headers.cookie] : []),
      ...this.#cookies.values(),
    ].join('; ');
    this.#sending = await send(
      { ...request, headers: { ...request.headers, ...(cookie && { cookie }) } },
      socket,
    );
    const delivery = await this.#sending.delivery;
    if (delivery.type !== 'reply') throw new NoReply(delivery);
    for (const [name, value] of delivery.headers) {
      const [pair = ''] = value.split(';');
      if (name.toLowerCase() === 'set-cookie') this.#cookies.set(pair.split('=')[0] ?? '', pair);
    }
    return delivery;
  }
}

function unanswered(error: unknown): Outcome {
  if (!(error instanceof NoReply))
    return { ending: 'errored', reason: `could not be asked: ${messageOf(error)}`, stderr: '' };
  const { type, reason } = error.delivery;
  return type === 'unsent' ? { ending: 'unreached', reason } : { ending: 'failed', reason, stderr: '' };
}

function lowerCased(headers: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
}

function refusal({ status, text }: WebReply): AgentResult | undefined {
  if (status >= 200 && status < 300) return undefined;
  const answered = `answered ${status}\n${clipped(text.trim(), 500)}`.trim();
  // Any other refusal may be down to the input or to a fault, and leaving those out would flatter the agent.
  return status === 401
    ? { ending: 'errored', reason: `wants other "headers": it ${answered}`, stderr: '' }
    : { ending: 'failed', reason: answered, stderr: '' };
}
