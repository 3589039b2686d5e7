import type { ChildProcess } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { connect, type Server, type Socket } from 'node:net';
import { fileURLToPath } from 'node:url';
import { HarnessError } from '../../core/errors.ts';
import { killNow } from '../../core/processes.ts';
import type { Bubblewrap } from './bubblewrap.ts';
import { describeExit, type Keeper, withLog } from './child.ts';
import type { Supervisor } from './supervisor.ts';

/** Ports on 127.0.0.1. A connection to one is handed to `adopt`. */
export interface Doors {
  ports: readonly number[];
  adopt(port: number, socket: Socket): void;
}

/** A network namespace with nothing in it but listeners of ours. It lasts through many trials, one at a time. */
export interface Network {
  /** Words to put before a command, to run it there. */
  enter: string[];
  close(): void;
}

export async function openNetwork(doors: Doors, tools: Bubblewrap, supervisor: Supervisor): Promise<Network> {
  const { ports } = doors;
  const script = fileURLToPath(new URL('./listen.cjs', import.meta.url));
  // No --dev: for that bubblewrap nests a second user namespace, which would not be the one that owns the network.
  const options = [
    ...(tools.userNamespace ? ['--unshare-user'] : []),
    '--unshare-net',
    '--dev-bind',
    '/',
    '/',
  ];
  const args = [...options, '--', process.execPath, script, ...ports.map(String)];
  const opener = supervisor.start({ program: tools.bwrap, args, cwd: '/', env: {}, ipc: true }, keeperOf);
  const servers: Server[] = [];
  const held: number[] = [];
  const close = (): void => {
    for (const server of servers.splice(0)) server.close();
    for (const descriptor of held.splice(0)) closeSync(descriptor);
  };
  try {
    const pid = await new Promise<number>((resolve, reject) => {
      opener.process.on('message', (message: { port: number; pid: number }, server: Server) => {
        server.on('connection', (socket) => {
          socket.allowHalfOpen = true;
          doors.adopt(message.port, socket.setNoDelay());
        });
        if (servers.push(server) === ports.length) resolve(message.pid);
      });
      void opener.ended.then((exit) =>
        reject(
          new HarnessError(
            withLog(`the sandbox's network did not open: bwrap ${describeExit(exit)}`, opener),
          ),
        ),
      );
    });
    // An open descriptor keeps a namespace alive with no process in it.
    const joins = (tools.userNamespace ? ['user', 'net'] : ['net']).map((kind) => {
      held.push(openSync(`/proc/${pid}/ns/${kind}`, 'r'));
      return `--${kind}=/proc/${process.pid}/fd/${held.at(-1)}`;
    });
    return { enter: [tools.nsenter, '--preserve-credentials', ...joins, '--'], close };
  } catch (error) {
    close();
    throw error;
  } finally {
    // Until it has gone it could take a connection itself.
    await opener.kill();
  }
}

/** The opener is ours and stays in its process group, so no search for its descendants is needed. */
function keeperOf({ pid }: ChildProcess): Keeper {
  const kill = async (): Promise<void> => void (pid && killNow(-pid));
  return { wrappers: 0, kill, sweep: async () => {}, exit: (top) => top, hint: () => undefined };
}

/** Doors that lead straight to services on this machine, for a check that refers to them. */
export function doorsTo(addresses: readonly string[]): Doors {
  const ports = addresses.flatMap((address) => {
    const url = URL.canParse(address) ? new URL(address) : undefined;
    if (!url?.hostname) return [];
    if (['127.0.0.1', 'localhost'].includes(url.hostname) && Number(url.port) >= 1024)
      return [Number(url.port)];
    throw new HarnessError(
      `a sandboxed command cannot reach ${url.host}. Use an "http" check, or "sandbox: off".`,
    );
  });
  return {
    ports: [...new Set(ports)],
    adopt(port: number, inner: Socket): void {
      const outer = connect({ port, host: '127.0.0.1', allowHalfOpen: true, noDelay: true });
      outer.on('error', () => inner.destroy());
      inner.on('error', () => {}).on('close', () => outer.destroy());
      inner.pipe(outer).pipe(inner);
    },
  };
}
