import type { HttpRequest, Reply } from '../../../core/call.ts';
import { header } from '../../../core/headers.ts';
import { Upstream } from '../../../gateway/protocols/upstream.ts';
import type { StartServer } from '../http/server.ts';
import type { StartMcpServer } from './server.ts';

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
