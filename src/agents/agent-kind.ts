import type { z } from 'zod';
import type { AgentFailure } from '../core/ending.ts';
import type { Message } from '../core/model.ts';
import type { FileUse } from '../core/schemas.ts';
import type { Scope } from '../core/template.ts';
import { type Child, describeExit, type Exit } from '../env/sandbox/child.ts';
import type { Launch, Supervisor } from '../env/sandbox/supervisor.ts';
import type { Gateway } from '../gateway/gateway.ts';
import { saidSoFar } from './stream.ts';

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
  /** Called after the last turn of a trial, while the gateway still records. It gives leftover work `leftoverGraceMs` to finish. */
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

/** What came of a program's turn. `exit` is undefined if it timed out; `reply` reads the output of one that ended well. */
export function commandResult(
  child: Child,
  exit: Exit | undefined,
  timeoutMs: number,
  reply: () => AgentResult | string,
): AgentResult {
  const stderr = child.takeStderr();
  const failed = (how: AgentFailure, what: string): AgentResult => ({
    ending: 'failed',
    how,
    answer: saidSoFar(child.stdout()),
    ...explained(what, stderr, child),
  });

  if (child.overLimit) return { ending: 'failed', how: 'over-limit', reason: child.overLimit, stderr };
  if (!exit) return failed('timed-out', `timed out after ${timeoutMs / 1000}s`);
  if (exit.type === 'not-started')
    return { ending: 'errored', ...explained(describeExit(exit), stderr, child) };
  if (exit.type === 'killed' || exit.code !== 0) return failed('crashed', describeExit(exit));
  const said = reply();
  if (typeof said === 'string') return failed('bad-reply', said);
  return said.ending === 'failed' ? failed('bad-reply', said.reason) : { ...said, stderr };
}

/** What went wrong, followed by what the sandbox kept from the program, if its log shows that. */
export function explained(
  what: string,
  stderr: string,
  child: Child,
): { reason: string; hint?: string; stderr: string } {
  const hint = child.hint(`${what}\n${stderr}`);
  return { reason: hint ? `${what}. ${hint}` : what, hint, stderr };
}
