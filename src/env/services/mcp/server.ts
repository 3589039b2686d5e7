import type { HttpRequest, Reply } from '../../../core/call.ts';
import type { Step } from '../../../core/step.ts';
import type { StartContext } from '../service-kind.ts';

export type Send = (request: HttpRequest, signal: AbortSignal) => Promise<Reply>;

/** An MCP server that is up. Whatever its own transport, it is spoken to in Streamable HTTP. */
interface McpServer {
  /** Its own address, if it has one. */
  url?: string;
  send: Send;
  /** How it died, if it has, given the trial's calls to it. */
  death?(steps: readonly Step[]): string | undefined | Promise<string | undefined>;
  stop(): Promise<void>;
}

export type StartMcpServer = (trial: StartContext) => Promise<McpServer>;
