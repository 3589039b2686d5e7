import type { ChildProcess } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { connect, type Server, type Socket } from 'node:net';
import { constants } from 'node:os';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { HarnessError, messageOf } from '../../core/errors.ts';
import { findProgram } from '../../core/paths.ts';
import { killNow, procFile } from '../../core/processes.ts';
import type { Ports } from '../environment.ts';
import { type Child, describeExit, type Exit, type ProcessGroup, withLog } from './child.ts';
import { type Launch, Supervisor } from './supervisor.ts';
import { withTerminal } from './terminal.ts';
import { mountOptions, simplified, systemView } from './view.ts';

/** The programs that make a sandbox, and how this user must call them. */
export interface Bubblewrap {
  bwrap: string;
  nsenter: string;
  /** False for a root that can make namespaces outright, and so keeps its view of other users' files. */
  userNamespace: boolean;
}

interface SandboxOptions {
  /** bubblewrap's options for the file system. */
  mounts: readonly string[];
  /** Without one, the program gets a network with nothing in it. */
  network?: Network;
  hint?: ProcessGroup['hint'];
}

const initName = 'seatrial-sandbox';

// Process 1 of the sandbox. When it ends the kernel ends all the others, and bubblewrap exits only after that.
// On descriptor 4 it writes an empty line once set-up is over, and then the shell's own complaint if a signal
// kills the program: bubblewrap alone gives the same code for that as for `exit 139`.
// The shell makes no complaint of SIGINT or SIGPIPE, so those read as exit codes 130 and 141.
const init = 'echo >&4 || exit; exec 5>&2 2>&4 4>&-; unset PWD OLDPWD; (exec "$@" 2>&5 5>&-); code=$?';

// Signal 0 to -1 only asks whether the sandbox holds any other process. If so, the program's code is reported at once.
const anyLeft = 'kill -s 0 -- -1 2>/dev/null';
const outlast = `if ${anyLeft}; then echo "left $code" >&2; while ${anyLeft}; do /bin/sleep 0.02; done 2>/dev/null; fi`;
const leftLine = /^left (\d+)\n/m;

/** Resolves when the sandbox is set up and the program is about to run, or when that has failed. */
export async function startSandboxed(
  asked: Launch,
  { mounts, network, hint = () => undefined }: SandboxOptions,
  tools: Bubblewrap,
  supervisor: Supervisor,
): Promise<Child> {
  const launch = withTerminal(asked);
  // A shell drops a variable whose name it could not spell.
  const odd = Object.entries(launch.env).filter(([name]) => !/^[A-Za-z_]\w*$/.test(name));
  const script = [init, ...(launch.keepLeftovers ? [outlast] : []), 'exit $code'].join('; ');
  const [program = '', ...args] = [
    ...(network?.enter ?? []),
    tools.bwrap,
    ...(tools.userNamespace ? ['--unshare-user'] : []),
    ...(network ? [] : ['--unshare-net']),
    ...['--unshare-pid', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try', '--as-pid-1'],
    ...['--cap-drop', 'ALL', '--new-session', '--die-with-parent', '--info-fd', '5'],
    ...['--proc', '/proc', '--dev', '/dev', '--dir', '/tmp', '--dir', '/var/tmp'],
    // Root can change the kernel's settings even with no capability, so they are mounted read-only.
    ...(process.getuid?.() === 0 ? ['--ro-bind', '/proc/sys', '/proc/sys'] : []),
    ...mounts,
    ...['--dir', launch.cwd, '--chdir', launch.cwd, '--', '/bin/sh', '-c', script, initName],
    ...(odd.length > 0 ? ['/usr/bin/env', '--', ...odd.map((pair) => pair.join('='))] : []),
    launch.program,
    ...launch.args,
  ];
  let onReady = (): void => {};
  const ready = new Promise<void>((resolve) => {
    onReady = resolve;
  });
  const child = supervisor.start({ ...launch, program, args, cwd: '/' }, (top) => ({
    ...groupOf(top, launch.program, onReady),
    hint,
  }));
  await Promise.race([ready, child.ended]);
  return child;
}

function groupOf(top: ChildProcess, program: string, onReady: () => void): Omit<ProcessGroup, 'hint'> {
  const pipe = (descriptor: number): Readable | undefined => top.stdio?.[descriptor] as Readable | undefined;
  let said = '';
  let info = '';
  pipe(4)?.on('data', (text) => {
    said += text;
    onReady();
  });
  pipe(5)?.on('data', (text) => {
    info += text;
  });
  let killed = false;
  return {
    wrappers: 2,
    async kill(): Promise<void> {
      killed = true;
      const first = /"child-pid": *(\d+)\D/.exec(info)?.[1];
      if (first) killNow(Number(first));
      else top.kill('SIGKILL');
    },
    sweep: async () => {},
    async outlast(ended, onLeftovers): Promise<void> {
      pipe(4)?.on('data', () => {
        const code = leftLine.exec(said)?.[1];
        if (code) onLeftovers({ type: 'exited', code: Number(code) });
      });
      await ended;
    },
    exit(exit: Exit, log: string): Exit {
      if (exit.type !== 'exited') return exit;
      if (killed && exit.code === 128 + constants.signals.SIGKILL)
        return { type: 'killed', signal: 'SIGKILL' };
      if (!said) return { type: 'not-started', error: `the sandbox could not be set up: ${log.trim()}` };
      if ([126, 127].includes(exit.code) && log.startsWith(`${initName}: `))
        return { type: 'not-started', error: `spawn ${program} ${exit.code === 127 ? 'ENOENT' : 'EACCES'}` };
      const [signal] =
        Object.entries(constants.signals).find(([, number]) => number === exit.code - 128) ?? [];
      return signal && said.replace(leftLine, '').trim() ? { type: 'killed', signal } : exit;
    },
  };
}

/** A network namespace with nothing in it but listeners of ours. It lasts through many trials, one at a time. */
export interface Network {
  /** Words to put before a command, to run it there. */
  enter: string[];
  close(): void;
}

export async function openNetwork(
  target: Ports,
  tools: Bubblewrap,
  supervisor: Supervisor,
): Promise<Network> {
  const { ports } = target;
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
  const opener = supervisor.start({ program: tools.bwrap, args, cwd: '/', env: {}, ipc: true }, openerGroup);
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
          target.adopt(message.port, socket.setNoDelay());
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
function openerGroup({ pid }: ChildProcess): ProcessGroup {
  const kill = async (): Promise<void> => void (pid && killNow(-pid));
  return { wrappers: 0, kill, sweep: async () => {}, exit: (top) => top, hint: () => undefined };
}

/** Ports that lead straight to services on this machine, for a check that refers to them. */
export function portsOf(addresses: readonly string[]): Ports {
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

/** `reason` is a clause, and `remedy` a sentence. */
interface Unusable {
  usable: false;
  reason: string;
  remedy: string;
}

type SandboxProbe = { usable: true; version: string } | Unusable;

const patienceMs = 30_000;
const inContainers = 'trials in containers, on Docker or Podman, with "sandbox: { image: NAME }".';

/** Whether programs can be confined on this machine, found by confining one. */
export async function probeSandbox(): Promise<SandboxProbe> {
  const supervisor = new Supervisor();
  try {
    const found = await findBubblewrap(supervisor);
    if (!found.usable) return found;
    const child = supervisor.start({
      program: found.tools.bwrap,
      args: ['--version'],
      cwd: '/',
      env: {},
      keepStdout: true,
    });
    await child.ended;
    return { usable: true, version: child.stdout().trim() };
  } finally {
    await supervisor.close();
  }
}

export async function findBubblewrap(
  supervisor: Supervisor,
): Promise<{ usable: true; tools: Bubblewrap } | Unusable> {
  if (process.platform !== 'linux') {
    return { usable: false, reason: 'bubblewrap runs only on Linux', remedy: `Run ${inContainers}` };
  }
  const bwrap = findProgram('bwrap', process.env.PATH);
  const nsenter = findProgram('nsenter', process.env.PATH);
  if (!bwrap || !nsenter) {
    const [missing, from] = bwrap ? ['nsenter', 'util-linux'] : ['bubblewrap', 'bubblewrap'];
    return {
      usable: false,
      reason: `${missing} is not on the PATH`,
      remedy: `Install it: sudo apt install ${from}. Or run ${inContainers}`,
    };
  }
  const tools = { bwrap, nsenter, userNamespace: !canMakeNamespaces() };
  const failure = await tryWithNetwork(tools, supervisor).catch(messageOf);
  if (!failure) return { usable: true, tools };
  return {
    usable: false,
    reason: `bubblewrap cannot run here (${failure.split('\n').at(-1)})`,
    remedy: `Use the system's own (sudo apt install bubblewrap) and let it make user namespaces, which containers and AppArmor often forbid. Or run ${inContainers}`,
  };
}

/** Why a program cannot run in such a sandbox, if it cannot. */
export async function trySandbox(
  options: SandboxOptions,
  tools: Bubblewrap,
  supervisor: Supervisor,
): Promise<string | undefined> {
  const launch = { program: '/bin/sh', args: ['-c', ':'], cwd: '/', env: {} };
  const child = await startSandboxed(launch, options, tools, supervisor);
  const exit = await child.finish(patienceMs, new AbortController().signal);
  if (exit?.type === 'exited' && exit.code === 0) return undefined;
  return child.takeStderr() || `it ${exit ? describeExit(exit) : 'hung'}`;
}

async function tryWithNetwork(tools: Bubblewrap, supervisor: Supervisor): Promise<string | undefined> {
  const network = await openNetwork(
    { ports: [0], adopt: (_, socket) => socket.destroy() },
    tools,
    supervisor,
  );
  try {
    const mounts = mountOptions(simplified(systemView()), undefined, false);
    return await trySandbox({ mounts, network }, tools, supervisor);
  } finally {
    network.close();
  }
}

function canMakeNamespaces(): boolean {
  const effective = /^CapEff:\s*(\w+)/m.exec(procFile('self', 'status'))?.[1] ?? '0';
  // capabilities(7): CAP_NET_ADMIN is bit 12, and CAP_SYS_ADMIN bit 21.
  const needed = (1n << 12n) | (1n << 21n);
  return process.getuid?.() === 0 && (BigInt(`0x${effective}`) & needed) === needed;
}
