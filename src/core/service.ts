import type { Call, HttpRequest, Protocol, Reply } from './call.ts';
import type { Json } from './json.ts';
import type { Step } from './step.ts';
import type { Scope } from './template.ts';

/** The side of a service that the gateway passes calls to. */
export interface Endpoint {
  protocolFor(request: HttpRequest): Protocol;
  /** Rejects when the service cannot be reached. `signal` cancels the call and its reply. */
  send(call: Call, signal: AbortSignal): Promise<Reply>;
  /** False for a service with data that matters, where no fault may cause a write to be repeated. */
  disposable: boolean;
}

/** One trial's instance of a service. */
export interface Service {
  /** The values of `${NAME.url}` and the like, as other services and checks see them. */
  references: Record<string, string>;
  endpoint?: Endpoint;
  /** Runs one reading statement, whose `{{variables}}` are bound from the scope. */
  query?(sql: string, scope: Scope): Promise<Json[][]>;
  /** A GET that goes past the gateway. The body is parsed if it is JSON. */
  get?(path: string): Promise<{ status: number; body: Json }>;
  /** Asked once the agent is done, with the steps on this service: how the service itself broke, if it did. */
  breakage?(steps: readonly Step[]): Breakage | undefined;
  stop(): Promise<void>;
}

export interface Breakage {
  reason: string;
  /** True when an agent that passed all the same has earned its pass. */
  survivable: boolean;
}

/** What a service lets checks and faults do, known before any of it runs. */
export type Ability = 'sql' | 'get' | 'tool-calls' | 'model-calls';
