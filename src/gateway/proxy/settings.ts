import { z } from 'zod';
import type { Problem } from '../../core/errors.ts';
import { isLoopback, parseHost } from './hosts.ts';

const hostSchema = z.string().superRefine((text, context) => {
  const pattern = parseHost(text);
  if (!pattern)
    context.addIssue(
      'must be a host, host:port or *.domain, such as api.stripe.com, with no scheme or path.',
    );
  // All of this machine would take in the services of other trials.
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

export function listenPort(listen: string | number): number | undefined {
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
