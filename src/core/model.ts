import type { Json } from './json.ts';
import type { Usage } from './usage.ts';

// The shapes that every model API is read into, and that a scripted model sees.

export interface ToolCall {
  id: string;
  name: string;
  /** Parsed, or the raw text where the model wrote something that is not JSON. */
  arguments: Json;
}

/** A call that the model's provider ran on its own servers, such as a web search or a remote MCP tool. */
export interface HostedCall extends ToolCall {
  result?: string | undefined;
}

export interface Message {
  role: 'system' | 'user' | 'assistant' | 'tool';
  /** The message's text. Parts that are not text are left out. */
  content: string;
  /** On an assistant's message. */
  toolCalls?: ToolCall[];
  /** On a tool's result: the id and the name of the call that it answers. */
  toolCallId?: string;
  name?: string;
}

export interface Tool {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: Json;
}

export interface Prompt {
  model: string | null;
  messages: Message[];
  tools: Tool[];
}

/** Why a reply ended early, in the provider's own account. `broken-arguments`: it withheld a call that did not parse. */
export type Stop = 'token-cap' | 'refusal' | 'content-filter' | 'broken-arguments';

/** What can be wrong with a model's reply that has a good status. Each is also a kind of fault. */
export type Flaw = Stop | 'missing-argument' | 'duplicate-call' | 'unknown-tool' | 'stalled-stream';

/** What a model's reply says. */
export interface Said {
  text: string;
  /** Those that the agent is asked to run. */
  toolCalls: ToolCall[];
  stop?: Stop;
}

export interface Completion extends Said {
  /** The model that the reply names, which may be more exact than the one asked for. */
  model?: string;
  usage: Usage;
  /** The service tier that answered, if it is not the standard one. */
  tier?: string;
  /** The parts of `usage`, where they are not all billed at the model's usual rates. */
  charges?: Charge[];
}

/** One pass of a model that a call is billed for, such as a compaction or an advisor's answer. */
export interface Charge {
  /** Default: the model that answered. */
  model?: string | undefined;
  usage: Usage;
  /** How many of the tokens written to the cache are kept for an hour, which costs more. */
  hourCacheTokens?: number;
  /** True if the reply does not say whether this pass is billed. */
  uncertain?: boolean;
}

/** Of a reply that the model's server keeps: the id to poll it by, and whether the model is still at work. */
export interface JobState {
  id: string;
  pending: boolean;
}

/** What a step has to do with a model. */
export interface StepModel {
  /** For a call on the wire: the model's tool call that it carries out, and the step that asked for it. */
  toolCall?: ToolCall & { askedAt: number };
  /** For a model call: what was asked, and what the model really answered. */
  prompt?: Prompt;
  completion?: Completion;
  /** What the agent was told that the model said, where a fault changed that. */
  told?: Said;
  /** What was wrong with the reply. One that is also the step's `fault` is ours, and any other is the model's own. */
  flaws?: Flaw[];
  /** True for a request that fetches or cancels the reply to an earlier model call. That call holds the completion. */
  poll?: true;
  /** For a model call that ran in the background: the poll that brought its reply. */
  answeredIn?: number;
  /** For a call to a model's server that is no completion, such as an embedding: what it was billed for. */
  usage?: Usage;
  /** What part of it could not be read, where that may hide a tool call: `an output item of type "x"`. */
  unread?: string;
}
