import { once } from 'node:events';
import { type IncomingMessage, request, type ServerResponse, STATUS_CODES } from 'node:http';
import { connect, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { TLSSocket } from 'node:tls';
import { endToEndHeaders, header, withoutHeaders } from '../../core/headers.ts';
import { type HttpExchange, httpServer, readExchange } from '../http-exchange.ts';
import { http2Preface, serveHttp2 } from '../http2.ts';
import type { Authority } from './authority.ts';
import { parseTarget, type Target } from './hosts.ts';

/** `other-tls` names no HTTP version in its greeting, which some HTTP clients do not either. */
type ClientProtocol = 'http' | 'http2' | 'https' | 'other-tls' | 'other';

const tlsHandshake = 0x16;

/**
 * What a client speaks, from its first bytes, which are left to be read again.
 * One that is silent for `patienceMs` is waiting for the server to speak first.
 */
function detectProtocol(socket: Socket, patienceMs?: number): Promise<ClientProtocol> {
  return new Promise((resolve) => {
    const timer = patienceMs === undefined ? undefined : setTimeout(() => settle('other'), patienceMs);
    const onEnd = (): void => settle('other');
    function settle(protocol: ClientProtocol): void {
      clearTimeout(timer);
      socket.off('readable', onReadable).off('end', onEnd).off('close', onEnd);
      resolve(protocol);
    }
    function onReadable(): void {
      const bytes: Buffer | null = socket.read();
      if (!bytes) return;
      socket.unshift(bytes);
      if (bytes[0] === tlsHandshake) settle(bytes.includes('http/1.1') ? 'https' : 'other-tls');
      else if (bytes.toString('latin1', 0, http2Preface.length) === http2Preface) settle('http2');
      else settle(/^[A-Z-]{3,16} [/*]/.test(bytes.toString('latin1', 0, 18)) ? 'http' : 'other');
    }
    socket.on('readable', onReadable).on('end', onEnd).on('close', onEnd);
  });
}

interface ProxyTarget extends Target {
  /** The `user:password` that the client gave the proxy. */
  login?: string;
}

interface Origin extends ProxyTarget {
  scheme: 'http' | 'https';
}

/** What the proxy does with a connection. */
export type Route =
  | {
      type: 'serve';
      take(exchange: HttpExchange, origin: Origin): void;
      /** Called as a client begins with anything but plain HTTP. No request may ever come of that. */
      onGreeting?(protocol: 'tls' | 'unknown'): void;
      /** Called when TLS fails. With `distrusted`, the client would not take our certificate. */
      onTlsError(distrusted: boolean, reason: string): void;
      /** With this, a connection that is not HTTP is tunnelled, and this is called. */
      onTunnel?(): void;
    }
  | {
      type: 'tunnel';
      /** Connects to a target that is not reached from this machine's network. */
      dial?(): Promise<Socket>;
    }
  | { type: 'refuse'; reason: string };

/** How long a client gets to show that it speaks HTTP, where it might not. */
const patienceMs = 1000;

/** An HTTP proxy with no port of its own. It asks `route` about each connection, and each request that it reads. */
export class ProxyServer {
  readonly #route: (target: Target) => Route;
  readonly #authority: () => Promise<Authority>;
  /** For a connection that came through CONNECT: where the client believes that it leads. */
  readonly #origins = new WeakMap<Socket, Origin>();
  readonly #server = httpServer((incoming, outgoing) => {
    this.#request(incoming, outgoing).catch(() => outgoing.destroy());
  }).on('connect', (incoming: IncomingMessage, socket: Socket, head: Buffer) => {
    const target = parseTarget(incoming.url ?? '', 443);
    if (head.length > 0) socket.unshift(head);
    const unaware = incoming.headers['seatrial-reply'] === 'none';
    if (target) this.carry(socket, { ...target, login: loginOf(incoming) }, unaware);
    else socket.end('HTTP/1.1 400 Bad Request\r\n\r\n').resume();
  });

  constructor(route: (target: Target) => Route, authority: () => Promise<Authority>) {
    this.#route = route;
    this.#authority = authority;
  }

  /** Takes a connection from a client that knows it is talking to a proxy. */
  accept(socket: Socket): void {
    this.#server.emit('connection', socket);
  }

  /** Takes a connection that is meant for `target`. An `unaware` client does not know that it is proxied, and gets no CONNECT reply. */
  carry(socket: Socket, target: ProxyTarget, unaware: boolean): void {
    const route = this.#route(target);
    const accept = (): unknown => unaware || socket.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    const refuse = (status: number, reason: string): unknown =>
      unaware
        ? socket.destroy()
        : socket
            .end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n${reason}\n`)
            .resume();
    if (route.type === 'refuse') refuse(403, route.reason);
    else if (route.type === 'tunnel')
      tunnel(socket, target, accept, ({ message }) => refuse(502, message), route.dial);
    else {
      accept();
      this.#intercept(socket, target, route).catch(() => socket.destroy());
    }
  }

  async #intercept(
    socket: Socket,
    target: ProxyTarget,
    route: Extract<Route, { type: 'serve' }>,
  ): Promise<void> {
    const { onTunnel } = route;
    const unsure = onTunnel && ![80, 443].includes(target.port);
    const protocol = await detectProtocol(socket, unsure ? patienceMs : undefined);
    if (socket.destroyed || socket.readableEnded) return void socket.destroy();
    if (unsure && (protocol === 'other' || protocol === 'other-tls'))
      return tunnel(socket, target, onTunnel, () => socket.destroy());
    if (protocol === 'http2') return this.#readHttp2(socket, { ...target, scheme: 'http' }, route);
    if (protocol !== 'http') route.onGreeting?.(protocol === 'other' ? 'unknown' : 'tls');
    if (protocol === 'http' || protocol === 'other') return this.#read(socket, { ...target, scheme: 'http' });

    const secureContext = await (await this.#authority()).contextFor(target.host);
    if (socket.destroyed) return;
    // The first that the client offers is taken, so only one that speaks nothing else gets HTTP/2.
    const secure = new TLSSocket(socket, {
      isServer: true,
      secureContext,
      ALPNProtocols: ['http/1.1', 'h2'],
    });
    secure.on('error', ({ reason }: Error & { reason?: string }) => {
      // Only OpenSSL's errors have a reason. The others are a connection that broke.
      if (reason) route.onTlsError(/unknown ca|certificate/i.test(reason), reason);
    });
    if (protocol === 'other-tls') await once(secure, 'secure');
    if (secure.alpnProtocol === 'h2') await this.#readHttp2(secure, { ...target, scheme: 'https' }, route);
    else this.#read(secure, { ...target, scheme: 'https' });
  }

  #readHttp2(
    socket: Socket,
    origin: Origin,
    { onGreeting }: Extract<Route, { type: 'serve' }>,
  ): Promise<void> {
    // It may turn out to be gRPC, of which no request comes.
    onGreeting?.('unknown');
    return serveHttp2(socket, (exchange) => {
      const route = this.#route(origin);
      if (route.type === 'serve') route.take(exchange, origin);
      else exchange.hangUp();
    });
  }

  #read(socket: Socket, origin: Origin): void {
    this.#origins.set(socket, origin);
    this.accept(socket);
    socket.resume();
  }

  async #request(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const url = incoming.url ?? '';
    const [, scheme, authority = '', rest = ''] = /^(https?):\/\/(?:[^/?@]*@)?([^/?]*)(.*)$/i.exec(url) ?? [];
    const origin = this.#origins.get(incoming.socket) ?? originOf(scheme, authority, loginOf(incoming));
    if (!origin) return void outgoing.writeHead(400).end("This is Seatrial's proxy. It needs a whole URL.\n");
    const path = scheme ? rest.replace(/^\/?/, '/') : url;

    const route = this.#route(origin);
    if (route.type === 'refuse') return void outgoing.writeHead(403).end(`${route.reason}\n`);
    if (route.type === 'tunnel')
      return relay(new URL(urlOf(origin) + path), incoming, outgoing, await route.dial?.());
    const exchange = await readExchange(incoming, outgoing);
    if (!exchange) return;
    const headers = withoutHeaders(exchange.request.headers, ['proxy-authorization']);
    route.take({ ...exchange, request: { ...exchange.request, path, headers } }, origin);
  }
}

/** `https://api.stripe.com` */
export function urlOf({ scheme, host, port }: Origin): string {
  return new URL(`${scheme}://${host.includes(':') ? `[${host}]` : host}:${port}`).origin;
}

function originOf(scheme: string | undefined, authority: string, login?: string): Origin | undefined {
  const secure = scheme?.toLowerCase() === 'https';
  const target = parseTarget(authority, secure ? 443 : 80);
  return target && { ...target, scheme: secure ? 'https' : 'http', login };
}

function loginOf({ headers }: IncomingMessage): string | undefined {
  const encoded = /^basic +(\S+)/i.exec(headers['proxy-authorization'] ?? '')?.[1];
  return encoded && Buffer.from(encoded, 'base64').toString();
}

/** Joins a connection to its target, unread. `onOpen` is called before the first byte, `onFail` in its place. */
function tunnel(
  client: Socket,
  target: Target,
  onOpen: () => void,
  onFail: (error: Error) => void,
  dial?: () => Promise<Socket>,
): void {
  const splice = (server: Socket): void => {
    server.on('error', () => client.destroy());
    onOpen();
    client.pipe(server).pipe(client);
  };
  const endWithClient = (server: Socket): Socket => {
    if (client.destroyed) return server.destroy();
    client.once('close', () => server.destroy());
    return server;
  };
  if (dial) return void dial().then(endWithClient).then(splice, onFail);
  const server = endWithClient(connect({ ...target, noDelay: true, allowHalfOpen: true }));
  server.once('error', onFail).once('connect', () => splice(server.off('error', onFail)));
}

/** Passes on one request that a client sent to its proxy with the whole URL in it. */
async function relay(
  url: URL,
  incoming: IncomingMessage,
  outgoing: ServerResponse,
  socket?: Socket,
): Promise<void> {
  const send = url.protocol === 'https:' ? (await import('node:https')).request : request;
  const headers = withoutHeaders(endToEndHeaders(incoming.rawHeaders), ['proxy-authorization']);
  if (incoming.headers['transfer-encoding']) headers.push(['transfer-encoding', 'chunked']);
  const connection = socket ? { createConnection: () => socket } : { agent: false };
  const onward = send(url, { method: incoming.method, headers: headers.flat(), ...connection }, (reply) => {
    outgoing.sendDate = false;
    outgoing.writeHead(
      reply.statusCode ?? 502,
      reply.statusMessage,
      endToEndHeaders(reply.rawHeaders).flat(),
    );
    outgoing.flushHeaders();
    pipeline(reply, outgoing, () => {});
  });
  // A host that is down drops the connection, as it would with no proxy.
  onward.on('error', () => outgoing.destroy());
  outgoing.once('close', () => onward.destroy());
  incoming.pipe(onward);
}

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
  const host = header(request.headers, 'host');
  return {
    ...exchange,
    request: { ...request, path, ...(host && { base: `${scheme}://${host}${prefix}` }) },
  };
}

/** Two kinds have a base path of their own in the gateway: a model's version, and MCP's one endpoint. */
function pathAt(type: string | undefined, rest: string, prefix: string): string {
  // A client looks under /.well-known for a way to log in, and must find none.
  if (type === 'mcp') return rest.startsWith('/.well-known/') ? rest : '/mcp';
  if (type !== 'model' || !prefix || /^\/v\d\w*\//.test(rest)) return rest;
  return (/\/v\d\w*$/.exec(prefix)?.[0] ?? '/v1') + rest;
}
