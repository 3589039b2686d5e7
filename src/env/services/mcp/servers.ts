import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { type HttpRequest, largestBodyBytes, type Reply } from '../../../core/call.ts';
import { HarnessError } from '../../../core/errors.ts';
import { header } from '../../../core/headers.ts';
import type { CommandLine } from '../../../core/schemas.ts';
import type { Step } from '../../../core/step.ts';
import { clipped } from '../../../core/text.ts';
import { milliseconds, within } from '../../../core/time.ts';
import { firstMessage, messageIn } from '../../../gateway/protocols/mcp/framing.ts';
import {
  isRequest,
  isResponse,
  type Message,
  parseMessage,
  statelessRevision,
} from '../../../gateway/protocols/mcp/message.ts';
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

/**
 * A server that speaks both kinds of revision keeps to the kind of its first request, which is our ping. So the
 * stateless ping names a revision that no server has: most then either ignore that, or refuse it and stay undecided.
 */
const pings = {
  stateless: {
    params: {
      _meta: {
        'io.modelcontextprotocol/protocolVersion': '2000-01-01',
        'io.modelcontextprotocol/clientCapabilities': {},
      },
    },
  },
  handshake: {},
};

type Opening = keyof typeof pings;

interface StdioOptions {
  env?: Record<string, string>;
  startTimeout?: string;
  ping?: boolean;
  isolate?: boolean;
}

/**
 * A process for each trial, which is ready once it answers a ping, even with an error. If it then refuses the agent's
 * first request, which is of the other kind, the ping may be why. That request goes to a new process, and later
 * trials are pinged in the agent's way.
 */
export function stdioServer(
  command: CommandLine,
  options: StdioOptions,
  run: PrepareContext,
): StartMcpServer {
  let usual: Opening = 'stateless';
  return async (trial) => {
    const pinged = options.ping === false ? undefined : usual;
    let server = startProcess(command, options, run, trial);
    if (pinged) await server.ping(pinged);
    let stopped = false;
    let opened: Promise<unknown> | undefined;

    async function open(opening: Opening, request: HttpRequest, signal: AbortSignal): Promise<Reply> {
      const reply = await server.bridge.send(request, signal);
      if (!pinged || opening === pinged) return reply;
      const first = await firstMessage(reply, () => true);
      if (!first?.fields.error || stopped) return reply;
      usual = opening;
      await server.child.kill();
      if (!stopped) server = startProcess(command, options, run, trial);
      return server.bridge.send(request, signal);
    }

    return {
      async send(request, signal) {
        const message = messageIn(request);
        if (opened || !message || !isRequest(message)) {
          await opened;
          return server.bridge.send(request, signal);
        }
        const opening =
          message.method !== 'initialize' && statelessRevision(message) ? 'stateless' : 'handshake';
        const reply = open(opening, request, signal);
        opened = opening === pinged || !pinged ? Promise.resolve() : reply.catch(() => {});
        return reply;
      },
      death() {
        const { child } = server;
        return (
          child.exit && withLog(`${child.overLimit ?? describeExit(child.exit)} during the trial`, child)
        );
      },
      async stop() {
        stopped = true;
        await server.child.kill();
      },
    };
  };
}

function startProcess(
  command: CommandLine,
  { env, startTimeout = '30s', isolate = true }: StdioOptions,
  { specDir, supervisor }: PrepareContext,
  { scope, dir, env: shared, project, signal }: StartContext,
): { child: Child; bridge: Bridge; ping(opening: Opening): Promise<void> } {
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
  async function ping(opening: Opening): Promise<void> {
    write(JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping', ...pings[opening] }));
    const ready = await within(Promise.race([answered, child.ended]), milliseconds(startTimeout), signal);
    if (ready?.value === true) return;
    await child.kill();
    const cause = ready
      ? `it ${child.overLimit ?? describeExit(ready.value)}`
      : `it did not answer a ping on stdin within ${startTimeout}. If it serves HTTP, add "transport: http"`;
    const printed = stray && `\nOn stdout, which is only for MCP messages: ${clipped(stray, 200)}`;
    throw new HarnessError(withLog(cause, child) + printed);
  }
  return { child, bridge, ping };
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
