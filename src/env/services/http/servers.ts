import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { HarnessError, messageOf } from '../../../core/errors.ts';
import { isObject, mapValues } from '../../../core/json.ts';
import type { CommandLine } from '../../../core/schemas.ts';
import type { Service } from '../../../core/service.ts';
import type { Step } from '../../../core/step.ts';
import { expand } from '../../../core/template.ts';
import { milliseconds, pause, within } from '../../../core/time.ts';
import type { Values } from '../../../core/trial.ts';
import { importFunction } from '../../../core/user-code.ts';
import type { UpstreamOptions } from '../../../gateway/protocols/upstream.ts';
import { describeExit, withLog } from '../../sandbox/child.ts';
import { expandAll, launchOf, mergeEnvironments, privateEnv } from '../../sandbox/command-line.ts';
import type { ContainedOptions } from '../container/options.ts';
import { isListening, reservePort } from '../ports.ts';
import { runReset } from '../reset.ts';
import type { PrepareContext, StartContext } from '../service-kind.ts';

/** An HTTP server that is up, however it came to be. */
export interface Server {
  url: string;
  upstream: UpstreamOptions;
  /** For a server whose state we can see. */
  contents?: Pick<Service, 'hasTables' | 'changes' | 'state'>;
  /** How it died or fell short, if it has, given the trial's calls to it. */
  death?(steps: readonly Step[]): Promise<string | undefined>;
  stop?(): Promise<void>;
}

export type StartServer = (trial: StartContext) => Promise<Server>;

/** How long a server that hung up on its last call is given to turn out dead. */
const dyingMs = 2000;

/** A process for each trial, which is ready once its port takes a connection. */
export function commandServer(
  command: CommandLine,
  {
    env,
    startTimeout = '30s',
    isolate = true,
  }: { env?: Record<string, string>; startTimeout?: string; isolate?: boolean },
  { specDir, supervisor }: PrepareContext,
): StartServer {
  return async ({ scope, dir, env: shared, project, signal }) => {
    const { port, release } = await reservePort();
    const environment = mergeEnvironments(privateEnv(dir), shared, expandAll(env, scope), {
      PORT: String(port),
    });
    const launch = launchOf(command, scope, specDir, environment);
    const child = supervisor.start(isolate ? project.files.moved(launch) : launch);
    const stop = async (): Promise<void> => {
      await child.kill();
      release();
    };

    const deadline = performance.now() + milliseconds(startTimeout);
    while (!(await isListening(port))) {
      const late = performance.now() > deadline || signal.aborted;
      if (late || !child.running) {
        await stop();
        const cause = late
          ? `nothing listened on 127.0.0.1:$PORT within ${startTimeout}`
          : `it ${describeExit(await child.ended)}`;
        throw new HarnessError(withLog(cause, child));
      }
      await pause(10);
    }
    return {
      url: `http://127.0.0.1:${port}`,
      upstream: { keepHost: true },
      async death(steps) {
        // Its connections close before its exit is reported, and the agent may have ended in between.
        if (steps.findLast(({ error, real }) => error || real)?.error) await within(child.ended, dyingMs);
        if (child.running) return undefined;
        return withLog(`${describeExit(await child.ended)} during the trial`, child);
      },
      stop,
    };
  };
}

/** A container for each trial. */
export async function containerServer(options: ContainedOptions, run: PrepareContext): Promise<StartServer> {
  const start = await (await import('../container/server.ts')).containedServer(options, undefined, run);
  return async (trial) => {
    const { port, death, stop } = await start(trial);
    return {
      url: `http://127.0.0.1:${port}`,
      upstream: { keepHost: true },
      async death(steps) {
        // Its connections close before the engine knows that it has ended.
        if (steps.findLast(({ error, real }) => error || real)?.error) await pause(dyingMs);
        return death();
      },
      stop,
    };
  };
}

type FetchHandler = (request: Request) => Response | Promise<Response>;

/**
 * What an `http` service's `module` exports. It is loaded and called for each trial, so its state is fresh.
 *
 * @example
 * const counter: ServiceFactory = () => {
 *   let calls = 0;
 *   return () => Response.json({ calls: ++calls });
 * };
 */
export type ServiceFactory = (trial: FactoryContext) => Served | Promise<Served>;

type Served = FetchHandler | { fetch: FetchHandler; close?(): unknown };

export interface FactoryContext {
  /** The service's `env` in the spec, and SEATRIAL_CLOCK if the spec has a clock. */
  env: Record<string, string>;
  /** The task's variables. */
  vars: Values;
  /** An empty folder of the service's own. */
  dir: string;
}

export interface ModuleOptions {
  env?: Record<string, string>;
  isolate?: boolean;
}

/** Loads a service's module. The result calls its function for one trial, with anything `more` that it is to be given. */
export async function moduleFactory(
  specifier: string,
  { env, isolate = true }: ModuleOptions,
  { specDir, project }: PrepareContext,
): Promise<(trial: StartContext, more?: object) => Promise<unknown>> {
  const loadedOnce = isolate ? undefined : await importFunction<FactoryContext>(specifier, specDir);
  if (isolate) {
    // A file that cannot load stops the run before any trial.
    const { modules, close } = project.open();
    await modules.importFunction(specifier, specDir).finally(close);
  }
  return async (trial, more) => {
    const factory =
      loadedOnce ?? (await trial.project.modules.importFunction<FactoryContext>(specifier, specDir));
    return factory({ ...factoryContext({ env, isolate }, trial), ...more });
  };
}

export function factoryContext(
  { env, isolate = true }: ModuleOptions,
  { scope, dir, env: shared, project: { files } }: StartContext,
): FactoryContext {
  const given = expandAll(env, scope);
  return {
    env: { ...shared, ...(isolate ? mapValues(given, (text) => files.movedIn(text)) : given) },
    vars: structuredClone(scope.values),
    dir,
  };
}

/** A handler in this process, served on a real port so that it behaves, and can be reached, like any other. */
export async function moduleServer(
  specifier: string,
  options: ModuleOptions,
  run: PrepareContext,
): Promise<StartServer> {
  const { getRequestListener } = await import('@hono/node-server');
  const callModule = await moduleFactory(specifier, options, run);
  return async (trial) => {
    const made = await callModule(trial);
    const served = typeof made === 'function' ? { fetch: made } : made;
    if (!isObject(served) || typeof served.fetch !== 'function') {
      throw new HarnessError(`${specifier} must return a fetch handler: (request) => new Response(…)`);
    }
    const app = served as Exclude<Served, FetchHandler>;
    const listener = getRequestListener((request) => app.fetch(request), {
      overrideGlobalObjects: false,
      errorHandler: (error) => Response.json({ error: messageOf(error) }, { status: 500 }),
    });
    const server = createServer({ keepAliveTimeout: 0 }, listener);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return {
      url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
      upstream: { keepHost: true },
      async stop() {
        server.close().closeAllConnections();
        await app.close?.();
      },
    };
  };
}

/** A server of the user's that is already up. */
export function urlServer(
  url: string,
  {
    env,
    headers,
    reset,
  }: { env?: Record<string, string>; headers?: Record<string, string>; reset?: CommandLine },
  { specDir, supervisor }: PrepareContext,
): StartServer {
  return async ({ scope, dir, handsOff, signal }) => {
    if (reset && !handsOff) {
      const launch = launchOf(reset, scope, specDir, { ...privateEnv(dir), ...expandAll(env, scope) });
      await runReset('its', launch, supervisor, signal);
    }
    return { url: expand(url, scope), upstream: { headers: expandAll(headers, scope) } };
  };
}
