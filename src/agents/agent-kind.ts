import type { z } from 'zod';
import type { AgentFailure } from '../core/ending.ts';
import type { Message } from '../core/model.ts';
import type { FileUse } from '../core/schemas.ts';
import type { Scope } from '../core/template.ts';
import type { Child } from '../env/sandbox/child.ts';
import type { Launch, Supervisor } from '../env/sandbox/supervisor.ts';
import type { Gateway } from '../gateway/gateway.ts';

/** How long the work that an agent leaves running may go on, with its calls recorded, before it is ended. */
export const leftoverGraceMs = 2000;
export const leftoversKilled = `The agent left work running that was killed ${leftoverGraceMs / 1000}s after it ended, so no check saw what that would have done. Have the agent finish or stop what it starts.`;

/** What an agent is given for one turn. */
export interface TurnContext {
  input: string;
  /** The conversation so far. The last is the user's. */
  messages: Message[];
  /** Whether more turns may follow the first. */
  conversing: boolean;
  /** References here lead to the gateway. */
  scope: Scope;
  /** Its whole environment. */
  env: Record<string, string>;
  /** `${trial.dir}` */
  dir: string;
  /** Where a program starts: `dir` if the task has a workspace, else the spec's folder. */
  cwd: string;
  /** Starts a program in the trial's environment. */
  exec(launch: Launch): Promise<Child>;
  timeoutMs: number;
  /** Called when set-up is over and the agent's own work begins. */
  onStart(): void;
  /** Given where it matters. Called, by the end of the trial, if the agent is known not to have read this turn's input. */
  onInputUnread?(): void;
  /** Takes a request that outlived its trial, where the agent's late calls could land in the next. */
  overdue?: { add(request: Promise<unknown>, timeoutMs: number): void };
  signal: AbortSignal;
}

export interface AgentReply {
  answer: string;
  confidence?: number;
  gaveUp?: boolean;
}

export type AgentResult = { stderr: string } & (
  | ({ ending: 'answered' } & AgentReply)
  /** The agent's doing: a crash, unless `how` says otherwise. `hint` is the end of `reason` that suggests a cure. */
  | { ending: 'failed'; how?: AgentFailure; reason: string; hint?: string; answer?: string }
  /** Not the agent's doing: it could not be started, or the spec misreads it. */
  | { ending: 'errored'; reason: string }
);

/** An agent as one slot runs it: one trial at a time. */
export interface Agent {
  /** The `input` of a turn. Default: the user's latest message. */
  inputFor?(messages: readonly Message[]): string;
  /** Takes one turn. */
  run(turn: TurnContext): Promise<AgentResult>;
  /** Called after the last turn of a trial, while the gateway still records. It gives leftover work its grace. */
  endTrial?(signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

export interface SlotContext {
  specDir: string;
  supervisor: Supervisor;
  gateway: Pick<Gateway, 'steps' | 'warn' | 'servicePorts' | 'expectCallsFrom' | 'awaitLateCalls'>;
  /** Absolute paths of the agent's module, and of the user's files that it imports. */
  sources: readonly string[];
}

export interface AgentKind<Shape extends z.ZodRawShape = z.ZodRawShape> {
  /** The key that picks this kind. It is one of `options`. */
  key: string;
  options: Shape;
  files(options: z.output<z.ZodObject<Shape>>): FileUse[];
  create(options: z.output<z.ZodObject<Shape>>, context: SlotContext): Agent;
}
