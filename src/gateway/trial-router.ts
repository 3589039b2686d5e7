import type { Socket } from 'node:net';
import type { Breakage, Service } from '../core/service.ts';
import type { Step } from '../core/step.ts';
import { type HttpExchange, sizeLimit } from './http-exchange.ts';
import type { KeyGuard } from './key-guard.ts';
import { jsonReply } from './protocols/content.ts';
import { routeOf } from './protocols/http.ts';
import { addressOf, patternFor, type Target } from './proxy/hosts.ts';
import type { Route } from './proxy/proxy-server.ts';
import { asServiceCall } from './proxy/proxy-server.ts';
import type { Traffic } from './traffic.ts';
import { carryWebSocket } from './websocket.ts';

/** An agent that tries host after host must not fill the record. */
const mostWarnings = 50;

/** Routes one trial's calls to its services, and collects a warning for each kind of call that is refused. */
export class TrialRouter {
  /** Sentences for the trial's summary. */
  readonly warnings = new Set<string>();
  /** Where a `url` agent listens on this machine. */
  servedPort: number | undefined;
  #traffic: Traffic;
  readonly #services: ReadonlyMap<string, Service>;
  readonly #types: ReadonlyMap<string, string>;
  readonly #guard: KeyGuard | undefined;
  readonly #noted = new Set<string>();
  /** The claimed addresses to which some request has come. */
  readonly #served = new Set<string>();
  /** By address: what to say if a connection was begun and no request ever comes. */
  readonly #unserved = new Map<string, string>();
  /** Why a connection is known to have failed, with its address if it was to a claimed host. */
  readonly #failed = new Map<string, string | undefined>();
  #over = false;

  constructor(
    traffic: Traffic,
    services: ReadonlyMap<string, Service>,
    types: ReadonlyMap<string, string>,
    guard: KeyGuard | undefined,
  ) {
    this.#guard = guard;
    this.#types = types;
    this.#traffic = traffic;
    this.#services = services;
  }

  get steps(): readonly Step[] {
    return this.#traffic.steps;
  }

  /** `login` is what the proxy was given, if the call came that way. */
  call(name: string, sent: HttpExchange, login?: string): void {
    const exchange = this.#guard ? this.#guard.admit(name, sent, login, this.servedPort) : sent;
    if (exchange) this.#pass(name, exchange);
    else this.#refuseStranger(name, sent);
  }

  #pass(name: string, exchange: HttpExchange): void {
    const endpoint = this.#services.get(name)?.endpoint;
    const token = this.#services.get(name)?.signIn?.(exchange.request);
    if (token) return void exchange.respond(token);
    // A request that began in one trial must not land in the next.
    if (this.#over || !endpoint) exchange.hangUp();
    else if (!exchange.webSocket) void this.#traffic.take(name, endpoint, exchange);
    else if (this.#types.get(name) !== 'model') this.#refuseWebSocket(name, exchange);
    // A model accepts or refuses for itself, in the way that makes its clients fall back to HTTP.
    else
      void carryWebSocket(exchange, async (message) =>
        this.#over ? message.hangUp() : this.#traffic.take(name, endpoint, message),
      );
  }

  connect(name: string, socket: Socket): void {
    this.#services
      .get(name)
      ?.accept?.(socket, (exchange, endpoint) => this.#traffic.take(name, endpoint, exchange));
  }

  serve(target: Target, service: string, url = this.#services.get(service)?.references.url): Route {
    const address = addressOf(target);
    const advice = `Point its client at \${${service}.url}.`;
    const suspect = (what: string): void => {
      this.#unserved.set(address, `${what} ${advice}`);
    };
    return {
      type: 'serve',
      take: (exchange, origin) => {
        this.#served.add(address);
        this.call(
          service,
          asServiceCall(exchange, origin, url ?? '', this.#types.get(service)),
          origin.login,
        );
      },
      onGreeting: (protocol) =>
        suspect(
          protocol === 'tls'
            ? `The agent began TLS with ${address} and sent no request, as a client does that pins certificates.`
            : `The agent spoke something other than HTTP to ${address}, which the gateway cannot serve.`,
        ),
      onTlsError: (distrusted, why) => {
        const reason = distrusted
          ? `The agent would not trust the run's certificate for ${target.host}. Have its client read SSL_CERT_FILE, or point it at \${${service}.url}.`
          : `The gateway could not agree on TLS with the agent for ${address} (${why}). ${advice}`;
        this.#warn(service, `CONNECT ${address}`, reason);
        this.#failed.set(reason, address);
      },
    };
  }

  /**
   * The connections that we failed to serve. Where the agent may just have given one up, or got through another way,
   * a trial that passes still counts.
   */
  get breakages(): Breakage[] {
    const isServed = (address: string | undefined): boolean =>
      address === undefined || this.#served.has(address);
    return [
      ...[...this.#failed].map(([reason, address]) => ({ reason, survivable: isServed(address) })),
      ...[...this.#unserved].flatMap(([address, reason]) =>
        isServed(address) ? [] : { reason, survivable: true },
      ),
    ];
  }

  allow(target: Target): Route {
    if (this.#traffic.sealed) {
      const reason = `A full replay has no network, and the record holds nothing of ${addressOf(target)}, so the connection was refused. Make that host a service, or go live with --from.`;
      this.#warn(null, `CONNECT ${addressOf(target)}`, reason);
      return { type: 'refuse', reason };
    }
    this.#note(null, `CONNECT ${addressOf(target)}`, 'Let through by network.allow, and not read.');
    return { type: 'tunnel' };
  }

  refuse(target: Target): Route {
    const reason = refusalOf(target);
    this.#warn(null, `CONNECT ${addressOf(target)}`, reason);
    return { type: 'refuse', reason };
  }

  noteOversized(service: string): void {
    this.#warn(service, 'oversized request', `A request to service "${service}" was refused. ${sizeLimit}`);
  }

  divert(traffic: Traffic): void {
    this.#traffic = traffic;
  }

  end(): void {
    this.#over = true;
  }

  /** It makes no step, since another program's call must not change how the agent is graded. */
  #refuseStranger(service: string, exchange: HttpExchange): void {
    const reason = `A call to service "${service}" was refused, since it could spend a real key and nothing showed that it came from the agent. If it did, have the agent use the whole of \${${service}.url}, or give the agent a key of its own and remove the service's.`;
    this.warnings.add(reason);
    void exchange.respond(jsonReply(403, { error: { message: reason } }, [['connection', 'close']]));
  }

  #refuseWebSocket(service: string, exchange: HttpExchange): void {
    const reason = `A WebSocket to service "${service}" was refused, since the gateway cannot record one. Have the agent use plain HTTP there.`;
    this.#warn(service, `${routeOf(exchange.request)} (WebSocket)`, reason);
    this.#failed.set(reason, undefined);
    void exchange.respond(jsonReply(501, { error: reason }, [['connection', 'close']]));
  }

  #warn(service: string | null, name: string, warning: string): void {
    if (this.#note(service, name, warning)) this.warnings.add(warning);
  }

  /** Makes a step, the first time only. */
  #note(service: string | null, name: string, result: string): boolean {
    const key = name + result;
    if (this.#over || this.#noted.has(key) || this.warnings.size >= mostWarnings) return false;
    this.#noted.add(key);
    this.#traffic.note({ service, name, result });
    return true;
  }
}

export function refusalOf(target: Target): string {
  return `The sandbox refused a connection to ${addressOf(target)}. To allow it, add to the spec: network: { allow: [${JSON.stringify(patternFor(target))}] }`;
}
