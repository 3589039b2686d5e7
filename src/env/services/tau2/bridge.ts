// This side of bridge.py, which runs tau2 in the user's own Python.

import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { Change } from '../../../core/change.ts';
import { HarnessError, messageOf } from '../../../core/errors.ts';
import type { Briefing, ToolDescription } from '../../../core/service.ts';
import { interpreterFor } from '../../python/interpreter.ts';
import { privateEnv } from '../../sandbox/command-line.ts';
import type { Launch } from '../../sandbox/supervisor.ts';

import type { PrepareContext } from '../service-kind.ts';

export interface Tau2Install {
  domain: string;
  python?: string;
}

export type Caller = 'assistant' | 'user';

export interface Tau2Task {
  id: string;
  /** Why the user calls. */
  reason: string;
  /** The whole task, as tau2 reads it. */
  json: string;
  /** True if it starts in the middle of a conversation. */
  hasHistory: boolean;
  /** The parts of the reward that count. */
  basis: string[];
  toSay: string[];
  toJudge: string[];
  /** Whether any of the reference actions is a write. */
  changesState: boolean;
  actions: { name: string; arguments: string; by: Caller }[];
}

export interface Tau2Tool extends ToolDescription {
  readOnly: boolean;
}

export interface ToolResult {
  content: string;
  isError: boolean;
}

interface Methods {
  start(given: { task: string }): { policy: string; tools: Tau2Tool[]; user: Omit<Briefing, 'call'> };
  call(given: { name: string; arguments: string; by: Caller }): ToolResult & { changes: Change[] };
  reward(given: { part: string; replies: string[] }): { reward: number; missing: string[] };
}

/** One trial's environment in tau2. */
export interface Tau2Trial {
  ask<Name extends keyof Methods>(
    method: Name,
    given: Parameters<Methods[Name]>[0],
  ): Promise<ReturnType<Methods[Name]>>;
  close(): void;
}

const script = fileURLToPath(new URL('./bridge.py', import.meta.url));

function launchOf({ python }: Tau2Install, specDir: string, args: string[], env: Launch['env']): Launch {
  const { TAU2_DATA_DIR } = process.env;
  return {
    program: python?.includes('/')
      ? resolve(specDir, python)
      : (python ?? interpreterFor('tau2.py', specDir)),
    args: [script, ...args],
    cwd: specDir,
    env: {
      ...env,
      ...(TAU2_DATA_DIR && { TAU2_DATA_DIR: resolve(TAU2_DATA_DIR) }),
      // tau2 imports LiteLLM, which would download a list of prices.
      LITELLM_LOCAL_MODEL_COST_MAP: 'True',
      LOGURU_LEVEL: 'ERROR',
    },
  };
}

/** The last line of a traceback, with the next step where tau2 or its data is missing. */
function failure(program: string, log: string): HarnessError {
  const cause = log.trim().split('\n').at(-1) ?? '';
  const next = /ENOENT|No module named 'tau2/.test(cause)
    ? ' Install tau2-bench there, or name another interpreter under "python".'
    : /FileNotFoundError/.test(cause)
      ? " Set TAU2_DATA_DIR to the data folder of tau2-bench's repository."
      : '';
  return new HarnessError(`tau2 failed in ${program}: ${cause.replace(/\.?$/, '.')}${next}`);
}

export async function readTau2Tasks(
  install: Tau2Install,
  { taskSet, split }: { taskSet: string; split: string },
  specDir: string,
): Promise<{ dataDir: string; tasks: Tau2Task[] }> {
  const own = { PATH: process.env.PATH ?? '', HOME: tmpdir() };
  const { program, args, cwd, env } = launchOf(
    install,
    specDir,
    ['tasks', install.domain, taskSet, split],
    own,
  );
  const { stdout } = await promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 29 }).catch(
    (error: unknown) => Promise.reject(failure(program, messageOf(error))),
  );
  return JSON.parse(stdout) as { dataDir: string; tasks: Tau2Task[] };
}

/** Starts the one process that the run's trials are forked from. The result opens a trial. */
export async function serveTau2(
  install: Tau2Install,
  { specDir, dir, supervisor, defer }: PrepareContext,
): Promise<() => Promise<Tau2Trial>> {
  const launch = launchOf(install, specDir, ['serve', install.domain], privateEnv(dir));
  const child = supervisor.start({ ...launch, keepStdout: true });
  defer(async () => void (await child.kill()));
  const { stdout } = child.process;
  await Promise.race([child.ended, ...(stdout ? [once(stdout, 'data')] : [])]);
  const { exit } = child;
  if (exit) throw failure(launch.program, exit.type === 'not-started' ? exit.error : child.log);
  return () => openTrial(Number(child.stdout()));
}

async function openTrial(port: number): Promise<Tau2Trial> {
  const socket = connect({ port, host: '127.0.0.1', noDelay: true });
  await once(socket, 'connect');
  const lines = createInterface({ input: socket })[Symbol.asyncIterator]();
  return {
    // Replies come in the order of their requests, and so do the iterator's lines.
    async ask(method, given) {
      socket.write(`${JSON.stringify({ method, ...given })}\n`);
      const { value, done } = await lines.next();
      if (done) throw new HarnessError('its Python process ended');
      const { result, error } = JSON.parse(value) as { result: never; error?: string };
      if (error !== undefined) throw new HarnessError(error);
      return result;
    },
    close: () => void socket.destroy(),
  };
}
