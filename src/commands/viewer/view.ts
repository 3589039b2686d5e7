import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { InputError, messageOf } from '../../core/errors.ts';
import type { ReadOptions } from '../../ingest/importers/importer.ts';
import { findRun } from '../../record/home.ts';
import { Catalogue } from './catalogue.ts';
import { runCache } from './run-cache.ts';

export interface ViewOptions extends ReadOptions {
  /** Default: any free one. */
  port?: number;
}

export interface Viewer {
  /** The address to open. It carries the token, so whoever has it can read the runs and run the agent. */
  url: string;
  /** Stops the server, and any action that is under way. */
  close(): Promise<void>;
}

/**
 * Serves the viewer on loopback, over the named runs and those of the nearest project. It opens at the named run, at
 * the list if there are several, or else at the latest.
 *
 * @example
 * const { url, close } = await view(['runs/main', 'runs/branch']);
 */
export async function view(
  runs: string | readonly string[] = [],
  { port = 0, ...readOptions }: ViewOptions = {},
): Promise<Viewer> {
  if (!Number.isInteger(port) || port < 0 || port > 65_535)
    throw new InputError(`--port must be a whole number from 0 to 65535, and not ${port}.`);
  const [{ getRequestListener }, { viewerApp }, { Jobs }] = await Promise.all([
    import('@hono/node-server'),
    import('./app.ts'),
    import('./jobs.ts'),
  ]);
  const catalogue = new Catalogue();
  const named = [runs].flat();
  const keys = await catalogue.add(named.length > 0 ? named : [findRun('latest') ?? []].flat(), readOptions);

  const token = randomBytes(24).toString('base64url');
  const [cache, jobs] = [runCache(catalogue), new Jobs()];
  const app = viewerApp({ catalogue, cache, jobs, token });
  // A link to the trials that a comparison counts grows with the number of tasks.
  const server = createServer(
    { maxHeaderSize: 1 << 20 },
    getRequestListener(app.fetch, { overrideGlobalObjects: false }),
  );
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error) => {
    throw new InputError(`cannot listen on port ${port} (${messageOf(error)}). Choose another with --port.`);
  });
  // The reading starts while the browser does. If it fails, the page says why when it asks.
  if (keys.length === 1)
    catalogue
      .find(keys.join())
      .then((entry) => (entry.purpose ? null : cache.overview(entry)))
      .catch(() => {});
  const route = keys.length === 1 ? `run/${keys[0]}` : 'runs';
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}#/${route}`,
    async close() {
      server.close().closeAllConnections();
      await jobs.stop();
    },
  };
}
