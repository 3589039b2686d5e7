import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { HarnessError, messageOf } from '../../../core/errors.ts';
import { type Json, mapValues } from '../../../core/json.ts';
import { placeholdersIn } from '../../../core/template.ts';
import { within } from '../../../core/time.ts';
import type { PythonProcess, Role } from '../../python/process.ts';
import { importLimitMs } from '../../python/template.ts';
import { TrialPython } from '../../python/trial-python.ts';
import type { PrepareContext, StartContext } from '../service-kind.ts';
import { factoryContext, type ModuleOptions, type StartServer } from './servers.ts';

/** How long an app's own shutdown may take. */
const shutdownMs = 1000;
/** How many different tracebacks of one service are printed in a run. */
const mostShown = 5;

type Factory = (trial: StartContext, more?: object) => Promise<{ process: PythonProcess; made: Json }>;

/** As `moduleFactory`, for a Python file. */
export async function pythonFactory(
  role: Extract<Role, 'app' | 'operations'>,
  specifier: string,
  options: ModuleOptions,
  { specDir, project, defer }: PrepareContext,
): Promise<Factory> {
  const { env = {}, isolate = true } = options;
  // An app may read its variables as it is imported, and one with a reference has no value until a trial.
  if (isolate && placeholdersIn(env).length === 0) {
    // A file that cannot load stops the run before any trial.
    const trial = project.open();
    await trial.python
      .processFor(
        specifier,
        mapValues(env, (text) => trial.files.movedIn(text)),
        trial.servicePlace(),
      )
      .then((process) => process.load(role, specifier))
      .finally(trial.close);
  }
  let lasting: Promise<PythonProcess> | undefined;
  const forRun = (variables: Record<string, string>): Promise<PythonProcess> => {
    const python = new TrialPython(specDir);
    defer(() => python.close());
    return python.processFor(specifier, variables);
  };
  return async (trial, more) => {
    const context = factoryContext(options, trial);
    if (!isolate) lasting ??= forRun(context.env);
    const process = await (lasting ??
      trial.project.python.processFor(specifier, context.env, trial.project.servicePlace()));
    const made = await within(
      process.call(role, specifier, { ...context, ...more }),
      importLimitMs,
      trial.signal,
    );
    if (!made) throw new HarnessError(`${specifier} was not ready within ${importLimitMs / 1000}s`);
    return { process, made: made.value };
  };
}

/** An ASGI or WSGI app, served on a real port. Python's standard library has no server for both, so HTTP is spoken here. */
export async function pythonServer(
  specifier: string,
  options: ModuleOptions,
  run: PrepareContext,
): Promise<StartServer> {
  const callModule = await pythonFactory('app', specifier, options, run);
  const shown = new Set<string>();
  return async (trial) => {
    const { process, made } = await callModule(trial);
    const app = made as { request: number; stop: number };
    const warn = (explained: string): void => {
      const [headline = '', ...traceback] = explained.split('\n');
      const sentence = `Service "${run.name}" raised ${headline}`;
      trial.project.python.warnings.add(sentence);
      if (shown.size < mostShown && shown.size < shown.add(sentence).size)
        console.error([sentence, ...traceback].join('\n'));
    };
    const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
      try {
        const logged = await process.call('request', app.request, await exchangeOf(request, response));
        for (const explained of logged as string[]) warn(explained);
        if (!response.headersSent) throw new Error('the app sent no response');
      } catch (error) {
        if (process.death || request.errored) return void response.destroy();
        warn(messageOf(error));
        if (!response.headersSent)
          response
            .writeHead(500, { 'content-type': 'application/json' })
            .end(JSON.stringify({ error: messageOf(error).split('\n')[0] }));
      }
      if (!response.writableEnded) response.destroy();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return {
      url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
      upstream: { keepHost: true },
      death: async () => process.death && `has a Python process that ${process.death}`,
      async stop() {
        server.close().closeAllConnections();
        await within(process.call('request', app.stop, {}), shutdownMs);
      },
    };
  };
}

/** A request, and the means to answer it. Bodies are in base64. */
async function exchangeOf(request: IncomingMessage, response: ServerResponse): Promise<object> {
  const { method, url, rawHeaders, socket } = request;
  const closed = new Promise<void>((resolve) => response.once('close', resolve));
  return {
    method,
    url,
    port: socket.localPort,
    headers: rawHeaders.flatMap((name, at) => (at % 2 === 0 ? [[name, rawHeaders[at + 1]]] : [])),
    body: (await buffer(request)).toString('base64'),
    start: async (status: number, headers: string[][]) =>
      response.writeHead(status, headers.flat()).flushHeaders(),
    /** False once the client has gone. */
    async write(text: string, isLast: boolean) {
      const bytes = Buffer.from(text, 'base64');
      if (isLast) response.end(bytes);
      else await Promise.race([new Promise((resolve) => response.write(bytes, resolve)), closed]);
      return !response.destroyed;
    },
    closed: async () => closed,
  };
}
