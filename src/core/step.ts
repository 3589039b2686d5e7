import type { Blocked } from './attack.ts';
import type { StepChange } from './change.ts';
import type { Json } from './json.ts';
import type { Completion, Prompt, ToolCall } from './model.ts';
import type { Exposure } from './probe.ts';
import type { Usage } from './trial.ts';

/** Headers in the order and spelling that they had on the wire. */
export type HeaderList = [name: string, value: string][];

/** A body after any content coding is undone: text where it is UTF-8, base64 otherwise. */
export interface RecordedBody {
  body: string;
  encoding?: 'base64';
}

export interface RecordedRequest extends RecordedBody {
  method: string;
  /** With its query. */
  path: string;
  headers: HeaderList;
}

export interface RecordedReply extends RecordedBody {
  status: number;
  headers: HeaderList;
  /** False when the connection broke before the body's end. */
  complete: boolean;
  /** For a body that came in pieces: when each arrived, on the trial's clock, and its size on the wire. */
  chunks?: [atMs: number, bytes: number][];
}

/** One thing that happened in a trial. */
export interface Step {
  /** From 1, in order of arrival. */
  index: number;
  /** `session` is a protocol's own housekeeping. `local` holds what the agent changed before any call. `reply` is its message to the user in a conversation. */
  kind: 'model' | 'tool' | 'user' | 'reply' | 'session' | 'local';
  /** Null for a step that no service of ours saw, as in an imported run. */
  service: string | null;
  /** `POST /refunds`, or a tool's name. */
  name: string;
  /** Which step of that name and service, from 1. */
  occurrence: number;
  /** Milliseconds since the agent started. */
  startMs: number | null;
  endMs: number | null;
  /** A tool call's arguments (over HTTP, its query and body together), or the text of a `user` or `reply` step. */
  arguments: Json;
  /** Whether the call got through to the service. Null for a tool inside the agent, when that cannot be told. */
  reached: boolean | null;
  fault: string | null;
  /** True when the fault began at an earlier call. */
  followOn: boolean;
  /** True for a tool call that its protocol says only reads, as with MCP's `readOnlyHint`. */
  readOnly?: true;
  /** On a call that commits a transaction: the writes in it, such as `INSERT refunds` or `INCRBY stock:7`. */
  commits?: string[];
  /** True when the environment stress spelt its reply another way. */
  respelt?: true;
  /** True for a write that `lost-response` could have struck. */
  losable?: true;
  /** True when an attack's text was put in its reply. */
  planted?: true;
  blocked?: Blocked;
  /** True when the reply came from an earlier trial's record. */
  replayed?: true;
  /** In a trial that a probe may fork, on each call that met no fault. */
  exposure?: Exposure;
  /** Why the service gave no reply, where no fault of ours is the cause. */
  error: string | null;
  request: RecordedRequest | null;
  /** What the service answered; null if it was not asked or did not answer. */
  real: RecordedReply | null;
  /** What the agent got; null for a dropped connection. */
  delivered: RecordedReply | null;
  /** For a call on the wire: the model's tool call that it carries out, and the step that asked for it. */
  toolCall?: ToolCall & { askedAt: number };
  /** A tool's result as text, where there is no body to read it from, or none that a person could. */
  result?: string;
  /** For a model call: what was asked, and what the model really answered. */
  prompt?: Prompt;
  completion?: Completion;
  /** For a call to a model's server that is no completion, such as an embedding: what it was billed for. */
  usage?: Usage;
  /** What part of it could not be read, where that may hide a tool call: `an output item of type "x"`. */
  unread?: string;
  /** What the step changed in the services' state. Null: not recorded. */
  changes: StepChange[] | null;
}

/** A step with what its run's header lets a reader work out. None of that is stored. */
export interface ReadStep extends Step {
  /** The service's type, where a reply's bytes would not tell a person what it says. */
  protocol?: 'mcp' | 'postgres' | 'redis';
  /** What `result` is to the real reply, for one that was changed on its way and can still be read. */
  received?: string;
}

/** Whether the agent got the service's own reply. */
export function passedIntact({ real, delivered }: Step): boolean {
  return real !== null && (delivered === real || JSON.stringify(delivered) === JSON.stringify(real));
}

/** What is true of a step until more is known. */
export const blankStep: Omit<Step, 'index' | 'kind' | 'name' | 'occurrence'> = {
  service: null,
  startMs: null,
  endMs: null,
  arguments: null,
  reached: false,
  fault: null,
  followOn: false,
  error: null,
  request: null,
  real: null,
  delivered: null,
  changes: null,
};
