import type { StepAttack } from './attack.ts';
import type { StepChange } from './change.ts';
import type { StepFault } from './faults.ts';
import type { Json } from './json.ts';
import type { StepModel } from './model.ts';
import type { Operation } from './operation.ts';
import type { StepProbe } from './probe.ts';
import type { StepReplay } from './replay.ts';
import type { StepSharing } from './shared-replies.ts';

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

/** One thing that happened in a trial. It is stored as one flat object. */
export interface Step
  extends StepCore,
    StepFault,
    StepModel,
    StepAttack,
    StepReplay,
    StepSharing,
    StepProbe {}

/** What every step has, whichever features its trial used. */
interface StepCore {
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
  /** True for a tool call that its protocol says only reads, as with MCP's `readOnlyHint`. */
  readOnly?: true;
  /** On a call that commits a transaction: the writes in it, such as `INSERT refunds` or `INCRBY stock:7`. */
  commits?: string[];
  /** What a GraphQL or JSON-RPC request asks for. A batch has several. */
  operations?: Operation[];
  /** Why the service gave no reply, where no fault of ours is the cause. */
  error: string | null;
  request: RecordedRequest | null;
  /** What the service answered; null if it was not asked or did not answer. */
  real: RecordedReply | null;
  /** What the agent got; null for a dropped connection. */
  delivered: RecordedReply | null;
  /** A tool's result as text, where there is no body to read it from, or none that a person could. */
  result?: string;
  /** On a `user` step: what the user did with tools of its own, before it spoke or left. */
  userCalls?: UserCall[];
  /** What the step changed in the services' state. Null: not recorded. */
  changes: StepChange[] | null;
}

/** `arguments` is JSON text. */
export type UserCall = { name: string; arguments: string; result: string };

/** A step as it is read back, with fields that are worked out from the run's header and are not stored. */
export interface ReadStep extends Step {
  /** The service's type, where a reply's bytes would not tell a person what it says. */
  protocol?: 'mcp' | 'postgres' | 'redis' | 'in-process';
  /** As `result`, but of the reply that the agent got, if that was changed on its way and can still be read. */
  received?: string;
}

/** Whether the agent got the service's own reply. */
export function passedIntact({ real, delivered }: Step): boolean {
  return real !== null && (delivered === real || JSON.stringify(delivered) === JSON.stringify(real));
}

/** Whether it is the handshake of a WebSocket that was accepted. */
export function isOpenSocket({ real }: Step): boolean {
  return real?.status === 101;
}

/** The defaults of a new step. */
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
