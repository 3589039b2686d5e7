import type { Reply } from '../../../core/call.ts';
import type { Json, JsonObject } from '../../../core/json.ts';
import type { Completion, HostedCall, Prompt } from '../../../core/model.ts';
import type { HeaderList } from '../../../core/step.ts';
import { type Usage, unknownUsage } from '../../../core/usage.ts';

export const makerNames = ['openai', 'anthropic', 'gemini'] as const;
export const providerNames = [...makerNames, 'azure', 'bedrock', 'vertex'] as const;
export type ProviderName = (typeof providerNames)[number];

/** A request to a model, with its body parsed. */
export interface ModelRequest {
  /** With its query. */
  path: string;
  body: JsonObject;
  /** For writing its reply: the trial's calls so far, one of which may have offered the tools. */
  earlier?(): readonly Turn[];
}

/** An earlier call of the same trial. A streamed reply has been joined. */
export interface Turn {
  request: JsonObject;
  /** As the agent knows it. */
  reply: Json;
  /** If a fault rewrote the reply: the one that the server has kept. */
  withheld?: Json;
}

export interface ServerEvent {
  event?: string;
  /** Text is sent as it is, anything else as JSON. */
  data: Json;
}

/** A completion to be written out, with an id that no other reply of the trial has. */
export type Answer = Completion & {
  id: string;
  /** From the real reply that this one replaces: what its API's `reasoning` gave. */
  reasoning?: JsonObject[];
};

/** Puts this text in place of one tool's result, in the body that it was made for. */
export type ResultWriter = (text: string) => void;

/** One provider's wire format. Readers take whatever a server sent, so they must not throw. */
export interface ModelApi {
  provider: ProviderName;
  /** Tested against the path of a POST, without its query. */
  path: RegExp;
  /** Where the path does not tell the API: text that the request's body must have too. */
  bodyHas?: string;
  /** How a request wants its reply: in one body, as server-sent events, or as a JSON array of the events. */
  framing(request: ModelRequest): 'body' | 'events' | 'array';
  /** For an API whose events travel in another form than server-sent: a reply as its clients read it. */
  onWire?(reply: Reply): Reply;

  /** `earlier` is for an API whose requests can refer to what the server has kept. */
  readPrompt(request: ModelRequest, earlier: () => Turn[]): Prompt;
  /** One for each tool result that this body itself holds, in the order that `readPrompt` gives them. */
  resultWriters(body: JsonObject): ResultWriter[];
  readReply(body: Json): Completion | undefined;
  /** The parts of a reply, such as signed thoughts, that the provider wants back in the next request. */
  reasoning?(body: Json): JsonObject[];
  /** The calls in a reply that the provider ran itself. */
  hostedCalls?(body: Json): HostedCall[];
  /** A part of a reply that is not read and may be a tool call, as in `an item of type "x"`. `events` are those joined into it. */
  unread(body: Json, events: Json[]): string | undefined;
  /** The body that says what these events say, as far as they go. */
  join(events: Json[]): Json;
  /** Whether this event shows that the model got to the end of its reply. */
  ends(event: Json): boolean;
  /** Global patterns that stop where a tool call's arguments start on the wire: a streamed piece, or all of them. */
  argumentsAt: { piece?: RegExp; whole: RegExp };

  /** True if a reply in one body holds a call's arguments as an object, and cannot say that they did not parse. */
  parsesArguments?: boolean;

  writeReply(answer: Answer, request: ModelRequest): Json;
  writeStream(answer: Answer, request: ModelRequest): ServerEvent[];
  /** The request, not streamed, with what the model said and a question after it, to be answered in free text. */
  followUp(request: ModelRequest, said: string, question: string): ModelRequest;
  /** For an API that can run in the background, and be polled at `PATH/ID`: a reply with nothing in it. */
  unfinished?(id: string, status: 'queued' | 'cancelled', request: ModelRequest): Json;
  /** For an API that keeps conversations: a request's body, made to fit the server's copy of a reply that was `withheld`. */
  afterRewrite?(body: JsonObject, earlier: readonly Turn[]): JsonObject;

  /** The status with which the provider says that it is overloaded. */
  overloaded: number;
  errorBody(status: number, message: string, retryAfterMs?: number): Json;
  errorHeaders?(status: number): HeaderList;
  /** A stream that opens well and then reports this error. */
  errorStream(error: Json, request: ModelRequest, status: number): ServerEvent[];
}

/** Tokens as most providers count them: `input` includes both kinds of cached, and `output` includes reasoning. */
export interface Totals {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  reasoning: number;
}

export function disjoint(totals: Partial<Totals>): Usage {
  const { input, output, cacheRead = 0, cacheWrite = 0, reasoning = 0 } = totals;
  // No prompt is empty: a server that does not count fills in zeros, and those must not read as free.
  if (!input || output === undefined) return unknownUsage;
  const counts = {
    inputTokens: input - cacheRead - cacheWrite,
    outputTokens: output - reasoning,
    cacheReadTokens: cacheRead,
    cacheWriteTokens: cacheWrite,
    reasoningTokens: reasoning,
  };
  const sound = Object.values(counts).every((count) => Number.isFinite(count) && count >= 0);
  return sound ? { ...counts, usd: null } : unknownUsage;
}

/** An unknown bucket counts as 0 here. */
export function totalsOf(usage: Usage): Totals {
  const cacheRead = usage.cacheReadTokens ?? 0;
  const cacheWrite = usage.cacheWriteTokens ?? 0;
  const reasoning = usage.reasoningTokens ?? 0;
  return {
    input: (usage.inputTokens ?? 0) + cacheRead + cacheWrite,
    output: (usage.outputTokens ?? 0) + reasoning,
    cacheRead,
    cacheWrite,
    reasoning,
  };
}
