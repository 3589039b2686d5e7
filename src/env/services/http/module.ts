import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { HarnessError, messageOf } from '../../../core/errors.ts';
import { isObject, mapValues } from '../../../core/json.ts';
import type { Values } from '../../../core/trial.ts';
import { importFunction } from '../../../core/user-code.ts';
import { expandAll } from '../../sandbox/command-line.ts';
import type { PrepareContext } from '../service-kind.ts';
import type { StartServer } from './server.ts';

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

interface FactoryContext {
  /** The service's `env` in the spec, and SEATRIAL_CLOCK if the spec has a clock. */
  env: Record<string, string>;
  /** The task's variables. */
  vars: Values;
  /** An empty folder of the service's own. */
  dir: string;
}

/** A handler in this process, served on a real port so that it behaves, and can be reached, like any other. */
export async function moduleServer(
  specifier: string,
  { env, isolate = true }: { env?: Record<string, string>; isolate?: boolean },
  { specDir, project }: PrepareContext,
): Promise<StartServer> {
  const { getRequestListener } = await import('@hono/node-server');
  const loadedOnce = isolate ? undefined : await importFunction<FactoryContext>(specifier, specDir);
  if (isolate) {
    // A file that cannot load stops the run before any trial.
    const { modules, close } = project.open();
    await modules.importFunction(specifier, specDir).finally(close);
  }
  return async ({ scope, dir, env: shared, project: { files, modules } }) => {
    const factory = loadedOnce ?? (await modules.importFunction<FactoryContext>(specifier, specDir));
    const given = expandAll(env, scope);
    const made = await factory({
      env: { ...shared, ...(isolate ? mapValues(given, (text) => files.movedIn(text)) : given) },
      vars: structuredClone(scope.values),
      dir,
    });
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
