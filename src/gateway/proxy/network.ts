import { type Authority, createAuthority } from './authority.ts';
import { addressOf, type HostPattern, isLoopback, matcherFor, parseHost, type Target } from './hosts.ts';
import { listenPort, type Reach } from './settings.ts';

export interface NetworkSpec {
  services: Readonly<Record<string, Reach & { type: string }>>;
  network?: { allow: readonly string[] };
}

/** What a spec says of the agent's network. One serves every trial of a run. */
export class Network {
  /** By service: the port that `listen` fixes. */
  readonly fixedPorts = new Map<string, number>();
  /** By service: its kind. */
  readonly types = new Map<string, string>();
  /** The ports of this machine that are claimed or allowed. */
  readonly localPorts: number[];
  /** Matches every address that is claimed or allowed. */
  readonly named: string;
  readonly hasClaims: boolean;
  readonly hasHosts: boolean;
  readonly #claims: { service: string; pattern: HostPattern; matcher: RegExp }[] = [];
  readonly #allowed: RegExp;
  #authority: Promise<Authority> | undefined;

  constructor({ services, network }: NetworkSpec) {
    for (const [service, { type, host = [], listen }] of Object.entries(services)) {
      this.types.set(service, type);
      const port = listen && listenPort(listen);
      if (port) this.fixedPorts.set(service, port);
      // A claim takes every port, so that no call meant for a stand-in reaches the real thing.
      for (const pattern of parsed([host].flat()))
        this.#claims.push({
          service,
          pattern,
          matcher: matcherFor([pattern], '\\d+'),
        });
    }
    this.#claims.sort((a, b) => precision(b.pattern) - precision(a.pattern));
    const allowed = parsed(network?.allow ?? []);
    const all = [...this.#claims.map(({ pattern }) => pattern), ...allowed];
    this.#allowed = matcherFor(allowed, '80|443');
    this.named = [this.#allowed, ...this.#claims.map(({ matcher }) => matcher)]
      .map(({ source }) => source)
      .join('|');
    this.localPorts = [...new Set(all.filter(isLoopback).flatMap(({ port }) => port ?? []))];
    this.hasClaims = this.#claims.length > 0;
    this.hasHosts = all.length > 0;
  }

  /** The service that claims it. */
  claimOn(target: Target): string | undefined {
    return this.#claims.find(({ matcher }) => matcher.test(addressOf(target)))?.service;
  }

  allows(target: Target): boolean {
    return this.#allowed.test(addressOf(target));
  }

  /** Made when it is first needed. */
  authority(): Promise<Authority> {
    this.#authority ??= createAuthority();
    return this.#authority;
  }
}

function parsed(patterns: readonly string[]): HostPattern[] {
  return patterns.flatMap((text) => parseHost(text) ?? []);
}

/** A name beats a wildcard, a longer wildcard a shorter, and a port its absence. */
function precision({ host, port }: HostPattern): number {
  return 2 * (host.startsWith('*') ? host.length : 1000) + (port ? 1 : 0);
}
