import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import {
  appendFileSync,
  chmodSync,
  lstatSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from 'node:fs';
import type { Socket } from 'node:net';
import { availableParallelism, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import {
  endTrees,
  type Identity,
  isAlive,
  killNow,
  markVariable,
  ownIdentity,
  processIds,
  startTimeOf,
} from '../../core/processes.ts';
import { within } from '../../core/time.ts';
import { removeContainers } from '../containers/leftovers.ts';
import { Child, type ChildOptions, type ProcessGroup } from './child.ts';
import { plainGroup } from './plain-group.ts';
import { removeTree } from './remove-tree.ts';
import { withTerminal } from './terminal.ts';

export interface Launch extends ChildOptions {
  program: string;
  args: readonly string[];
  cwd: string;
  env: Readonly<Record<string, string>>;
  /** Words that the spec's author wrote in the command. A sandbox shows the files among them. */
  named?: readonly string[];
  /** For a check, which has no gateway: the addresses of the services that its command refers to. */
  addresses?: readonly string[];
  /** Its standard input, in place of a new pipe. */
  stdin?: Socket;
  /** Leads a check in a container to its proxy even if no host is allowed, so that what it asks for is known. */
  proxied?: boolean;
  /** Give it a terminal for its standard input and output. Ask `canOpenTerminal` first. */
  terminal?: boolean;
  /** Open Node's message channel. */
  ipc?: boolean;
  /** Run as this user and group, which only root may ask. The user can then pass through `scratch`, but not list it. */
  uid?: number;
  gid?: number;
}

/** Starts every process of one run, and sees to it that none of them, and no scratch file, outlives the run. */
export class Supervisor {
  /** A folder for the run's temporary files. */
  readonly scratch = realpathSync(mkdtempSync(join(tmpdir(), scratchPrefix)));
  /** For the programs that every slot starts before its first trial. */
  readonly limiter = new StartLimiter();
  readonly #mark = `${randomBytes(8).toString('hex')}/`;
  readonly #older = new Set(processIds());
  readonly #watchdog: ChildProcess;
  readonly #watchdogEnded: Promise<unknown>;
  readonly #cleared = clearLeftovers(dirname(this.scratch)).catch(() => {});
  readonly #releases: (() => Promise<void>)[] = [];
  #started = 0;

  constructor() {
    recordOwner(this.scratch, this.#mark);
    const script = fileURLToPath(new URL('./watchdog.js', import.meta.url));
    // Detached, like every child here, so that a Ctrl-C reaches only the harness, which then ends them in order.
    this.#watchdog = spawn(process.execPath, [script, this.#mark, this.scratch], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      env: {},
    });
    this.#watchdogEnded = new Promise((resolve) =>
      this.#watchdog.once('exit', resolve).once('error', resolve),
    );
    this.#watchdog.stdin?.on('error', () => {});
    this.#tell(JSON.stringify([...this.#older]));
  }

  /** A program with its own `groupOf` gets two more pipes, as descriptors 4 and 5, to report to that. */
  start(launch: Launch & { unmarked?: true }, groupOf?: (top: ChildProcess) => ProcessGroup): Child {
    const { program, args, cwd, env, ipc, uid, gid } = withTerminal(launch);
    const reports = groupOf && !launch.unmarked ? 'pipe' : 'ignore';
    if (uid !== undefined) chmodSync(this.scratch, 0o711);
    const mark = `${this.#mark}${++this.#started}/`;
    const process = spawn(program, args, {
      cwd,
      env: { ...env, [markVariable]: launch.unmarked ? undefined : mark },
      uid,
      gid,
      detached: true,
      stdio: [launch.stdin ?? 'pipe', 'pipe', 'pipe', ipc ? 'ipc' : 'ignore', reports, reports],
    });
    const { pid } = process;
    const child = new Child(process, groupOf?.(process) ?? plainGroup(pid, mark, this.#older), launch);
    if (pid !== undefined) {
      this.#tell(`+${pid}`);
      if (!groupOf) recordProcess(this.scratch, pid);
      void child.ended.then(() => this.#tell(`-${pid}`));
    }
    return child;
  }

  /**
   * For a container engine's client. It gets no mark, and only its own process group is ever killed: the helpers that it
   * leaves behind are the engine's, and may serve other people's containers too.
   */
  startClient(launch: Launch): Child {
    return this.start({ ...launch, unmarked: true }, ({ pid }) => ({
      wrappers: 0,
      kill: async () => void (pid && killNow(-pid)),
      sweep: async () => {},
      exit: (top) => top,
      hint: () => undefined,
    }));
  }

  /** For what is held open as long as the run lasts. */
  onClose(release: () => Promise<void>): void {
    this.#releases.push(release);
  }

  /** Kills whatever still runs, and removes the scratch folder. */
  async close(): Promise<void> {
    await Promise.allSettled([this.#cleared, ...this.#releases.splice(0).map((release) => release())]);
    this.#watchdog.stdin?.end();
    await this.#watchdogEnded;
  }

  #tell(line: string): void {
    if (this.#watchdog.stdin?.writable) this.#watchdog.stdin.write(`${line}\n`);
  }
}

/** A start that takes longer is not waiting for a core, so the next program may start. */
const longestTurnMs = 1000;

/**
 * Lets a few programs start at a time. Hundreds that start together share the cores, and all are late. Started
 * in turn, the first can work while the last still wait.
 */
export class StartLimiter {
  readonly #waiting: (() => void)[] = [];
  #free: number;

  constructor(width = availableParallelism()) {
    this.#free = width;
  }

  /** `start` resolves once its program is up. */
  async pass<Result>(start: () => Promise<Result>): Promise<Result> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    const started = Promise.resolve().then(start);
    const leave = (): void => {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#free++;
    };
    within(started, longestTurnMs).then(leave, leave);
    return started;
  }
}

// A scratch folder names its owner and the processes started for it, so that a later run can clear up even if the
// watchdog was killed too. An id is always kept with its start time, since ids are used again.

export const scratchPrefix = 'seatrial-';
export const ownerFileName = 'seatrial-owner';

interface Owner extends Identity {
  mark: string;
}

function recordOwner(scratch: string, mark: string): void {
  const owner: Owner = { ...ownIdentity(), mark };
  writeFileSync(join(scratch, ownerFileName), `${JSON.stringify(owner)}\n`, { mode: 0o600 });
}

/** The mark alone would not find Redis or PostgreSQL, which write their titles over their environment. */
function recordProcess(scratch: string, pid: number): void {
  const startTime = startTimeOf(pid);
  if (startTime) appendFileSync(join(scratch, ownerFileName), `${pid} ${startTime}\n`);
}

/** Ends the processes, and removes the scratch folders in `parent`, of this user's runs that have died. */
async function clearLeftovers(parent: string): Promise<void> {
  const folders = readdirSync(parent).filter((name) => name.startsWith(scratchPrefix));
  // One with no readable record is not known to be ours, and one that cannot be removed must not stop this run.
  await Promise.allSettled(folders.map((name) => clearIfAbandoned(join(parent, name))));
}

async function clearIfAbandoned(scratch: string): Promise<void> {
  const folder = lstatSync(scratch);
  if (!folder.isDirectory() || folder.uid !== process.getuid?.() || folder.mode & 0o022) return;
  const [first = '', ...started] = readFileSync(join(scratch, ownerFileName), 'utf8').trim().split('\n');
  const owner = JSON.parse(first) as Owner;
  const { realm, boot } = ownIdentity();
  if (owner.realm !== realm || !/^[\da-f]{16}\/$/.test(owner.mark)) return;
  if (owner.boot === boot) {
    if (isAlive(owner)) return;
    const groups = started.flatMap((line) => {
      const [pid, startTime] = line.split(' ');
      return startTime && startTimeOf(Number(pid)) === startTime ? [Number(pid)] : [];
    });
    await endTrees(groups, owner.mark);
  }
  await removeContainers(scratch);
  removeTree(scratch);
}
