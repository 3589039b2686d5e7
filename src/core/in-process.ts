import type { Json } from './json.ts';

/** The service that a step names when it is a call to a tool inside the agent's own process. */
export const inProcess = 'in-process';

// What a hook in the agent's process and the gateway say to each other. A TCP connection carries one call at a time,
// with one line of JSON for each message:
//
//   hook: call ──▶ gateway: run ──▶ hook: returned or raised ──▶ gateway: keep, replace or raise
//
// A fault that keeps the tool from running answers `call` at once with `replace` or `raise`.

/** Holds the gateway's port on 127.0.0.1. */
export const toolPortVariable = 'SEATRIAL_TOOLS_PORT';

/** A tool's result. `opaque` describes a value that is not data, such as an image or a hand-off, which nothing may change. */
export type ToolResult = { format: 'text' | 'json' | 'opaque'; content: string };

export type FromHook =
  /** `parent` is the `id` of the call inside which this one was made. */
  | { type: 'call'; id: string; parent: string | null; name: string; arguments: Json }
  | ({ type: 'returned' } & ToolResult)
  | { type: 'raised'; error: string }
  /** A framework was loaded, and is not as its hook expects. */
  | { type: 'unfit'; framework: string; reason: string };

export type Verdict =
  /** The agent gets what the tool returned or raised. */
  | { type: 'keep' }
  | ({ type: 'replace' } & ToolResult)
  | { type: 'raise'; error: 'timeout' | 'reset'; message: string }
  | { type: 'raise'; error: 'status'; message: string; status: number; retryAfterMs: number | null };

export type ToHook = { type: 'run' } | Verdict;
