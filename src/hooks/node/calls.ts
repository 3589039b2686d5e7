// Runs a tool's call past the gateway, which records it and may give it a fault.

import type { AsyncLocalStorage } from 'node:async_hooks';
import { type FromHook, type ToHook, toolPortVariable } from '../../core/in-process.ts';
import { BlockingConnection } from './blocking-connection.ts';
import { builtin } from './builtin.ts';
import { Connection } from './connection.ts';
import { conclude, encodeArguments, messageFor, type Outcome } from './values.ts';

export interface ToolCall {
  name: string;
  input: unknown;
  /** Aborts when the framework stops waiting for the tool. */
  signal?: AbortSignal | undefined;
}

interface Running {
  id: string;
  name: string;
  over: boolean;
}

let storage: AsyncLocalStorage<Running> | undefined;
const firstPort = process.env[toolPortVariable];

/** Holds the call that is running, for the calls made inside it. */
function running(): AsyncLocalStorage<Running> {
  storage ??= new (builtin('node:async_hooks').AsyncLocalStorage)();
  return storage;
}

/** A module agent's process may serve many trials. An agent may also clear its environment. */
function port(): number {
  return Number(process.env[toolPortVariable] ?? firstPort ?? 0);
}

export async function callTool({ name, input, signal }: ToolCall, work: () => unknown): Promise<unknown> {
  if (isRunning(name)) return work();
  const { announcement, inside } = begin(name, input);
  const gateway = new Connection(port());
  try {
    const verdict = await askUntil(signal, gateway, announcement);
    if (!mayRun(verdict)) return conclude(verdict);
    const outcome = await settled(() => running().run(inside, work));
    inside.over = true;
    return conclude(await askUntil(signal, gateway, messageFor(outcome)), outcome);
  } finally {
    gateway.close();
  }
}

/** For a tool that reports its progress. `work` returns the result, and so does this. */
export async function* streamTool(
  { name, input, signal }: ToolCall,
  work: () => AsyncGenerator<unknown, unknown>,
): AsyncGenerator<unknown, unknown> {
  const gateway = new Connection(port());
  try {
    const verdict = await askUntil(signal, gateway, begin(name, input).announcement);
    if (!mayRun(verdict)) return conclude(verdict);
    let outcome: Outcome;
    try {
      outcome = { value: yield* work() };
    } catch (error) {
      outcome = { error };
    }
    return conclude(await askUntil(signal, gateway, messageFor(outcome)), outcome);
  } finally {
    gateway.close();
  }
}

/** For a function that may return its result at once, and must then do so under a fault too. */
export function callToolNow({ name, input }: ToolCall, work: () => unknown): unknown {
  if (isRunning(name)) return work();
  const { announcement, inside } = begin(name, input);
  const gateway = new BlockingConnection(port());
  const end = (verdict: ToHook | undefined, outcome?: Outcome): unknown => {
    inside.over = true;
    gateway.close();
    return conclude(verdict, outcome);
  };
  const report = (outcome: Outcome): unknown => end(gateway.ask(messageFor(outcome)), outcome);

  const verdict = gateway.ask(announcement);
  if (!mayRun(verdict)) return end(verdict);
  let value: unknown;
  try {
    value = running().run(inside, work);
  } catch (error) {
    return report({ error });
  }
  return value instanceof Promise ? settled(() => value).then(report) : report({ value });
}

export function reportUnfit(framework: string, reason: string): void {
  const gateway = new BlockingConnection(port());
  gateway.ask({ type: 'unfit', framework, reason: reason.slice(0, 500) });
  gateway.close();
}

export function isGeneratorFunction(value: unknown): boolean {
  return Object.prototype.toString.call(value) === '[object AsyncGeneratorFunction]';
}

/** A framework may pass one call through several hooked functions, and the user may have wrapped it as well. */
function isRunning(name: string): boolean {
  const current = running().getStore();
  return current?.name === name && !current.over;
}

let calls = 0;

function begin(name: string, input: unknown): { announcement: FromHook; inside: Running } {
  const id = `${process.pid}-${++calls}`;
  const parent = running().getStore()?.id ?? null;
  return {
    announcement: { type: 'call', id, parent, name, arguments: encodeArguments(input) },
    inside: { id, name, over: false },
  };
}

function mayRun(verdict: ToHook | undefined): boolean {
  return verdict === undefined || verdict.type === 'run';
}

async function settled(work: () => unknown): Promise<Outcome> {
  try {
    return { value: await work() };
  } catch (error) {
    return { error };
  }
}

/** A fault that holds the answer back gives way to the framework's own timeout, as a hung request would. */
async function askUntil(
  signal: AbortSignal | undefined,
  gateway: Connection,
  message: FromHook,
): Promise<ToHook | undefined> {
  let gaveUp = false;
  const giveUp = (): void => {
    gaveUp = true;
    gateway.close();
  };
  signal?.addEventListener('abort', giveUp);
  const answer = await gateway.ask(message);
  signal?.removeEventListener('abort', giveUp);
  if (gaveUp) throw signal?.reason;
  return answer;
}
