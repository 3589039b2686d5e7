import { setImmediate as nextTurn } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { isObject, type Json } from '../core/json.ts';
import { moduleSchema } from '../core/schemas.ts';
import { clipped } from '../core/text.ts';
import { within } from '../core/time.ts';
import { type Child, describeExit, exitOf } from '../sandbox/child.ts';
import { bytes, defaultLimits, type Limits, wentOver } from '../sandbox/limits.ts';
import type { Supervisor } from '../sandbox/supervisor.ts';
import type { Agent, AgentKind, AgentReply, AgentResult, Job } from './agent-kind.ts';
import type { FromHost, ToHost } from './module-messages.ts';
import { replyOf } from './output.ts';

const options = {
  module: moduleSchema.describe('./agent.ts or ./agent.ts#name: an async function that returns the answer.'),
  isolate: z.boolean().optional().describe('A new process for each trial, so that no global lasts.'),
};

/** `limits` is a key of every kind of agent. */
type Options = z.output<z.ZodObject<typeof options>> & { limits?: Limits };

export const moduleAgent: AgentKind<typeof options> = {
  key: 'module',
  options,
  files: ({ module }) => [{ path: ['module'], file: module }],
  create: (settings, { specDir, supervisor }) => new ModuleAgent(settings, specDir, supervisor),
};

/** Loading is set-up, and is not held against the agent's own timeout. */
const loadLimitMs = 120_000;
/** How long an aborted agent has to tidy up. */
const abortGraceMs = 250;

type Answer = FromHost | { type: 'died'; how: string };

class ModuleAgent implements Agent {
  readonly #specifier: string;
  readonly #isolate: boolean;
  readonly #limits: Limits;
  readonly #mostBytes: number;
  readonly #cwd: string;
  readonly #supervisor: Supervisor;
  #host: Child | undefined;

  constructor({ module, isolate = false, limits = {} }: Options, cwd: string, supervisor: Supervisor) {
    this.#specifier = module;
    this.#limits = limits;
    this.#mostBytes = bytes(limits.output ?? defaultLimits.output);
    this.#isolate = isolate;
    this.#cwd = cwd;
    this.#supervisor = supervisor;
  }

  async run(job: Job): Promise<AgentResult> {
    const { input, messages, env, dir, timeoutMs, onStart, signal } = job;
    const host = this.#host?.running ? this.#host : await this.#supervisor.ramp.pass(() => this.#load(job));
    if ('ending' in host) return host;

    onStart();
    const answered = ask(host, { type: 'run', input, messages, env, dir, mostBytes: this.#mostBytes });
    const answer = (await within(answered, timeoutMs, signal))?.value;
    if (!answer) {
      tell(host, { type: 'abort' });
      await within(answered, abortGraceMs);
    }
    if (!answer || answer.type === 'died') await this.close();
    // Its log comes down other pipes than its messages, and may be a turn of the event loop behind.
    await nextTurn();
    const stderr = host.takeStderr();

    if (answer?.type === 'oversized')
      return { ending: 'failed', how: 'over-limit', reason: wentOver('output', this.#limits), stderr };
    const reply = answer?.type === 'returned' ? replyIn(answer.value) : describeFailure(answer, timeoutMs);
    const how = !answer ? 'timed-out' : answer.type === 'returned' ? 'bad-reply' : 'crashed';
    return typeof reply === 'string'
      ? { ending: 'failed', how, reason: reply, stderr }
      : { ending: 'answered', ...reply, stderr };
  }

  async endTrial(): Promise<void> {
    if (this.#isolate) await this.close();
  }

  async close(): Promise<void> {
    await this.#host?.kill();
    this.#host = undefined;
  }

  /** A new host with the module loaded, or the trial's result if there can be none. */
  async #load({ env, signal }: Job): Promise<Child | AgentResult> {
    if (signal.aborted) return { ending: 'errored', reason: 'was stopped before it began', stderr: '' };
    const args = [fileURLToPath(new URL('./module-host.js', import.meta.url))];
    const host = this.#supervisor.start({ program: process.execPath, args, cwd: this.#cwd, env, ipc: true });
    this.#host = host;
    const answered = ask(host, { type: 'load', specifier: this.#specifier });
    const answer = (await within(answered, loadLimitMs, signal))?.value;
    if (answer?.type === 'loaded') return host;
    await this.close();
    const reason = `could not be loaded: ${describeFailure(answer, loadLimitMs)}`;
    return { ending: 'errored', reason, stderr: host.takeStderr() };
  }
}

function tell({ process }: Child, message: ToHost): void {
  // With a callback, a closed channel is no error.
  process.send?.(message, () => {});
}

const answersTo = { load: ['loaded', 'unloadable'], run: ['returned', 'oversized', 'threw'] };

function ask(host: Child, question: Exclude<ToHost, { type: 'abort' }>): Promise<Answer> {
  const { process } = host;
  return new Promise((resolve) => {
    function end(answer: Answer): void {
      process.off('message', onMessage).off('exit', onExit);
      resolve(answer);
    }
    function onExit(code: number | null, signal: string | null): void {
      end({ type: 'died', how: describeExit(exitOf(code, signal)) });
    }
    function onMessage(message: FromHost | null): void {
      // The agent's own code can send anything down this channel.
      if (message && answersTo[question.type].includes(message.type)) end(message);
    }
    process.on('message', onMessage).on('exit', onExit);
    tell(host, question);
  });
}

function describeFailure(answer: Answer | undefined, limitMs: number): string {
  if (answer?.type === 'died') return answer.how;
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
