import type { Socket } from 'node:net';

export interface PreloadSettings {
  /** The proxy's. */
  port: number;
  /** A regular expression over `host:port`, with `localhost` for this machine: what goes through the proxy. */
  through: string;
  /** A file for lines of `refused PORT` and `open PORT`, about the other connections to this machine. */
  log?: string;
  /** `user:password`, to give the proxy. */
  login?: string;
}

/** A CommonJS script for Node's `--require`. Node 20 ignores HTTPS_PROXY, and so do many libraries on any Node. */
export function preloadScript(settings: PreloadSettings): string {
  return `(${preload})(require, ${JSON.stringify(settings)});\n`;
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
