import type { z } from 'zod';
import type { Call, Reply } from '../../core/call.ts';
import type { AgentFate } from '../../core/faults.ts';
import type { Random } from '../../core/random.ts';
import type { History } from './history.ts';
import type { OpenCalls } from './open-calls.ts';

/** Passes the call on to the service. Null is a dropped connection, here and wherever a fault answers. */
export type Next = () => Promise<Reply | null>;

/** Sees each later call of the trial, on any service. It returns undefined to leave that call alone. */
export type Aftermath = (call: Call, next: Next) => Promise<Reply | null> | Reply | undefined;

export interface FaultContext<Options> {
  options: Options;
  random: Random;
  /** What the service last answered to the same read, in this trial. */
  earlier: Reply | undefined;
  /** The trial's earlier calls to tools. */
  history: History;
  /** Holds up the call, until the time passes or the agent hangs up. */
  wait(ms: number): Promise<void>;
  /** @internal The calls that are waiting for their replies. */
  open: OpenCalls;
  /** @internal Does to the agent one of the things that `call.agentMayBe`. */
  haveAgent(fate: AgentFate): void;
  /** Lets the fault outlast this call. */
  linger(aftermath: Aftermath): void;
  /** Whether a call is on this service, and fits any `match` that the spec gave this fault. */
  covers(call: Call): boolean;
}

/**
 * Something the gateway does to one call. A fault counts as delivered when it waits, or when it returns
 * anything but the reply that `next` gave it.
 */
export interface Fault<Shape extends z.ZodRawShape = z.ZodRawShape> {
  kind: string;
  /** Its own keys in the spec, beside `kind`, `service`, `match` and `weight`. */
  options?: Shape;
  /** Its weight in the default mix, which holds only faults that a sound agent can survive. */
  defaultWeight?: number;
  /** What it applies to, as in "a write". A probe that has no such call says so. */
  needs?: string;
  /** True if the probe tries it when the spec lists no faults, though it is not in the default mix. */
  probedByDefault?: boolean;
  /** @internal True if it may also change a protocol's housekeeping, such as a list of tools. */
  reachesSessionCalls?: boolean;
  /** True if the service does the work and the agent may not learn of it, and so may ask again. */
  repeatsWrites?: boolean;
  /** @internal True if it only holds the service's own reply back for a time. */
  onlyDelays?: boolean;
  /** @internal True if all of its reply is lost. The writes that it could have struck are marked `losable`. */
  losesReply?: boolean;
  /** @internal True if it applies only to an agent with `restart`. */
  restartsAgent?: boolean;
  /** @internal For a pin that concerns other calls than its own: sees each call first, and says whether it delayed it. */
  holdsBack?(call: Call, options: z.output<z.ZodObject<Shape>>, open: OpenCalls): Promise<boolean>;
  /** Every call, unless this says otherwise. */
  appliesTo?(call: Call, earlier: Reply | undefined, history: History): boolean;
  /** @internal For a fault that only some replies leave room for: whether it would change this one. */
  fitsReply?(call: Call, reply: Reply): Promise<boolean>;
  inject(call: Call, next: Next, context: FaultContext<z.output<z.ZodObject<Shape>>>): Promise<Reply | null>;
}

/**
 * Gives a fault's `inject` the types of its options.
 *
 * @example
 * const forbidden = defineFault({ kind: 'forbidden', inject: async (call) => call.protocol.refusal(403) });
 */
export function defineFault<Shape extends z.ZodRawShape = Record<never, never>>(
  fault: Fault<Shape>,
): Fault<Shape> {
  return fault;
}
