import { isIP } from 'node:net';
import { escapeRegExp } from '../../core/text.ts';

/** Where an agent asked to connect. */
export interface Target {
  /** In lower case. An IPv6 address has no brackets. */
  host: string;
  port: number;
}

/** `host`, `host:port` or `*.domain`, as a spec gives it. */
export interface HostPattern {
  host: string;
  port?: number;
}

export const loopbackNames = ['localhost', '127.0.0.1', '::1'];

const form = /^(?:\[([\da-f:.]+)\]|((?:\*\.)?[\w-]+(?:\.[\w-]+)*)\.?)(?::(\d{1,5}))?$/;

export function parseHost(text: string): HostPattern | undefined {
  const [, ipv6, name, digits] = form.exec(text.toLowerCase()) ?? [];
  const host = ipv6 && isIP(ipv6) === 6 ? ipv6 : name;
  const port = digits === undefined ? undefined : Number(digits);
  return host && (port === undefined || (port > 0 && port < 65_536)) ? { host, port } : undefined;
}

export function parseTarget(authority: string, defaultPort: number): Target | undefined {
  const { host, port = defaultPort } = parseHost(authority) ?? {};
  return host && !host.startsWith('*') ? { host, port } : undefined;
}

export function isLoopback({ host }: HostPattern): boolean {
  return loopbackNames.includes(host);
}

/** `host:port`, with one spelling for all the names of this machine. */
export function addressOf(target: Target): string {
  return `${nameOf(target)}:${target.port}`;
}

/** The shortest pattern that a spec needs to name this target. */
export function patternFor(target: Target): string {
  return [80, 443].includes(target.port) && !isLoopback(target) ? nameOf(target) : addressOf(target);
}

/** Matches what `addressOf` gives. `ports` is the expression for a pattern that names no port. */
export function matcherFor(patterns: readonly HostPattern[], ports: string): RegExp {
  const sources = patterns.map(
    (pattern) => `${escapeRegExp(nameOf(pattern)).replace('\\*', '.+')}:(${pattern.port ?? ports})`,
  );
  return new RegExp(`^(${sources.join('|')})$`);
}

function nameOf(pattern: HostPattern): string {
  if (isLoopback(pattern)) return 'localhost';
  return pattern.host.includes(':') ? `[${pattern.host}]` : pattern.host;
}
