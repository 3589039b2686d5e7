import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { delimiter, join } from 'node:path';
import tls from 'node:tls';
import { hooksDir } from '../../core/package.ts';
import { loopbackNames } from './hosts.ts';

interface ProxyOffer extends PreloadSettings {
  /** Whether connections to this machine go through the proxy too. */
  loopback: boolean;
  /** Whether the proxy leads to any host, and does not only refuse. */
  hasHosts: boolean;
}

/** Each replaces its readers' roots: OpenSSL, Python's ssl, httpx and Go; requests; curl; git; the AWS SDKs; gRPC; httplib2; Deno. */
const bundleVariables = [
  'SSL_CERT_FILE',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'AWS_CA_BUNDLE',
  'GRPC_DEFAULT_SSL_ROOTS_FILE_PATH',
  'HTTPLIB2_CA_CERTS',
  'DENO_CERT',
];

/** Debian; Fedora; openSUSE; Alpine and macOS. */
const systemBundles = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** `env`, with the variables that lead programs to the proxy. The files that they name are written in `dir`. */
export function withProxy(
  env: Readonly<Record<string, string>>,
  dir: string,
  { loopback, hasHosts, ...preload }: ProxyOffer,
): Record<string, string> {
  const write = (name: string, content: string): string => {
    // The preload may hold the proxy's password.
    writeFileSync(join(dir, name), content, { mode: 0o600 });
    return join(dir, name);
  };
  const url = `http://${preload.login ? `${preload.login}@` : ''}127.0.0.1:${preload.port}`;
  const direct = loopback ? '' : loopbackNames.join(',');
  const script = write('proxy.cjs', preloadScript(preload));
  const routed = {
    ...env,
    ...proxyVariables(url, direct),
    NODE_OPTIONS: `--require ${JSON.stringify(script)} ${env.NODE_OPTIONS ?? ''}`.trim(),
    ...(hasHosts && pythonVariables(env, preload)),
  };
  const { certificate } = preload;
  if (!certificate) return routed;
  const roots = contentOf([env.SSL_CERT_FILE, ...systemBundles]) ?? tls.rootCertificates.join('\n');
  const bundle = write('ca-bundle.pem', `${certificate}${roots}\n`);
  return {
    ...routed,
    ...Object.fromEntries(bundleVariables.map((name) => [name, bundle])),
    // For the Python clients that bring their own roots.
    SEATRIAL_CA_FILE: write('run-ca.pem', certificate),
    // Node adds these to its own roots.
    NODE_EXTRA_CA_CERTS: write('ca.pem', certificate + (contentOf([env.NODE_EXTRA_CA_CERTS]) ?? '')),
  };
}

/** Python's counterpart of the preload is in hooks/python, and takes its settings from these. */
function pythonVariables(
  env: Readonly<Record<string, string>>,
  { port, through, login }: PreloadSettings,
): Record<string, string> {
  const folders = [join(hooksDir, 'python'), ...(env.PYTHONPATH ? env.PYTHONPATH.split(delimiter) : [])];
  return {
    PYTHONPATH: [...new Set(folders)].join(delimiter),
    SEATRIAL_PROXY_PORT: String(port),
    SEATRIAL_PROXY_THROUGH: through,
    ...(login && { SEATRIAL_PROXY_AUTHORIZATION: `Basic ${btoa(login)}` }),
  };
}

function contentOf(candidates: readonly (string | undefined)[]): string | undefined {
  const file = candidates.find((path) => path && existsSync(path));
  return file && readFileSync(file, 'utf8');
}

interface PreloadSettings {
  /** The proxy's. */
  port: number;
  /** A regular expression over `host:port`, with `localhost` for this machine: what goes through the proxy. */
  through: string;
  /** A file for lines of `refused PORT` and `open PORT`, about the other connections to this machine. */
  log?: string;
  /** `user:password`, to give the proxy. */
  login?: string;
  /** The certificate to trust, as PEM, if any host is answered by us. */
  certificate?: string;
}

/** A CommonJS script for Node's `--require`. Node 20 ignores HTTPS_PROXY, and so do many libraries on any Node. */
function preloadScript(settings: PreloadSettings): string {
  const trust = settings.certificate && `(${trustAlso})(require, ${JSON.stringify(settings.certificate)});\n`;
  return `(${preload})(require, ${JSON.stringify(settings)});\n${trust ?? ''}`;
}

/** Runs in the agent, as text. A client that gives its own `ca` drops Node's roots, and NODE_EXTRA_CA_CERTS with them. */
function trustAlso(require: NodeJS.Require, certificate: string): void {
  const own = require('node:tls') as typeof tls;
  const { createSecureContext } = own;
  own.createSecureContext = (options) =>
    createSecureContext(options?.ca ? { ...options, ca: [options.ca, certificate].flat() } : options);
}

/**
 * Runs in the agent, as text, so it can use nothing from outside itself. Every client ends up in `Socket.connect`,
 * whatever library it is, and a patch there loads no module that the agent would not.
 */
function preload(require: NodeJS.Require, { port: proxyPort, through, log, login }: PreloadSettings): void {
  const { prototype } = (require('node:net') as typeof import('node:net')).Socket;
  const { appendFileSync, writeSync } = require('node:fs') as typeof import('node:fs');
  const { errorMonitor } = require('node:events') as typeof import('node:events');
  const connect = prototype.connect as (this: Socket, ...args: unknown[]) => Socket;
  const proxied = new RegExp(through);
  const logged = new Set<string>();
  const credentials = login ? `Proxy-Authorization: Basic ${btoa(login)}\r\n` : '';

  function note(line: string): void {
    if (!log || logged.has(line)) return;
    logged.add(line);
    try {
      appendFileSync(log, `${line}\n`);
    } catch {
      // The agent may have removed its own folder, and must not fail over our notes.
    }
  }

  prototype.connect = function (this: Socket, ...args: unknown[]): Socket {
    // `net.connect` hands its arguments on as one list.
    const given: unknown[] = Array.isArray(args[0]) ? args[0] : args;
    const [first, second] = given;
    const options: { host?: unknown; port?: unknown; path?: unknown } =
      typeof first === 'object' && first ? first : { port: first, host: second };
    const port = Number(options.port);
    const name = (typeof options.host === 'string' && options.host) || 'localhost';
    const host = name.includes(':') ? `[${name}]` : name.toLowerCase().replace(/\.$/, '');
    const local = /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(host);
    if (options.path || !port || (local && port === proxyPort)) return connect.apply(this, args);

    if (!proxied.test(`${local ? 'localhost' : host}:${port}`)) {
      if (local && log) {
        this.once('connect', () => note(`open ${port}`));
        this.once(errorMonitor as never, () => note(`refused ${port}`));
      }
      return connect.apply(this, args);
    }
    // Straight to the descriptor, which puts it under any TLS and before anything that the agent has queued.
    this.prependOnceListener('connect', () => {
      const { fd } = Reflect.get(this, '_handle') as { fd: number };
      writeSync(
        fd,
        `CONNECT ${host}:${port} HTTP/1.1\r\nHost: ${host}\r\n${credentials}Seatrial-Reply: none\r\n\r\n`,
      );
    });
    const callback = given.filter((arg) => typeof arg === 'function');
    return connect.call(this, { ...options, host: '127.0.0.1', port: proxyPort }, ...callback);
  };
}

/** How curl, Python's requests, Go, Node and libpq name a port of this machine in an error. */
const complaint = /(?:localhost|127\.0\.0\.1)(?:["')]*,? port[ =]|:)(\d{1,5})\b/g;
const longestLog = 65_536;

/**
 * The ports of this machine that a sandboxed agent tried and never found open. Those connections fail inside its own
 * network and never reach the gateway, so they are known only from the preload's log and the agent's complaints.
 */
export function closedPorts(logFile: string, stderr: string): number[] {
  // The agent can write there, and may have left anything in the file's place.
  const stats = statSync(logFile, { throwIfNoEntry: false });
  const log = stats?.isFile() && stats.size < longestLog ? readFileSync(logFile, 'utf8') : '';
  const complaints = stderr
    .split('\n')
    .filter((line) => /refused|(failed to|couldn't|could not|cannot) connect/i.test(line))
    .join('\n');
  const ports = (text: string, pattern: RegExp): number[] =>
    [...text.matchAll(pattern)].map(([, port]) => Number(port));
  const open = ports(log, /^open (\d+)$/gm);
  const tried = new Set([...ports(log, /^refused (\d{1,5})$/gm), ...ports(complaints, complaint)]);
  return [...tried].filter((port) => !open.includes(port));
}

/** curl reads only the lower-case `http_proxy`, and some programs only the upper case. */
export function proxyVariables(url: string, direct: string): Record<string, string> {
  return {
    HTTP_PROXY: url,
    http_proxy: url,
    HTTPS_PROXY: url,
    https_proxy: url,
    NO_PROXY: direct,
    no_proxy: direct,
  };
}
