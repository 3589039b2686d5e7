import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { type HttpRequest, largestBodyBytes, type Reply } from '../../../core/call.ts';
import { HarnessError } from '../../../core/errors.ts';
import { header } from '../../../core/headers.ts';
import type { CommandLine } from '../../../core/schemas.ts';
import type { Step } from '../../../core/step.ts';
import { clipped } from '../../../core/text.ts';
import { milliseconds, within } from '../../../core/time.ts';
import { isResponse, type Message, parseMessage } from '../../../gateway/protocols/mcp/message.ts';
import { Upstream } from '../../../gateway/protocols/upstream.ts';
import { type Child, describeExit, withLog } from '../../sandbox/child.ts';
import { expandAll, launchOf, mergeEnvironments, privateEnv } from '../../sandbox/command-line.ts';
import type { StartServer } from '../http/servers.ts';
import type { PrepareContext, StartContext } from '../service-kind.ts';
import { Bridge } from './bridge.ts';

export type Send = (request: HttpRequest, signal: AbortSignal) => Promise<Reply>;

/** An MCP server that is up. Whatever its own transport, it is spoken to in Streamable HTTP. */
interface McpServer {
  /** Its own address, if it has one. */
  url?: string;
  send: Send;
  /** How it died, if it has, given the trial's calls to it. */
  death?(steps: readonly Step[]): string | undefined | Promise<string | undefined>;
  stop(): Promise<void>;
}

export type StartMcpServer = (trial: StartContext) => Promise<McpServer>;

/** The one request that may come before `initialize`, which is left for the agent to make with its own capabilities. */
const readyPing = JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' });

/** A process for each trial, which is ready once it answers a ping, even with an error. */
export function stdioServer(
  command: CommandLine,
  {
    env,
    startTimeout = '30s',
    ping = true,
    isolate = true,
  }: { env?: Record<string, string>; startTimeout?: string; ping?: boolean; isolate?: boolean },
  { specDir, supervisor }: PrepareContext,
): StartMcpServer {
  return async ({ scope, dir, env: shared, project, signal }) => {
    const environment = mergeEnvironments(privateEnv(dir), shared, expandAll(env, scope));
    const launch = launchOf(command, scope, specDir, environment);
    const child = supervisor.start(isolate ? project.files.moved(launch) : launch);
    const write = (line: string): void => void child.process.stdin?.write(`${line}\n`);
    const bridge = new Bridge(write);
    void child.ended.then((exit) => bridge.close(`the server ${describeExit(exit)}`));

    let stray = '';
    const answered = new Promise<true>((resolve) => {
      readMessages(child, (message, line) => {
        if (!message) stray ||= line.trim();
        else if (isResponse(message) && message.id === 0) resolve(true);
        else bridge.receive(message);
      });
    });
    if (ping) {
      write(readyPing);
      const ready = await within(Promise.race([answered, child.ended]), milliseconds(startTimeout), signal);
      if (ready?.value !== true) {
        await child.kill();
        const cause = ready
          ? `it ${child.overLimit ?? describeExit(ready.value)}`
          : `it did not answer a ping on stdin within ${startTimeout}. If it serves HTTP, add "transport: http"`;
        const printed = stray && `\nOn stdout, which is only for MCP messages: ${clipped(stray, 200)}`;
        throw new HarnessError(withLog(cause, child) + printed);
      }
    }
    return {
      send: (request, cancel) => bridge.send(request, cancel),
      death: () =>
        child.exit && withLog(`${child.overLimit ?? describeExit(child.exit)} during the trial`, child),
      stop: async () => void (await child.kill()),
    };
  };
}

function readMessages(child: Child, onLine: (message: Message | undefined, line: string) => void): void {
  // Standard output is the conversation here, and would crowd standard error out of the child's log.
  const input = child.process.stdout?.removeAllListeners('data') ?? Readable.from([]);
  createInterface({ input }).on('line', (line) => onLine(parseMessage(line), line));
  let lineBytes = 0;
  input.on('data', (text: string) => {
    lineBytes = text.includes('\n') ? 0 : lineBytes + Buffer.byteLength(text);
    if (lineBytes <= largestBodyBytes || child.overLimit) return;
    child.overLimit = 'was stopped for a line of over 128 MB';
    void child.kill();
  });
}

/** A server of Streamable HTTP, whose endpoint is its address followed by `path`. */
export function httpServer(start: StartServer, path = ''): StartMcpServer {
  return async (trial) => {
    const server = await start(trial);
    const url = new URL(server.url + path);
    // The agent's Host header stays behind: a server that guards against DNS rebinding accepts only its own.
    const upstream = await Upstream.at(url.origin, { headers: server.upstream.headers });
    return {
      url: url.href,
      async send(request, signal) {
        const reply = await upstream.send({ ...request, path: url.pathname + url.search }, signal);
        const moved = redirectOf(reply, request, url);
        return moved ? upstream.send({ ...request, path: moved }, signal) : reply;
      },
      death: server.death,
      async stop() {
        await upstream.close();
        await server.stop?.();
      },
    };
  };
}

/** Some servers send `/mcp` on to `/mcp/`. If the agent followed that itself, each call would be two steps. */
function redirectOf({ status, headers }: Reply, request: HttpRequest, endpoint: URL): string | undefined {
  const location = header(headers, 'location');
  if ((status !== 307 && status !== 308) || !location || !URL.canParse(location, endpoint.href))
    return undefined;
  const { host, pathname, search } = new URL(location, endpoint);
  return [endpoint.host, header(request.headers, 'host')].includes(host) ? pathname + search : undefined;
}
