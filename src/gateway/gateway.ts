import type { Socket } from 'node:net';
import { join } from 'node:path';
import { codeOf, HarnessError } from '../core/errors.ts';
import type { Breakage, Service } from '../core/service.ts';
import type { Step } from '../core/step.ts';
import { httpServer, readExchange, tooLarge } from './http-exchange.ts';
import { opensWithHttp2, serveHttp2 } from './http2.ts';
import { KeyGuard } from './key-guard.ts';
import { isHousekeeping, LateCalls, OverdueRequests } from './late-calls.ts';
import { type AgentAccess, Listener } from './listener.ts';
import { closedPorts, withProxy } from './proxy/environment.ts';
import { isLoopback, parseTarget, type Target } from './proxy/hosts.ts';
import { Network } from './proxy/network.ts';
import { ProxyServer, type Route } from './proxy/proxy-server.ts';
import type { HookedTools } from './tools/hooked-tools.ts';
import type { Traffic } from './traffic.ts';
import { refusalOf, TrialRouter } from './trial-router.ts';

type Wire = 'http' | 'tcp';

const overlap =
  'The agent had still not answered a request that timed out in an earlier trial, so some calls here may belong to that one. Raise its timeout, or give it addresses per request in place of "listen".';

/** An address for each service, and a proxy for the hosts that an agent names itself. It serves one trial at a time. */
export class Gateway {
  /** Only where an address is fixed. Elsewhere a late call comes to its own trial's port. */
  readonly overdue: OverdueRequests | undefined;
  readonly lateCalls = new LateCalls();
  readonly #network: Network;
  readonly #services = new Map<string, { wire: Wire; listener: Listener }>();
  readonly #proxy = new ProxyServer(
    (target) => this.#route(target),
    () => this.#network.authority(),
  );
  /** Only where a service adds a real key. */
  readonly #keyGuard: KeyGuard | undefined;
  #proxyListener: Listener | undefined;
  #toolListener: Listener | undefined;
  #tools: HookedTools | undefined;
  #access: AgentAccess = 'long-lived';
  #router: TrialRouter | undefined;
  /** Where the preload of a confined agent notes its connections to loopback. */
  #log: string | undefined;

  static async open(
    services: readonly { name: string; wire: Wire; standInKey?: string }[],
    network = new Network({ services: {} }),
  ): Promise<Gateway> {
    const standIns = new Map(
      services.flatMap(({ name, standInKey }) => (standInKey ? [[name, standInKey]] : [])),
    );
    const gateway = new Gateway(network, standIns.size > 0 ? new KeyGuard(standIns) : undefined);
    try {
      for (const { name, wire } of services)
        gateway.#services.set(name, { wire, listener: await gateway.#listen(name, wire) });
      gateway.#proxyListener = await Listener.open((socket) => gateway.#proxy.accept(socket));
      gateway.#toolListener = await Listener.open((socket) =>
        gateway.#tools ? gateway.#tools.accept(socket) : socket.destroy(),
      );
      return gateway;
    } catch (error) {
      await gateway.close();
      throw error;
    }
  }

  private constructor(network: Network, keyGuard: KeyGuard | undefined) {
    this.#keyGuard = keyGuard;
    this.#network = network;
    this.overdue = network.fixedPorts.size > 0 ? new OverdueRequests() : undefined;
  }

  /** Every port on 127.0.0.1 that the agent may connect to. */
  get ports(): number[] {
    return [...new Set([...this.#listeners.map(({ port }) => port), ...this.#network.localPorts])];
  }

  /** Those at which every call is recorded. */
  get servicePorts(): number[] {
    return [...this.#services.values()].map(({ listener }) => listener.port);
  }

  /** Where the hooks in the agent's process report its tool calls. */
  get toolPort(): number | undefined {
    return this.#toolListener?.port;
  }

  /** Makes ready for a trial. Ports may change, so this comes before anything that gives an address. */
  async admit(access: AgentAccess, signal: AbortSignal): Promise<void> {
    await this.overdue?.wait(signal);
    this.#access = access;
    await Promise.all(this.#listeners.map((listener) => listener.admit(access)));
  }

  /** Takes a connection as if it had come to this port. */
  adopt(port: number, socket: Socket): void {
    const listener = this.#listeners.find((candidate) => candidate.port === port);
    if (listener) listener.adopt(socket);
    else if (this.#proxyListener)
      this.#proxyListener.adopt(socket, () => this.#proxy.carry(socket, { host: 'localhost', port }, true));
  }

  /** `${NAME.url}` and the like, as they lead through the gateway. */
  references(services: ReadonlyMap<string, Service>): Record<string, string> {
    const entries = [...this.#services].flatMap(([name, { listener }]) => {
      const own = services.get(name)?.viaGateway?.(listener.port) ?? {
        url: `http://127.0.0.1:${listener.port}${this.#guard?.basePath(name) ?? ''}`,
      };
      return Object.entries(own).map(([key, value]) => [`${name}.${key}`, value]);
    });
    return Object.fromEntries(entries);
  }

  /** The agent's environment, with the proxy in it if it has a use. `dir` is a folder that the agent can read. */
  async environment(given: Record<string, string>, dir: string): Promise<Record<string, string>> {
    const env = this.#guard?.withToken(given) ?? given;
    const network = this.#network;
    const confined = this.#access === 'sandboxed';
    this.#log = confined ? join(dir, 'proxy.log') : undefined;
    if (!this.#proxyListener || !(confined || network.hasHosts)) return env;
    return withProxy(env, dir, {
      port: this.#proxyListener.port,
      // A sandbox's loopback is its own: it holds the ports named in the spec, and any server that the agent starts.
      through: confined ? '^(?!localhost:)' : network.named,
      loopback: !confined && network.localPorts.length > 0,
      hasHosts: network.hasHosts,
      log: this.#log,
      login: this.#guard?.login,
      certificate: network.hasClaims ? (await network.authority()).certificate : undefined,
    });
  }

  /** Sends calls to these services, through this trial's traffic, until `disconnect`. */
  connect(traffic: Traffic, services: ReadonlyMap<string, Service>, tools?: HookedTools): void {
    this.#tools = tools;
    this.#router = new TrialRouter(traffic, services, this.#network.types, this.#guard);
    if (this.overdue?.any) this.#router.warnings.add(overlap);
  }

  /** What has been recorded of the trial under way. */
  get steps(): readonly Step[] {
    return this.#router?.steps ?? [];
  }

  /** Takes the server at this address for the trial's agent, if it is on this machine. */
  expectCallsFrom({ host, protocol }: URL): void {
    const target = parseTarget(host, protocol === 'https:' ? 443 : 80);
    if (this.#router && target && (isLoopback(target) || target.host === '0.0.0.0'))
      this.#router.servedPort = target.port;
  }

  /**
   * For an agent that outlives the trial. The trial's ports are kept after it, so that no later trial is given one, and
   * calls to them may be noted as late.
   */
  holdPorts({ noteCalls }: { noteCalls: boolean }): void {
    for (const [name, { wire, listener }] of this.#services) {
      listener.hold((head, wasCut) => {
        // A database's client connects again by itself when its connection is cut.
        if (noteCalls && !(wire === 'http' ? isHousekeeping(head) : wasCut)) this.lateCalls.note(name);
      });
    }
  }

  /** Sends the rest of the trial's calls through other traffic. The agent's connections stay open. */
  divert(traffic: Traffic): void {
    this.#releaseHooks();
    this.#router?.divert(traffic);
  }

  warn(sentence: string): void {
    this.#router?.warnings.add(sentence);
  }

  /** What the trial's summary must say of its connections, given what the agent logged. Ask before `disconnect`. */
  warnings(stderr: string): string[] {
    const closed = this.#log
      ? closedPorts(this.#log, stderr).filter((port) => !this.ports.includes(port))
      : [];
    return [
      ...(this.#router?.warnings ?? []),
      ...closed.slice(0, 10).map((port) => refusalOf({ host: 'localhost', port })),
    ];
  }

  /** The connections of this trial that we failed to serve. Ask before `disconnect`. */
  get breakages(): Breakage[] {
    return this.#router?.breakages ?? [];
  }

  disconnect(): void {
    this.#router?.end();
    this.#router = undefined;
    // An HTTP connection can serve the next trial. Any other belongs to this trial's service.
    for (const { wire, listener } of this.#services.values())
      listener.release(wire === 'http' ? 'stateless' : 'stateful');
    this.#proxyListener?.release('stateless');
    this.#releaseHooks();
  }

  /** From now on the agent's tools run with no fault and no record. */
  #releaseHooks(): void {
    this.#tools = undefined;
    this.#toolListener?.release('stateful');
  }

  async close(): Promise<void> {
    await Promise.all(this.#listeners.map((listener) => listener.close()));
  }

  /** Nothing outside its sandbox can reach the gateway of a confined agent. */
  get #guard(): KeyGuard | undefined {
    return this.#access === 'sandboxed' ? undefined : this.#keyGuard;
  }

  get #listeners(): Listener[] {
    const own = [...this.#services.values()].map(({ listener }) => listener);
    return [...own, this.#proxyListener, this.#toolListener].filter((listener) => listener !== undefined);
  }

  async #listen(name: string, wire: Wire): Promise<Listener> {
    const http = httpServer(async (incoming, outgoing) => {
      const router = this.#router;
      const exchange = await readExchange(incoming, outgoing);
      if (outgoing.statusCode === tooLarge) router?.noteOversized(name);
      if (exchange && router) router.call(name, exchange);
      else outgoing.destroy();
    });
    const acceptEitherVersion = async (socket: Socket): Promise<void> => {
      if (await opensWithHttp2(socket))
        return serveHttp2(
          socket,
          (exchange) => (this.#router ? this.#router.call(name, exchange) : exchange.hangUp()),
          () => this.#router?.noteOversized(name),
        );
      http.emit('connection', socket);
      socket.resume();
    };
    const accept = (socket: Socket): void => {
      // Only a model's clients open with HTTP/2, so no other connection waits to be looked at.
      if (this.#network.types.get(name) === 'model')
        acceptEitherVersion(socket).catch(() => socket.destroy());
      else if (wire === 'http') http.emit('connection', socket);
      else if (this.#router) this.#router.connect(name, socket);
      else socket.destroy();
    };
    const port = this.#network.fixedPorts.get(name);
    return Listener.open(accept, port).catch((error: unknown) => {
      if (port === undefined) throw error;
      throw new HarnessError(
        `service "${name}" cannot listen on 127.0.0.1:${port} (${codeOf(error)}). Stop what is using that port, or change "listen".`,
      );
    });
  }

  #route(target: Target): Route {
    const router = this.#router;
    if (!router) return { type: 'refuse', reason: 'No trial is under way.' };
    // A client that ignores NO_PROXY asks the proxy for the gateway's own addresses.
    const own = [...this.#services].find(
      ([, { wire, listener }]) => wire === 'http' && isLoopback(target) && listener.port === target.port,
    );
    if (own) return router.serve(target, own[0], '');
    const claim = this.#network.claimOn(target);
    if (claim) return router.serve(target, claim);
    if (this.#network.allows(target)) return router.allow(target);
    return this.#access === 'sandboxed' ? router.refuse(target) : { type: 'tunnel' };
  }
}
