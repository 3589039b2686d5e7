import type { Socket } from 'node:net';
import type { z } from 'zod';
import type { AgentFailure } from '../core/ending.ts';
import type { Json } from '../core/json.ts';
import type { Message } from '../core/model.ts';
import type { CommandLine, FileUse } from '../core/schemas.ts';
import type { Scope } from '../core/template.ts';
import type { Environment } from '../env/environment.ts';
import { type Child, describeExit, type Exit } from '../env/sandbox/child.ts';
import type { Limits } from '../env/sandbox/limits.ts';
import type { Launch, Supervisor } from '../env/sandbox/supervisor.ts';
import type { Gateway } from '../gateway/gateway.ts';
import { saidSoFar } from './stream.ts';

/** How long the work that an agent leaves running may go on, with its calls recorded, before it is ended. */
export const leftoverGraceMs = 2000;
export const leftoversKilled = `The agent left work running that was killed ${leftoverGraceMs / 1000}s after it ended, so no check saw what that would have done. Have the agent finish or stop what it starts.`;

/** The `service` by which a check asks the app that `serve` starts. */
export const appName = 'agent';

/** Where an agent's programs run in one trial. */
export interface Surroundings {
  /** References here lead to the gateway. */
  scope: Scope;
  /** Its whole environment. */
  env: Record<string, string>;
  /** `${trial.dir}` */
  dir: string;
  /** Where a program starts: `dir` if the task has a workspace, else the spec's folder. */
  cwd: string;
  /** True if the agent's programs run in a container, and so need the image's own interpreter. */
  inContainer?: boolean;
  /** Starts a program in the trial's environment. */
  exec(launch: Launch): Promise<Child>;
  keep?: Environment['keep'];
  /** Connects to a port on which such a program listens. */
  connect(port: number): Promise<Socket>;
  signal: AbortSignal;
}

/** What an agent is given for one turn. */
export interface TurnContext extends Surroundings {
  input: string;
  /** The conversation so far. The last is the user's. */
  messages: Message[];
  /** Whether more turns may follow the first. */
  conversing: boolean;
  /** Set if the agent has been given this turn before. It is `restarted` if it was killed since. */
  again?: 'restarted' | 'redelivered';
  timeoutMs: number;
  /** Called when set-up is over and the agent's own work begins. */
  onStart(): void;
  /** Given where it matters. Called, by the end of the trial, if the agent is known not to have read this turn's input. */
  onInputUnread?(): void;
}

export interface AgentReply {
  answer: string;
  confidence?: number;
  gaveUp?: boolean;
}

/** `sent` is all of a web app's reply, where `output` picked the answer from it. */
export type AgentResult = { stderr: string } & (
  | ({ ending: 'answered'; sent?: string } & AgentReply)
  /** The agent's doing: a crash, unless `how` says otherwise. `hint` is the end of `reason` that suggests a cure. */
  | { ending: 'failed'; how?: AgentFailure; reason: string; hint?: string; answer?: string }
  /** Not the agent's doing: it could not be started, or the spec misreads it. */
  | { ending: 'errored'; reason: string }
);

/** An agent as one slot runs it: one trial at a time. */
export interface Agent {
  /** The `input` of a turn. Default: the user's latest message. */
  inputFor?(messages: readonly Message[]): string;
  /** For an agent that outlives its trials. Called before each trial and control. `dir` makes a folder for its own use. */
  reset?(scope: Scope, dir: () => string, signal: AbortSignal): Promise<void>;
  /** Takes one turn. */
  run(turn: TurnContext): Promise<AgentResult>;
  /** Called after the last turn of a trial, while the gateway still records. It gives leftover work `leftoverGraceMs` to finish. */
  endTrial?(signal: AbortSignal): Promise<void>;
  /** Kills all its programs with no warning. A turn under way then ends, and the next starts them again. */
  kill?(): Promise<void>;
  /** For an agent that is a server of its trial's own. */
  readonly app?: ServedApp;
  close(): Promise<void>;
}

/** A web app that is started for one trial, and that checks may ask. */
export interface ServedApp {
  readonly started: boolean;
  /** Whether a turn ran out of time. The app is left up for the checks, and may well be still at work. */
  readonly timedOut: boolean;
  /** Takes a port for this trial, and gives the references to it. */
  reserve(): Promise<Record<string, string>>;
  /** Resolves once it listens, or to why it does not. The first turn does this itself. */
  start(surroundings: Surroundings): Promise<AgentResult | undefined>;
  /** How it died, if it has, with what it had said and logged by then. */
  failure(before?: { answer?: string; stderr: string }): Promise<AgentResult | undefined>;
  get(path: string): Promise<{ status: number; body: Json }>;
  stop(): Promise<void>;
}

export interface SlotContext {
  specDir: string;
  /** Holds the folders of each trial, on this machine. */
  slotDir: string;
  supervisor: Supervisor;
  gateway: Pick<
    Gateway,
    'steps' | 'warn' | 'servicePorts' | 'expectCallsFrom' | 'overdue' | 'lateCalls' | 'holdPorts'
  >;
  /** Absolute paths of the agent's module, and of the user's files that it imports. */
  sources: readonly string[];
}

/** The keys that several kinds of agent share. */
export interface SharedOptions {
  limits?: Limits;
  restart?: boolean | CommandLine;
}

/** The command that starts the agent for this turn, if it is not the usual one. */
export function restartCommand(
  { restart }: SharedOptions,
  { again }: Pick<TurnContext, 'again'>,
): CommandLine | undefined {
  return again === 'restarted' && typeof restart !== 'boolean' ? restart : undefined;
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
  child: Pick<Child, 'hint'>,
): { reason: string; hint?: string; stderr: string } {
  const hint = child.hint(`${what}\n${stderr}`);
  return { reason: hint ? `${what}. ${hint}` : what, hint, stderr };
}
