import type { HttpRequest, Reply } from '../../core/call.ts';
import { messageOf } from '../../core/errors.ts';
import { type HttpExchange, httpServer, readExchange } from '../http-exchange.ts';
import { Listener } from '../listener.ts';
import { jsonReply } from '../protocols/content.ts';
import { modelApiFor } from '../protocols/models/index.ts';
import type { ProviderName } from '../protocols/models/model-api.ts';
import { Upstream } from '../protocols/upstream.ts';
import { createAuthority } from './authority.ts';
import { withProxy } from './environment.ts';
import { isLoopback, patternFor, type Target } from './hosts.ts';
import { asServiceCall, ProxyServer, type Route, urlOf } from './proxy-server.ts';

export interface SeenCall {
  /** Where it really went, as in `https://api.stripe.com`. */
  origin: string;
  request: HttpRequest;
  /** Null if none came. */
  reply: Reply | null;
  /** Whether a reply may still come: the call has not been answered, failed or been given up. */
  pending: boolean;
  /** Set for a call to a model. */
  provider: ProviderName | undefined;
  /** True if it came through one of the variables that were redirected to the wiretap. */
  byVariable: boolean;
}

/** Watches a program's real traffic. Every call goes on to where it was going, and none is faulted. */
export class Wiretap {
  readonly calls: SeenCall[] = [];
  /** Addresses at which the program spoke something other than HTTP, as a spec would name them. */
  readonly tunnels = new Set<string>();
  readonly warnings = new Set<string>();
  readonly #listeners: Listener[] = [];
  /** By a port of ours: the origin that it stands for. */
  readonly #standIns = new Map<number, string>();
  readonly #upstreams = new Map<string, Promise<Upstream>>();

  /** `env`, changed to lead here. `variables` hold base URLs, and are redirected for clients that ignore a proxy. */
  async environment(
    env: Readonly<Record<string, string>>,
    variables: readonly string[],
    dir: string,
  ): Promise<Record<string, string>> {
    const authority = await createAuthority();
    const proxy = new ProxyServer(
      (target) => this.#route(target),
      async () => authority,
    );
    const { port } = await this.#listen((socket) => proxy.accept(socket));
    const turned = { ...env };
    // One that is not set stays so: the program may read it from a file, and a guess would send its key elsewhere.
    for (const name of variables) {
      const url = env[name] ?? '';
      if (/^https?:\/\/[^@]+$/.test(url) && URL.canParse(url)) turned[name] = await this.#standInFor(url);
    }
    return withProxy(turned, dir, {
      port,
      through: '',
      loopback: true,
      hasHosts: true,
      certificate: authority.certificate,
    });
  }

  async close(): Promise<void> {
    await Promise.all(this.#listeners.map((listener) => listener.close()));
    for (const upstream of this.#upstreams.values()) await (await upstream).close();
  }

  async #standInFor(url: string): Promise<string> {
    const { origin } = new URL(url);
    const server = httpServer(async (incoming, outgoing) => {
      const exchange = await readExchange(incoming, outgoing);
      if (exchange) await this.#forward(exchange, origin, true);
    });
    const { port } = await this.#listen((socket) => server.emit('connection', socket));
    this.#standIns.set(port, origin);
    return url.replace(/^https?:\/\/[^/?]*/, `http://127.0.0.1:${port}`);
  }

  async #listen(accept: Parameters<typeof Listener.open>[0]): Promise<Listener> {
    const listener = await Listener.open(accept);
    this.#listeners.push(listener);
    return listener;
  }

  #route(target: Target): Route {
    const real = isLoopback(target) ? this.#standIns.get(target.port) : undefined;
    return {
      type: 'serve',
      take: (exchange, origin) =>
        void this.#forward(
          asServiceCall(exchange, origin, '', 'http'),
          real ?? urlOf(origin),
          real !== undefined,
        ),
      onTunnel: () => this.tunnels.add(patternFor(target)),
      onTlsError: (distrusted) =>
        distrusted &&
        this.warnings.add(
          `The command would not trust Seatrial's certificate for ${target.host}. Have its client read SSL_CERT_FILE.`,
        ),
    };
  }

  async #forward(exchange: HttpExchange, origin: string, byVariable: boolean): Promise<void> {
    const { request, signal } = exchange;
    if (exchange.webSocket) {
      const error = `A WebSocket to ${origin} was refused, since Seatrial cannot record one.`;
      this.warnings.add(error);
      return exchange.respond(jsonReply(426, { error }));
    }
    const call: SeenCall = {
      origin,
      request,
      reply: null,
      pending: true,
      provider: modelApiFor(request)?.provider,
      byVariable,
    };
    this.calls.push(call);
    const { http2 = false } = exchange;
    const key = `${origin} ${http2}`;
    const upstream = this.#upstreams.get(key) ?? Upstream.at(origin, { http2 });
    this.#upstreams.set(key, upstream);
    try {
      const reply = await (await upstream).send(request, signal);
      call.reply = reply;
      call.pending = false;
      await exchange.respond(reply);
    } catch (error) {
      call.pending = false;
      if (!signal.aborted) this.warnings.add(`${origin} could not be reached: ${messageOf(error)}`);
      exchange.hangUp();
    }
  }
}
