import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { pause } from '../core/time.ts';
import { Child } from './child.ts';
import { killTrees, markVariable, processIds } from './process-tree.ts';

export interface Launch {
  program: string;
  args: readonly string[];
  cwd: string;
  env: Readonly<Record<string, string>>;
  /** Keep the whole of standard output, as a result. */
  keepStdout?: boolean;
  /** Open Node's message channel. */
  ipc?: boolean;
  /** Run as this user and group, which only root may ask. The user can then pass through `scratch`, but not list it. */
  uid?: number;
  gid?: number;
}

/** Starts every process of one run, and sees to it that none of them, and no scratch file, outlives the run. */
export class Supervisor {
  /** A folder for the run's temporary files. */
  readonly scratch = realpathSync(mkdtempSync(join(tmpdir(), 'seatrial-')));
  readonly #mark = `${randomBytes(8).toString('hex')}/`;
  readonly #older = new Set(processIds());
  readonly #watchdog: ChildProcess;
  readonly #watchdogEnded: Promise<unknown>;
  #started = 0;

  constructor() {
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

  start({ program, args, cwd, env, keepStdout = false, ipc = false, uid, gid }: Launch): Child {
    if (uid !== undefined) chmodSync(this.scratch, 0o711);
    const mark = `${this.#mark}${++this.#started}/`;
    const process = spawn(program, args, {
      cwd,
      env: { ...env, [markVariable]: mark },
      uid,
      gid,
      detached: true,
      stdio: ['pipe', 'pipe', 'pipe', ...(ipc ? ['ipc' as const] : [])],
    });
    const { pid } = process;
    const child = new Child(process, () => this.#killTree(pid, mark), keepStdout);
    if (pid !== undefined) {
      this.#tell(`+${pid}`);
      void child.ended.then(() => this.#tell(`-${pid}`));
    }
    return child;
  }

  /** Kills whatever still runs, and removes the scratch folder. */
  async close(): Promise<void> {
    this.#watchdog.stdin?.end();
    await this.#watchdogEnded;
  }

  async #killTree(pid: number | undefined, mark: string): Promise<void> {
    if (pid === undefined) return;
    for (let round = 0; round < 50 && killTrees([pid], mark, this.#older) > 0; round++) await pause(2);
  }

  #tell(line: string): void {
    if (this.#watchdog.stdin?.writable) this.#watchdog.stdin.write(`${line}\n`);
  }
}
