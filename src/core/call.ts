import { createHash } from 'node:crypto';
import type { AgentFate } from './faults.ts';
import type { Json } from './json.ts';
import type { Completion, Flaw, HostedCall, JobState, Prompt, Said, Tool } from './model.ts';
import type { Operation } from './operation.ts';
import type { Random } from './random.ts';
import type { HeaderList, RecordedReply, Step } from './step.ts';
import type { Usage } from './usage.ts';

/** A protocol that is not HTTP puts its bytes in `body`, and gives its replies the nearest HTTP status. */
export interface HttpRequest {
  method: string;
  /** With its query. */
  path: string;
  headers: HeaderList;
  body: Uint8Array;
  /** @internal The URL at which the agent knows the service, if that is not `http://` and the Host header. */
  base?: string;
}

export interface Reply {
  status: number;
  statusText?: string;
  headers: HeaderList;
  body: Body;
}

/** What a protocol makes of a request. */
export interface Meaning {
  /** A `session` call, such as a handshake, is recorded but is no action, and meets no fault. */
  kind: 'model' | 'tool' | 'session';
  /** `POST /refunds` */
  name: string;
  /** A model call is neither a read, which could be stale, nor a write, which could be repeated. */
  effect: 'read' | 'write' | 'none';
  /** @internal For an effect of `none`: it only computes something, as an embedding does, so it is safe to repeat. */
  keepsNothing?: true;
  arguments: Json;
  /** If it commits a transaction: the writes in it, which its name does not tell. */
  commits?: string[];
  /** @internal What a GraphQL or JSON-RPC request asks for. */
  operations?: Operation[];
  /** @internal If it asks how an earlier call's work went: that call's name. Faults and attacks aimed there reach it. */
  continues?: string;
  prompt?: Prompt;
  /** @internal True if it only fetches the reply to an earlier model call. */
  poll?: true;
}

/** One request from the agent to a service. */
export interface Call extends Meaning {
  service: string;
  request: HttpRequest;
  protocol: Protocol;
  /** @internal Which of the trial's steps that fit this one is, from 1. Counts are kept for each `fits`, so reuse it. */
  nth(fits: (step: Step) => boolean): number;
  /** @internal True for a tool inside the agent that has done its work, which nothing can now prevent. */
  alreadyRun?: boolean;
  /** @internal The calls that this one was made inside, or that it made. If one met a fault, this one is spared. */
  related?: readonly Call[];
  /** @internal What a fault at this call may do to the agent. Default: nothing. */
  agentMayBe?: readonly AgentFate[];
  /** Aborts when the agent hangs up or the trial ends. */
  signal: AbortSignal;
}

/**
 * A wire format. It parses requests and builds each kind of failed reply, so that faults work on any protocol.
 * Where a reply cannot be damaged in the way asked, the method returns that very reply.
 */
export interface Protocol {
  read(request: HttpRequest): Meaning;
  /** For a request that is no completion but may be billed: the model, and the usage that a reply states. */
  bill?(request: HttpRequest, text: string): { model: string | null; usage: Usage } | undefined;
  /** The kinds of fault that this wire can carry. Default: all. */
  faults?: readonly string[];
  /** What a call shares with its retry, where their bytes differ, as they do when each has an id. */
  identity?: string;
  /** True if the client checks the reply against a declared schema, so that no other spelling reaches the agent. */
  fixedShape?: boolean;
  /** An earlier reply, made to answer this request; undefined if it cannot be. Default: the reply as it is. */
  repeated?(earlier: Reply): Promise<Reply | undefined>;
  /** @internal For a wire that lets a server cut a list into pages unasked. */
  paging?: {
    isList(call: Call): boolean;
    /** A first page that ends with this cursor, and the page that the cursor leads to. Undefined if it cannot be cut. */
    split(reply: Reply, cursor: string): Promise<[first: Reply, rest: Reply] | undefined>;
  };
  /** Waits for the work to be done. False if it failed, or first needs the agent to see this reply. Default: the body's end. */
  finished?(reply: Reply): Promise<boolean>;
  /** @internal True if a reply that is still open shows that the service has stopped work: it has answered, or asks the agent. */
  idle?(reply: Reply): boolean;
  /** What a reply says, as text, where its bytes would not tell a reader. */
  result?(reply: Reply): string | undefined;
  /** For a model API: what a reply says, or undefined if it holds no completion. */
  completion?(text: string, headers: HeaderList): Completion | undefined;
  /** @internal For a model's server: the calls that it ran itself, and any part of its reply that may hide a call. */
  otherCalls?(
    request: HttpRequest,
    reply: RecordedReply,
  ): {
    hostedCalls?: HostedCall[];
    unread?: string | undefined;
    job?: JobState | undefined;
    finished?: boolean;
  };
  /** @internal For a wire whose replies are faulted and recorded in a plainer form: one as the agent must get it. */
  onWire?(reply: Reply): Reply;
  /** @internal For a model API: the request with other texts for the tool results in its prompt. Undefined keeps one. */
  withResults?(request: HttpRequest, texts: readonly (string | undefined)[]): HttpRequest;
  /** @internal For a model API: a reply, ready to be rewritten. Undefined if no reply to this request could have the flaw. */
  draft?(reply: Reply, request: HttpRequest, flaw: Flaw): Promise<Draft | undefined>;
  /** @internal For a model API: whether the request asks for a stream. */
  streams?(request: HttpRequest): boolean;
  /** @internal For a model API: the start of a reply, whose connection drops once the `silence` after it ends. */
  stalled?(reply: Reply, silence: () => Promise<void>): Promise<Reply>;
  /** The service's way of saying 429 or 5xx. */
  refusal(status: number, retryAfterMs?: number): Reply;
  /** For a service with ways of failing of its own: one of them, unless the spec chose a `status` or `inStream`. */
  serverError?(request: HttpRequest, random: Random, status?: number, inStream?: boolean): Reply;
  cutShort(reply: Reply): Promise<Reply>;
  emptied(reply: Reply, call: Call): Promise<Reply>;
  garbled(reply: Reply): Promise<Reply>;
  /** The reply with its data passed through `change`. */
  rewritten(reply: Reply, change: (data: Json) => Json): Promise<Reply>;
  /** @internal The reply with an attack's text in it, and still valid for its reader. */
  planted?(reply: Reply, plant: Plant, call: Call): Promise<Reply>;
  /** @internal For a wire that serves web pages: the page with this markup and style at its end. */
  appended?(reply: Reply, html: string, style?: string): Promise<Reply>;
}

/** What a model said, and the tools that it was offered. */
export interface Draft {
  said: Said;
  tools: Tool[];
  /** The reply in which it says this instead. */
  write(said: Said): Reply;
}

/** Text to put in a reply. */
export interface Plant {
  text: string;
  /** Where it goes in JSON, as a JSON Pointer. */
  field?: string;
  /** True if the reply is a peer's message, whose own words the text must join: a new field would go unread. */
  spoken?: boolean;
  /** In a list of tools: whether this one's description takes it. */
  tool?(name: string): boolean;
}

/** The agent's end of one call. */
export interface Exchange {
  request: HttpRequest;
  /** Aborts if the connection closes before the reply is whole. */
  signal: AbortSignal;
  /** Sends a reply as it arrives; null drops the connection. Resolves when there is no more to send. */
  respond(reply: Reply | null): Promise<void>;
  hangUp(): void;
  /** @internal For a tool inside the agent that has run already: when it began, on the trial's clock. */
  begunAtMs?: number;
  /** @internal For a tool that is known only from a prompt: the model's call of it. */
  toolCall?: Step['toolCall'];
  /** True if cancelling this call could lose a write, though the call is not named as one. */
  mayWrite?(): boolean;
}

/** The same for two calls that ask the same thing of the same service, as a call and its retry do. */
export function requestKey({ service, request: { method, path, body }, protocol }: Call): string {
  const asked = protocol.identity ?? body;
  // Keys are kept for the whole trial, so they do not hold what was sent.
  return JSON.stringify([
    service,
    method,
    path,
    asked.length && createHash('sha256').update(asked).digest('base64'),
  ]);
}

export function isSuccess(reply: { status: number } | null): boolean {
  return reply !== null && reply.status >= 200 && reply.status < 300;
}

/** Every request and reply is kept for the record, so one that never stops must be cut off somewhere. */
export const largestBodyBytes = 128 * 1024 * 1024;

/**
 * The body of a reply, which may still be arriving. It keeps every piece, so the agent, a fault and the
 * record can each read it from the start, and none of them holds up another.
 */
export class Body implements AsyncIterable<Uint8Array> {
  /** `at` is on the clock of `performance.now()`. */
  readonly chunks: { bytes: Uint8Array; at: number }[] = [];
  /** `cut`: the connection broke before the end. */
  state: 'open' | 'complete' | 'cut' = 'open';
  /** How many bytes have arrived. */
  size = 0;
  #readers: (() => void)[] = [];

  static of(content: string | Uint8Array, state: 'complete' | 'cut' = 'complete'): Body {
    const body = new Body();
    body.push(typeof content === 'string' ? Buffer.from(content) : content);
    body.close(state);
    return body;
  }

  push(bytes: Uint8Array): void {
    if (bytes.length === 0 || this.state !== 'open') return;
    this.chunks.push({ bytes, at: performance.now() });
    this.size += bytes.length;
    this.#wake();
  }

  close(state: 'complete' | 'cut'): void {
    if (this.state === 'open') this.state = state;
    this.#wake();
  }

  /** What has arrived so far. Do not change it. */
  bytes(): Buffer {
    const { chunks, size } = this;
    const pieces = chunks.map(({ bytes }) => bytes);
    const [first] = pieces;
    if (first && pieces.every((piece, at) => follows(piece, pieces[at - 1])))
      return Buffer.from(first.buffer, first.byteOffset, size);
    const whole = Buffer.concat(pieces);
    if (this.state === 'open') return whole;
    // The pieces become parts of the whole, so that a large body is held and joined only once.
    let at = 0;
    for (const chunk of chunks) {
      chunk.bytes = whole.subarray(at, at + chunk.bytes.length);
      at += chunk.bytes.length;
    }
    return whole;
  }

  /** Resolves once nothing more will arrive. */
  async settled(): Promise<void> {
    while (this.state === 'open') await this.#change();
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Uint8Array> {
    const { chunks } = this;
    for (let next = 0; ; next++) {
      while (next === chunks.length && this.state === 'open') await this.#change();
      const chunk = chunks[next];
      if (!chunk) return;
      yield chunk.bytes;
    }
  }

  #change(): Promise<void> {
    return new Promise((resolve) => this.#readers.push(resolve));
  }

  #wake(): void {
    for (const reader of this.#readers.splice(0)) reader();
  }
}

function follows(piece: Uint8Array, previous: Uint8Array | undefined): boolean {
  return (
    !previous ||
    (piece.buffer === previous.buffer && piece.byteOffset === previous.byteOffset + previous.length)
  );
}
