import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, mkdtempSync, realpathSync } from 'node:fs';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { endTrees, markVariable, membersOf, processIds } from '../../core/processes.ts';
import { Child, type Keeper, type Watch } from './child.ts';
import { clearLeftovers, recordOwner, recordProcess, scratchPrefix } from './leftovers.ts';
import { Ramp } from './ramp.ts';

export interface Launch extends Watch {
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
  readonly ramp = new Ramp();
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

  /** A program with its own `keeperOf` gets two more pipes, as descriptors 4 and 5, to report to that. */
  start(launch: Launch, keeperOf?: (top: ChildProcess) => Keeper): Child {
    const { program, args, cwd, env, ipc, uid, gid } = launch;
    const reports = keeperOf ? 'pipe' : 'ignore';
    if (uid !== undefined) chmodSync(this.scratch, 0o711);
    const mark = `${this.#mark}${++this.#started}/`;
    const process = spawn(program, args, {
      cwd,
      env: { ...env, [markVariable]: mark },
      uid,
      gid,
      detached: true,
      stdio: [launch.stdin ?? 'pipe', 'pipe', 'pipe', ipc ? 'ipc' : 'ignore', reports, reports],
    });
    const { pid } = process;
    const child = new Child(process, keeperOf?.(process) ?? this.#groupKeeper(pid, mark), launch);
    if (pid !== undefined) {
      this.#tell(`+${pid}`);
      if (!keeperOf) recordProcess(this.scratch, pid);
      void child.ended.then(() => this.#tell(`-${pid}`));
    }
    return child;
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

  #groupKeeper(pid: number | undefined, mark: string): Keeper {
    let killed = false;
    const kill = async (): Promise<void> => {
      if (pid !== undefined) await endTrees([pid], mark, this.#older);
      killed = true;
    };
    const members = async (): Promise<number[]> =>
      pid === undefined || killed ? [] : membersOf(pid, mark, this.#older);
    const outlast: Keeper['outlast'] = async (top, onLeftovers) => {
      const exit = await top;
      while ((await members()).length > 0) {
        onLeftovers(exit);
        await sleep(20);
      }
    };
    return { wrappers: 0, kill, sweep: kill, outlast, members, exit: (top) => top, hint: () => undefined };
  }

  #tell(line: string): void {
    if (this.#watchdog.stdin?.writable) this.#watchdog.stdin.write(`${line}\n`);
  }
}
