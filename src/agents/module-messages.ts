import type { Json } from '../core/json.ts';
import type { Message } from '../core/model.ts';
import type { AgentReply } from './agent-kind.ts';

/**
 * What an agent's `module` exports.
 *
 * @example
 * const agent: AgentFunction = async ({ input, env, signal }) => {
 *   const reply = await fetch(`${env.SHOP_URL}/ask`, { method: 'POST', body: input, signal });
 *   return reply.text();
 * };
 */
export type AgentFunction = (trial: AgentContext) => Returned | Promise<Returned>;

/** A stream is read to its end. */
type Streamed = AsyncIterable<unknown> | Response | { textStream: AsyncIterable<string> };
type Returned = string | AgentReply | Streamed | (Omit<AgentReply, 'answer'> & { answer: Streamed });

export interface AgentContext {
  /** The user's latest message. */
  input: string;
  /** The conversation so far, which ends with `input`. */
  messages: Message[];
  /** The same as `process.env`. */
  env: Record<string, string>;
  /** `${trial.dir}` */
  dir: string;
  /** Aborts at the timeout, a moment before the process is killed. */
  signal: AbortSignal;
}

/**
 * What an agent has left in its process. `working` is about to do something, as a short timer or a child process is.
 * `waiting` could, but only later or when something reaches it, as a long timer or an open connection could.
 * `connected` has only connections to services, of which the gateway knows whether they are in use.
 */
export type Activity = 'none' | 'connected' | 'waiting' | 'working';

/** By file name: what was made of the module's TypeScript, which takes longer than all the rest of a start. */
export type Transpiled = Record<string, string>;

export type ToHost =
  | { type: 'load'; specifier: string; transpiled: Transpiled; servicePorts: number[] }
  | {
      type: 'run';
      input: string;
      messages: Message[];
      /** Left out, for a Node process, if it is that of the last turn. */
      env?: Record<string, string>;
      dir: string;
      /** Of the answer, as JSON. */
      mostBytes: number;
    }
  | { type: 'look'; withinMs: number }
  | { type: 'abort' }
  | { type: 'exit' };

export type FromHost =
  | { type: 'loaded'; transpiled: Transpiled }
  | { type: 'unloadable'; message: string }
  | (Outcome & { activity: Activity })
  | { type: 'looked'; activity: Activity };

export type Outcome =
  | { type: 'returned'; value: Json; readInput: boolean }
  | { type: 'oversized' }
  | { type: 'threw'; message: string };
