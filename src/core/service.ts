import type { Socket } from 'node:net';
import type { Call, Exchange, HttpRequest, Protocol, Reply } from './call.ts';
import type { Change, State } from './change.ts';
import type { Json, JsonObject } from './json.ts';
import type { Completion, Prompt } from './model.ts';
import type { Step } from './step.ts';
import type { Scope } from './template.ts';

/** The side of a service that the gateway passes calls to. */
export interface Endpoint {
  protocolFor(request: HttpRequest): Protocol;
  /** Rejects when the service cannot be reached. `signal` cancels the call and its reply. */
  send(call: Call, signal: AbortSignal): Promise<Reply>;
  /** Told of a call that a record answered in its place, since later calls may build on it. */
  replayed?(call: Call, reply: Reply): void;
  /** @internal The writes that have been answered and are still being carried out, where the protocol can tell. */
  unfinished?(): Promise<Call[]>;
  /** False for a service with data that matters, where no fault may cause a write to be repeated. */
  disposable: boolean;
  /** For a model: what a call cost in US dollars, or null if that is not known. */
  price?(prompt: Prompt, completion: Completion): number | null;
}

/** Sends one call through the faults to an endpoint, and records it. Resolves once the agent has its reply. */
export type Pass = (exchange: Exchange, endpoint: Endpoint) => Promise<void>;

/** One trial's instance of a service. */
export interface Service {
  /** The values of `${NAME.url}` and the like, as other services and checks see them. */
  references: Record<string, string>;
  /** Those references that differ for the agent, given the gateway's port. Default: `url`, as plain HTTP. */
  viaGateway?(port: number): Record<string, string>;
  /** For a service reached over HTTP. */
  endpoint?: Endpoint;
  /** Answers a client that asks for a token. That is no step, since a client may keep its token across trials. */
  signIn?(request: HttpRequest): Reply | undefined;
  /** For a service with a protocol of its own: takes a connection from the agent, and cuts its traffic into calls. */
  accept?(socket: Socket, pass: Pass): void;
  /** What has changed since this was last asked, or since the trial began. Never asked twice at once. */
  changes?(): Promise<Change[]>;
  /** @internal True only if `changes` is sure to give none, for a service that can tell at once. */
  isUnchanged?(): boolean;
  /** All that it holds, in the terms of its changes. Asked before the agent starts, once for each task. */
  state?(): Promise<State>;
  /** True if its state is in tables, though it takes no `query`. */
  hasTables?: true;
  /** For a database: makes it hold this state in place of its fixture's, for checks on a finished trial. */
  restore?(state: State, sample: SampleRow): Promise<void>;
  /** The content of a key or an object; undefined if there is none. */
  read?(key: string): Promise<Json | undefined>;
  /** For a model: puts one more question to it, after the conversation of this step, past the gateway. */
  followUp?(step: Step, question: string, signal: AbortSignal): Promise<Completion>;
  /** Runs one reading statement, whose `{{variables}}` are bound from the scope. */
  query?(sql: string, scope: Scope): Promise<Json[][]>;
  /** The columns that such a statement gives. */
  columns?(sql: string, scope: Scope): Promise<Column[]>;
  /** A GET that goes past the gateway. The body is parsed if it is JSON. */
  get?(path: string): Promise<{ status: number; body: Json }>;
  /** For a benchmark that has a user of its own. @internal */
  briefing?: Briefing;
  /** For a benchmark: one part of its reward for the calls that reached it and these replies, and what was missing. @internal */
  reward?(part: string, replies: string[]): Promise<{ reward: number; missing: string[] }>;
  /** Asked once the agent is done, with the steps on this service: how the service itself broke, if it did. */
  breakage?(steps: readonly Step[], turn: AgentTurn): Breakage | undefined | Promise<Breakage | undefined>;
  stop(): Promise<void>;
}

/** All that a model needs to play a benchmark's user. */
export interface Briefing {
  instructions: string;
  /** What the user hears before its first message. */
  greeting: string;
  /** A message that holds one of these ends the conversation, and is not sent. */
  stops: string[];
  /** The user's own, such as the settings of a phone. */
  tools: ToolDescription[];
  /** Calls one of those past the gateway, with arguments as JSON text. */
  call(name: string, json: string): Promise<string>;
}

export type ToolDescription = { name: string; description: string; parameters: JsonObject };

export interface Column {
  name: string;
  /** By its declared type. Null if it has none. */
  isNumber: boolean | null;
}

/** Gives some row that a table has held, for its columns. */
export type SampleRow = (table: string) => Promise<Json | undefined>;

/** How long the agent ran, and whether its timeout ended it. */
export interface AgentTurn {
  durationMs: number | null;
  timedOut: boolean;
}

export interface Breakage {
  reason: string;
  /** True if a trial that passed in spite of this still counts as a pass. */
  survivable: boolean;
  /** True when every other trial would break the same way, as on a rejected key, so the run should stop. */
  fatal?: boolean;
}

/** What a service lets checks and faults do, known before any of it runs. */
export type Ability =
  'sql' | 'get' | 'keys' | 'objects' | 'changes' | 'named-tools' | 'tool-calls' | 'model-calls' | 'reward';
