import { homedir } from 'node:os';
import { join } from 'node:path';
import { HarnessError } from '../../core/errors.ts';
import { realPath } from '../../core/paths.ts';
import { within } from '../../core/time.ts';
import { mergeEnvironments } from '../sandbox/command-line.ts';
import { activated, interpreterFor } from './interpreter.ts';
import { PythonProcess, type Role } from './process.ts';
import { importLimitMs } from './template.ts';
import { forkFromPool } from './template-pool.ts';

type Variables = Readonly<Record<string, string>>;

/** For an import, and then a call. */
const onceLimitMs = 2 * importLimitMs;

/** Where a trial's services run. */
export interface ServicePlace {
  /** The trial's copy of the spec's folder. */
  cwd: string;
  home: string;
  tmp: string;
}

interface Started {
  interpreter: string;
  /** The services in it, each with its own variables. With none, it runs in the spec's real folder. */
  services: Map<string, Variables>;
  process: Promise<PythonProcess>;
}

/**
 * One trial's Python processes, but for the agent's. The user's files run anew in each. Its services share one, as they
 * would share imports, and its checks join them there. Monitors and scripts have another.
 */
export class TrialPython {
  /** What its services raised. */
  readonly warnings = new Set<string>();
  readonly #specDir: string;
  readonly #env: Variables;
  readonly #started: Started[] = [];
  #closed = false;

  /** `env` is what every program of the trial has in its environment. */
  constructor(specDir: string, env: Variables = {}) {
    this.#specDir = specDir;
    this.#env = env;
  }

  /** Does some work that belongs to no trial, whose end would otherwise stop code that hangs. */
  static async once<Result>(
    specDir: string,
    work: (python: TrialPython) => Promise<Result>,
    signal?: AbortSignal,
  ): Promise<Result> {
    const python = new TrialPython(specDir);
    const done = await within(work(python), onceLimitMs, signal).finally(() => python.close());
    if (!done) throw new HarnessError(`its Python code gave no result in ${onceLimitMs / 1000}s`);
    return done.value;
  }

  /** As `importFunction`. The result always returns a promise. */
  async importFunction(role: Role, specifier: string): Promise<(argument: object) => Promise<unknown>> {
    const interpreter = interpreterFor(specifier, this.#specDir);
    const own = this.#started.filter((each) => each.interpreter === interpreter);
    const started =
      own.find(({ services }) => services.size > 0 && role === 'check') ??
      own.find(({ services }) => services.size === 0) ??
      this.#start(interpreter, {});
    const process = await started.process;
    await process.load(role, specifier);
    return (argument) => process.call(role, specifier, argument);
  }

  /**
   * The process for a service, which has `env` in its environment. Without a `place`, it runs in the spec's folder.
   * An app is one object with one environment, so a second use of it gets another process, as does another `env`.
   */
  processFor(specifier: string, env: Variables, place?: ServicePlace): Promise<PythonProcess> {
    const interpreter = interpreterFor(specifier, this.#specDir);
    const agrees = (other: Variables): boolean =>
      Object.entries(env).every(([name, value]) => (other[name] ?? value) === value);
    const shared = this.#started.find(
      ({ services, interpreter: its }) =>
        its === interpreter &&
        services.size > 0 &&
        !services.has(specifier) &&
        [...services.values()].every(agrees),
    );
    const started = shared ?? this.#start(interpreter, env, place, specifier);
    started.services.set(specifier, env);
    return shared ? shared.process.then((process) => process.addVariables(env)) : started.process;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled(this.#started.splice(0).map(async ({ process }) => (await process).close()));
  }

  #start(interpreter: string, own: Variables, place?: ServicePlace, job = ''): Started {
    if (this.#closed) throw new HarnessError('the trial is over');
    const specDir = realPath(this.#specDir) ?? this.#specDir;
    // The user's own packages are found through the home, which is about to be another.
    const userBase = process.platform === 'linux' && { PYTHONUSERBASE: join(homedir(), '.local') };
    const env = mergeEnvironments(
      { ...(place && userBase), ...(process.env as Variables) },
      place ? { HOME: place.home, TMPDIR: place.tmp } : {},
      this.#env,
      own,
    );
    const request = { forks: true, env: activated(env, interpreter), cwd: place?.cwd ?? specDir, specDir };
    const forked = forkFromPool(interpreter, job, request).then((fork) => new PythonProcess(fork));
    const started = { interpreter, services: new Map(), process: forked };
    this.#started.push(started);
    return started;
  }
}
