import { setImmediate as nextTurn } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { isObject, type Json } from '../core/json.ts';
import { moduleSchema } from '../core/schemas.ts';
import { clipped } from '../core/text.ts';
import { within } from '../core/time.ts';
import { type Child, describeExit } from '../env/sandbox/child.ts';
import { bytes, defaultLimits, type Limits, wentOver } from '../env/sandbox/limits.ts';
import type { Agent, AgentKind, AgentReply, AgentResult, SlotContext, TurnContext } from './agent-kind.ts';
import { explained } from './command-result.ts';
import type { Transpiled } from './module-messages.ts';
import { type Answer, ModuleProcess } from './module-process.ts';
import { replyOf } from './output.ts';

const options = {
  module: moduleSchema.describe(
    'An async function that returns the answer, as "./agent.ts" or "./agent.ts#name".',
  ),
  isolate: z
    .boolean()
    .optional()
    .describe(
      'For a module. By default each trial gets a new process in the sandbox. With false, one process serves many trials outside the sandbox, and keeps its globals.',
    ),
};

/** `limits` is a key of every kind of agent. */
type Options = z.output<z.ZodObject<typeof options>> & { limits?: Limits };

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
  #host: ModuleProcess | undefined;

  constructor({ module, isolate = true, limits = {} }: Options, context: SlotContext) {
    this.#specifier = module;
    this.#limits = limits;
    this.#mostBytes = bytes(limits.output ?? defaultLimits.output);
    this.#isolate = isolate;
    this.#context = context;
  }

  async run(turn: TurnContext): Promise<AgentResult> {
    const { input, messages, env, dir, timeoutMs, onStart, signal } = turn;
    const host = this.#host?.child.running ? this.#host : await this.#start(turn);
    if ('ending' in host) return host;

    onStart();
    const answered = host.ask({ type: 'run', input, messages, env, dir, mostBytes: this.#mostBytes });
    const answer = (await within(answered, timeoutMs, signal))?.value;
    if (!answer) {
      host.tell({ type: 'abort' });
      await within(answered, abortGraceMs);
      await this.close();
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
    await this.#host?.endTrial(!this.#isolate, this.#context.gateway, signal);
    if (!this.#host?.child.running) this.#host = undefined;
  }

  async close(): Promise<void> {
    await this.#host?.child.kill();
    this.#host = undefined;
  }

  /** A new process with the module loaded, or the trial's result if there can be none. */
  async #start(turn: TurnContext): Promise<ModuleProcess | AgentResult> {
    await this.close();
    const { specDir, supervisor, sources } = this.#context;
    const launch = {
      program: process.execPath,
      args: [fileURLToPath(new URL('./module-host.js', import.meta.url))],
      cwd: specDir,
      env: turn.env,
      ipc: true,
      keepLeftovers: true,
    };
    return this.#isolate
      ? this.#load(() => turn.exec({ ...launch, named: sources, limits: this.#limits }), turn.signal)
      : supervisor.limiter.pass(() => this.#load(async () => supervisor.start(launch), turn.signal));
  }

  async #load(start: () => Promise<Child>, signal: AbortSignal): Promise<ModuleProcess | AgentResult> {
    if (signal.aborted) return { ending: 'errored', reason: 'was stopped before it began', stderr: '' };
    const host = new ModuleProcess(await start());
    this.#host = host;
    const answered = host.ask({
      type: 'load',
      specifier: this.#specifier,
      transpiled: this.#transpiled,
      servicePorts: this.#context.gateway.servicePorts,
    });
    const answer = (await within(answered, loadLimitMs, signal))?.value;
    if (answer?.type === 'loaded') {
      Object.assign(this.#transpiled, answer.transpiled);
      if (!this.#isolate) await host.keepChildren();
      return host;
    }
    await this.close();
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
