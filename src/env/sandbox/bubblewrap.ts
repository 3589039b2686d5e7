import type { ChildProcess } from 'node:child_process';
import { constants } from 'node:os';
import type { Readable } from 'node:stream';
import { killNow } from '../../core/processes.ts';
import type { Child, Exit, Keeper } from './child.ts';
import type { Network } from './network.ts';
import type { Launch, Supervisor } from './supervisor.ts';

/** The programs that make a sandbox, and how this user must call them. */
export interface Bubblewrap {
  bwrap: string;
  nsenter: string;
  /** False for a root that can make namespaces outright, and so keeps its view of other users' files. */
  userNamespace: boolean;
}

export interface Enclosure {
  /** bubblewrap's options for the file system. */
  mounts: readonly string[];
  /** Without one, the program gets a network with nothing in it. */
  network?: Network;
  hint?: Keeper['hint'];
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
export async function startConfined(
  launch: Launch,
  { mounts, network, hint = () => undefined }: Enclosure,
  tools: Bubblewrap,
  supervisor: Supervisor,
): Promise<Child> {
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
    // To the kernel's settings root's user id is enough, with no capability.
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
    ...keeperOf(top, launch.program, onReady),
    hint,
  }));
  await Promise.race([ready, child.ended]);
  return child;
}

function keeperOf(top: ChildProcess, program: string, onReady: () => void): Omit<Keeper, 'hint'> {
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
