import type { Reply } from '../../core/call.ts';
import { header, withHeaders } from '../../core/headers.ts';
import type { HttpExchange } from '../http-exchange.ts';
import type { Origin } from './proxy-server.ts';

/**
 * A call to a claimed host, as it would have come to `${NAME.url}`. An agent that hard-codes an address sends the
 * whole path, and the service would put its base path (that of `serviceUrl`) before it a second time.
 */
export function asServiceCall(
  exchange: HttpExchange,
  { scheme }: Origin,
  serviceUrl: string,
  type: string | undefined,
): HttpExchange {
  const { request } = exchange;
  const base = URL.canParse(serviceUrl) ? new URL(serviceUrl).pathname.replace(/\/$/, '') : '';
  const rest = request.path.slice(base.length);
  const prefix = request.path.startsWith(base) && /^([/?]|$)/.test(rest) ? base : '';
  const path = pathAt(type, prefix ? rest.replace(/^\/?/, '/') : request.path, prefix);

  /** The service takes itself to be at a plain address with no base path, and its redirects say so. */
  function redirected(reply: Reply): Reply {
    const host = header(request.headers, 'host');
    const plain = `http://${host}`;
    const location = header(reply.headers, 'location');
    if (!location?.startsWith(`${plain}/`)) return reply;
    const restored = `${scheme}://${host}${prefix}${location.slice(plain.length)}`;
    return { ...reply, headers: withHeaders(reply.headers, { location: restored }) };
  }

  return {
    ...exchange,
    request: { ...request, path },
    respond: (reply) => exchange.respond(reply && redirected(reply)),
  };
}

/** Two kinds have a base path of their own in the gateway: a model's version, and MCP's one endpoint. */
function pathAt(type: string | undefined, rest: string, prefix: string): string {
  // A client looks under /.well-known for a way to log in, and must find none.
  if (type === 'mcp') return rest.startsWith('/.well-known/') ? rest : '/mcp';
  if (type !== 'model' || !prefix || /^\/v\d\w*\//.test(rest)) return rest;
  return (/\/v\d\w*$/.exec(prefix)?.[0] ?? '/v1') + rest;
}
