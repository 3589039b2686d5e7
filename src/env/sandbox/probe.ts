import { messageOf } from '../../core/errors.ts';
import { findProgram } from '../../core/paths.ts';
import { procFile } from '../../core/processes.ts';
import { type Bubblewrap, type Enclosure, startConfined } from './bubblewrap.ts';
import { describeExit } from './child.ts';
import { openNetwork } from './network.ts';
import { Supervisor } from './supervisor.ts';
import { systemView } from './system.ts';
import { mountOptions, simplified } from './view.ts';

/** `reason` is a clause, and `remedy` a sentence. */
interface Unusable {
  usable: false;
  reason: string;
  remedy: string;
}

export type SandboxProbe = { usable: true; version: string } | Unusable;

const patienceMs = 30_000;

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
    const remedy = 'Run Seatrial in a Linux machine, with: sudo apt install bubblewrap';
    return { usable: false, reason: 'bubblewrap runs only on Linux', remedy };
  }
  const bwrap = findProgram('bwrap', process.env.PATH);
  const nsenter = findProgram('nsenter', process.env.PATH);
  if (!bwrap || !nsenter) {
    const [missing, from] = bwrap ? ['nsenter', 'util-linux'] : ['bubblewrap', 'bubblewrap'];
    return {
      usable: false,
      reason: `${missing} is not on the PATH`,
      remedy: `Install it: sudo apt install ${from}`,
    };
  }
  const tools = { bwrap, nsenter, userNamespace: !canMakeNamespaces() };
  const failure = await tryWithNetwork(tools, supervisor).catch(messageOf);
  if (!failure) return { usable: true, tools };
  return {
    usable: false,
    reason: `bubblewrap cannot run here (${failure.split('\n').at(-1)})`,
    remedy:
      "Use the system's own (sudo apt install bubblewrap) and let it make user namespaces, which containers and AppArmor often forbid.",
  };
}

/** Why a program cannot run in this enclosure, if it cannot. */
export async function tryEnclosure(
  enclosure: Enclosure,
  tools: Bubblewrap,
  supervisor: Supervisor,
): Promise<string | undefined> {
  const launch = { program: '/bin/sh', args: ['-c', ':'], cwd: '/', env: {} };
  const child = await startConfined(launch, enclosure, tools, supervisor);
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
    return await tryEnclosure({ mounts, network }, tools, supervisor);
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
