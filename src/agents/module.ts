import { resolve } from 'node:path';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { isObject, type Json } from '../core/json.ts';
import { forkStamp, lastPid, treeOf } from '../core/processes.ts';
import { moduleSchema } from '../core/schemas.ts';
import type { Step } from '../core/step.ts';
import { clipped } from '../core/text.ts';
import { within } from '../core/time.ts';
import { isPython } from '../core/user-code.ts';
import { describeExit, type Exit, type Program } from '../env/sandbox/child.ts';
import { bytes, defaultLimits, type Limits, wentOver } from '../env/sandbox/limits.ts';
import {
  type Agent,
  type AgentKind,
  type AgentReply,
  type AgentResult,
  explained,
  leftoverGraceMs,
  leftoversKilled,
  type SharedOptions,
  type SlotContext,
  type TurnContext,
} from './agent-kind.ts';
import { commandAgent } from './command.ts';
import type { Activity, FromHost, ToHost, Transpiled } from './module-messages.ts';
import { replyOf } from './output.ts';
import { PythonModule } from './python-module.ts';

type Answer = FromHost | { type: 'died'; exit: Exit };

const answersTo = {
  load: ['loaded', 'unloadable'],
  run: ['returned', 'oversized', 'threw'],
  look: ['looked'],
};
const lookEveryMs = 10;

/** The process that a module agent runs in, as the harness sees it. It is asked one thing at a time. */
class ModuleProcess {
  readonly child: Program;
  #asked: { answers: string[]; resolve(answer: Answer): void } | undefined;
  #activity: Activity = 'none';
  /** The processes that the module started as it was imported. */
  #kept: number[] = [];
  #env: Record<string, string> | undefined;
  #forkStamp = '';
  #lastPid: string | undefined;

  constructor(child: Program) {
    this.child = child;
    child.process.on('message', (message: FromHost | null) => {
      // The agent's own code can send anything down this channel.
      if (!message || !this.#asked?.answers.includes(message.type)) return;
      if ('activity' in message) this.#activity = message.activity;
      this.#asked.resolve(message);
    });
    void child.exited.then((exit) => this.#asked?.resolve({ type: 'died', exit }));
  }

  /** Undefined if it is the last one again. It would be most of each message. */
  ifNew(env: Record<string, string>): Record<string, string> | undefined {
    const [last, names] = [this.#env, Object.keys(env)];
    this.#env = env;
    const isSame =
      last && Object.keys(last).length === names.length && names.every((name) => env[name] === last[name]);
    return isSame ? undefined : env;
  }

  tell(message: ToHost): void {
    // With a callback, a closed channel is no error.
    this.child.process.send?.(message, () => {});
  }

  ask(question: Exclude<ToHost, { type: 'abort' | 'exit' }>): Promise<Answer> {
    if (!this.child.running) return this.child.exited.then((exit) => ({ type: 'died', exit }));
    return new Promise((resolve) => {
      this.#asked = { answers: answersTo[question.type], resolve };
      this.tell(question);
    });
  }

  /** For a process that will serve many trials: what it has started so far is no trial's leftover. */
  async keepChildren(): Promise<void> {
    if (this.#hasForked()) this.#kept = await this.#strays();
  }

  /**
   * Gives what the agent left running a short time to finish. With `reuse`, a process with nothing left in it is kept.
   * Any other is ended, so that none of its work can land in a later trial.
   */
  async endTrial(reuse: boolean, gateway: SlotContext['gateway'], signal: AbortSignal): Promise<void> {
    const deadline = performance.now() + leftoverGraceMs;
    const leftMs = (): number => Math.max(0, deadline - performance.now());
    const idle = (await this.#settle(() => gateway.steps, leftMs, signal)) && this.child.running;
    if (reuse && idle && !(this.#hasForked() && (await this.#strays()).length > 0)) return;
    // Its work is cut short even if the process is quick to exit when told.
    const wasWorking = this.#activity === 'working' && this.child.running;
    this.tell({ type: 'exit' });
    if (!(await this.child.finish(leftMs(), signal)) || wasWorking) gateway.warn(leftoversKilled);
  }

  /**
   * Waits until the agent is at rest, and says whether it will stay so. An open connection is at work only while the
   * gateway has calls, so an idle pool is not waited for.
   */
  async #settle(steps: () => readonly Step[], leftMs: () => number, signal: AbortSignal): Promise<boolean> {
    let quietAt: number | undefined;
    while (this.#activity !== 'none') {
      if (leftMs() === 0) return false;
      const answer = await within(this.ask({ type: 'look', withinMs: leftMs() }), leftMs(), signal);
      if (answer?.value.type !== 'looked') return false;
      const { activity } = answer.value;
      const quiet = activity !== 'working' && !steps().some(isUnderWay);
      // Twice, since a request may be on its way to the gateway, or a reply on its way back.
      if (quiet && quietAt === steps().length) return activity !== 'waiting';
      quietAt = quiet ? steps().length : undefined;
      if (activity !== 'none') await sleep(lookEveryMs);
    }
    return true;
  }

  /** Whether the process has started another since this was last asked. */
  #hasForked(): boolean {
    const [pidBefore, earlier] = [this.#lastPid, this.#forkStamp];
    this.#lastPid = lastPid();
    if (pidBefore !== undefined && pidBefore === this.#lastPid) return false;
    this.#forkStamp = forkStamp(this.child.process.pid ?? 0);
    return this.#forkStamp !== earlier;
  }

  async #strays(): Promise<number[]> {
    const known = [this.child.process.pid, ...this.#kept.flatMap(treeOf)];
    return (await this.child.members()).filter((pid) => !known.includes(pid));
  }
}

/** A protocol's housekeeping may stay open for the whole trial. */
function isUnderWay({ kind, startMs, endMs }: Step): boolean {
  return kind !== 'session' && startMs !== null && endMs === null;
}

const options = {
  module: moduleSchema.describe(
    'A function that returns the answer, as "./agent.ts", "./agent.ts#name" or "./agent.py#name".',
  ),
  isolate: z
    .boolean()
    .optional()
    .describe(
      'For a module. By default each trial gets a new process in the sandbox. With false, one process serves many trials outside the sandbox, and keeps its globals.',
    ),
  fork: z
    .boolean()
    .optional()
    .describe(
      'For a Python module. By default it is imported once and forked for each trial, wherever that is safe. With false, each trial starts a new interpreter.',
    ),
};

type Options = z.output<z.ZodObject<typeof options>> & SharedOptions;

export const moduleAgent: AgentKind<typeof options> = {
  key: 'module',
  options,
  files: ({ module }) => [{ path: ['module'], file: module }],
  create: (settings, context) => new ModuleAgent(settings, context),
};

/** Loading is set-up, and is not held against the agent's own timeout. */
const loadLimitMs = 120_000;
/** How long an aborted agent has to tidy up. */
const abortGraceMs = 250;

class ModuleAgent implements Agent {
  readonly #specifier: string;
  readonly #isolate: boolean;
  readonly #limits: Limits;
  readonly #mostBytes: number;
  readonly #context: SlotContext;
  readonly #transpiled: Transpiled = {};
  /** Finishes the turn of a module that was killed, where `restart` is a command. */
  readonly #successor: Agent | undefined;
  readonly #python: PythonModule | undefined;
  #host: ModuleProcess | undefined;

  constructor(settings: Options, context: SlotContext) {
    const { module, isolate = true, limits = {}, restart = false } = settings;
    this.#python = isPython(module) ? new PythonModule(settings, context) : undefined;
    const successor = typeof restart === 'boolean' ? undefined : { command: restart, limits };
    this.#successor = successor && commandAgent.create(successor, context);
    this.#specifier = module;
    this.#limits = limits;
    this.#mostBytes = bytes(limits.output ?? defaultLimits.output);
    this.#isolate = isolate;
    this.#context = context;
  }

  async run(turn: TurnContext): Promise<AgentResult> {
    if (turn.again === 'restarted' && this.#successor) return this.#successor.run(turn);
    const { input, messages, dir, timeoutMs, onStart, signal } = turn;
    const host = this.#host?.child.running ? this.#host : await this.#start(turn);
    if ('ending' in host) return host;

    const env = this.#python?.envOf(turn) ?? host.ifNew(turn.env);
    onStart();
    const answered = host.ask({ type: 'run', input, messages, env, dir, mostBytes: this.#mostBytes });
    const answer = (await within(answered, timeoutMs, signal))?.value;
    if (!answer) {
      host.tell({ type: 'abort' });
      await within(answered, abortGraceMs);
      await this.kill();
    }
    // Its log comes down other pipes than its messages, and may be a turn of the event loop behind.
    await nextTurn();
    const stderr = host.child.takeStderr();

    if (answer?.type === 'returned' && !answer.readInput) turn.onInputUnread?.();
    const overLimit = answer?.type === 'oversized' ? wentOver('output', this.#limits) : host.child.overLimit;
    if (overLimit) return { ending: 'failed', how: 'over-limit', reason: overLimit, stderr };
    const reply = answer?.type === 'returned' ? replyIn(answer.value) : describeFailure(answer, timeoutMs);
    const how = !answer ? 'timed-out' : answer.type === 'returned' ? 'bad-reply' : 'crashed';
    return typeof reply === 'string'
      ? { ending: 'failed', how, ...explained(reply, stderr, host.child) }
      : { ending: 'answered', ...reply, stderr };
  }

  async endTrial(signal: AbortSignal): Promise<void> {
    await this.#successor?.endTrial?.(signal);
    await this.#host?.endTrial(!this.#isolate, this.#context.gateway, signal);
    if (!this.#host?.child.running) this.#host = undefined;
  }

  async kill(): Promise<void> {
    await Promise.all([this.#host?.child.kill(), this.#successor?.close()]);
    this.#host = undefined;
  }

  async close(): Promise<void> {
    await this.kill();
    await this.#python?.close();
  }

  /** A new process with the module loaded, or the trial's result if there can be none. */
  async #start(turn: TurnContext): Promise<ModuleProcess | AgentResult> {
    await this.kill();
    const python = this.#python;
    if (python) return this.#load(() => python.start(turn), turn);
    const { specDir, supervisor, sources } = this.#context;
    const launch = {
      program: turn.inContainer ? 'node' : process.execPath,
      args: [fileURLToPath(new URL('./module-host.js', import.meta.url))],
      cwd: turn.inContainer ? turn.dir : specDir,
      env: turn.env,
      ipc: true,
      keepLeftovers: true,
    };
    return this.#isolate
      ? this.#load(() => turn.exec({ ...launch, named: sources, limits: this.#limits }), turn)
      : supervisor.limiter.pass(() => this.#load(async () => supervisor.start(launch), turn));
  }

  async #load(
    start: () => Promise<Program>,
    { signal, inContainer }: TurnContext,
  ): Promise<ModuleProcess | AgentResult> {
    if (signal.aborted) return { ending: 'errored', reason: 'was stopped before it began', stderr: '' };
    const host = new ModuleProcess(await start());
    this.#host = host;
    const answered = host.ask({
      type: 'load',
      specifier: inContainer ? resolve(this.#context.specDir, this.#specifier) : this.#specifier,
      transpiled: this.#transpiled,
      servicePorts: this.#context.gateway.servicePorts,
    });
    const answer = (await within(answered, loadLimitMs, signal))?.value;
    if (answer?.type === 'loaded') {
      Object.assign(this.#transpiled, answer.transpiled);
      if (!this.#isolate) await host.keepChildren();
      return host;
    }
    await this.kill();
    const { child } = host;
    const reason = `could not be loaded: ${child.overLimit ?? describeFailure(answer, loadLimitMs)}`;
    return { ending: 'errored', ...explained(reason, child.takeStderr(), child) };
  }
}

function describeFailure(answer: Answer | undefined, limitMs: number): string {
  if (answer?.type === 'died') return describeExit(answer.exit);
  if (answer?.type === 'threw') return `threw: ${answer.message}`;
  return answer?.type === 'unloadable' ? answer.message : `timed out after ${limitMs / 1000}s`;
}

function replyIn(value: Json): AgentReply | string {
  if (typeof value === 'string') return { answer: value };
  if (value === null) return { answer: '' };
  if (isObject(value) && value.answer !== undefined)
    return replyOf(value.answer, value.confidence, value.gaveUp);
  return `returned ${clipped(JSON.stringify(value), 80)}, which is neither text nor { answer }`;
}
