import { z } from 'zod';
import type { Problem } from '../../core/errors.ts';
import { type Authority, createAuthority } from './authority.ts';
import { addressOf, type HostPattern, isLoopback, matcherFor, parseHost, type Target } from './hosts.ts';

interface NetworkSpec {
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

const hostSchema = z.string().superRefine((text, context) => {
  const pattern = parseHost(text);
  if (!pattern)
    context.addIssue(
      'must be a host, host:port or *.domain, such as api.stripe.com, with no scheme or path.',
    );
  // Without a port, the pattern would also match the services of other trials.
  else if (isLoopback(pattern) && !pattern.port) context.addIssue('needs a port, as in localhost:8080.');
});

/** The keys that every kind of service has: other ways for the agent to reach it than `${NAME.url}`. */
export const reachShape = {
  host: z
    .union([hostSchema, z.array(hostSchema).min(1)])
    .optional()
    .describe(
      'Host names to claim, such as "api.stripe.com", "*.stripe.com" or "localhost:8080". The agent\'s HTTP and HTTPS calls to them go to this service.',
    ),
  listen: z
    .union([z.number(), z.string()])
    .refine(
      (listen) => listenPort(listen) !== undefined,
      'must be a port on loopback, such as 8080 or 127.0.0.1:8080.',
    )
    .optional()
    .describe(
      "A fixed loopback port for this service's gateway, such as 9100. Trials then run one at a time.",
    ),
};

export type Reach = z.output<z.ZodObject<typeof reachShape>>;

export const networkSchema = z.strictObject({
  allow: z
    .array(hostSchema)
    .default([])
    .describe(
      'Hosts that a sandboxed agent may reach, as "host", "host:port" or "*.domain". Without a port, 80 and 443 are open.',
    ),
});

function listenPort(listen: string | number): number | undefined {
  const text = String(listen);
  const pattern = parseHost(/^\d+$/.test(text) ? `localhost:${text}` : text);
  return pattern && ['localhost', '127.0.0.1'].includes(pattern.host) ? pattern.port : undefined;
}

/** Where `host` and `listen` do not fit their service, or clash with another's. */
export function reachProblems(
  services: Readonly<Record<string, Reach>>,
  traits: Readonly<Record<string, { wire?: 'http' | 'tcp' }>>,
): Problem[] {
  const problems: Problem[] = [];
  const owners = new Map<string, string>();
  for (const [name, { host = [], listen }] of Object.entries(services)) {
    const wire = traits[name]?.wire;
    const add = (key: string, message: string): unknown =>
      problems.push({ path: ['services', name, key], message });
    const take = (key: string, address: string): void => {
      const owner = owners.get(address) ?? name;
      if (owner !== name) add(key, `${address} already leads to service "${owner}". Keep it in one of them.`);
      owners.set(address, owner);
    };
    const hosts = [host].flat();
    if (hosts.length > 0 && wire !== 'http')
      add('host', `service "${name}" is not reached over HTTP, so it cannot claim a host. Remove "host".`);
    if (listen !== undefined && !wire)
      add('listen', `service "${name}" is a file, and has no address to fix. Remove "listen".`);
    for (const each of hosts) take('host', each.toLowerCase().replace(/^127\.0\.0\.1:/, 'localhost:'));
    if (listen !== undefined) take('listen', `localhost:${listenPort(listen)}`);
  }
  return problems;
}
