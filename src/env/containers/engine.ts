import { randomBytes } from 'node:crypto';
import { basename } from 'node:path';
import type { Readable } from 'node:stream';
import { HarnessError } from '../../core/errors.ts';
import { findProgram } from '../../core/paths.ts';
import { type Child, describeExit } from '../sandbox/child.ts';
import type { Launch, Supervisor } from '../sandbox/supervisor.ts';
import { recordEngine, runLabel } from './leftovers.ts';

const answerMs = 30_000;
const never = new AbortController().signal;

/** `reason` is a clause, and `remedy` a sentence. */
export interface NoEngine {
  reason: string;
  remedy: string;
}

/** Docker or Podman, through its own client. So its contexts, logins and virtual machine apply as they do for the user. */
export class Engine {
  /** The client's name, for messages. */
  readonly name: string;
  /** Whatever a run makes has this in its name and its label. */
  readonly id = randomBytes(6).toString('hex');
  version = '';
  /** As Go names it, such as `linux/arm64`. */
  platform = '';
  readonly #program: string;
  readonly #supervisor: Supervisor;
  #made = 0;

  /** The first client whose engine answers, unless SEATRIAL_ENGINE names one. */
  static async find(supervisor: Supervisor): Promise<Engine | NoEngine> {
    const { SEATRIAL_ENGINE: chosen, PATH } = process.env;
    const names = chosen ? [chosen] : ['docker', 'podman'];
    let silent: NoEngine | undefined;
    for (const program of names.flatMap((name) =>
      name.includes('/') ? name : (findProgram(name, PATH) ?? []),
    )) {
      const engine = new Engine(program, supervisor);
      const complaint = await engine.#identify();
      if (complaint === undefined) return engine;
      silent ??= {
        reason: `${engine.name} is installed, but its engine does not answer (${complaint})`,
        remedy: `Start it, as with Docker Desktop, "sudo systemctl start docker" or "podman machine start", until "${engine.name} info" works.`,
      };
    }
    if (silent) return silent;
    if (chosen)
      return {
        reason: `SEATRIAL_ENGINE names "${chosen}", which is not on the PATH`,
        remedy: 'Set it to docker or podman, or unset it.',
      };
    const install =
      process.platform === 'darwin'
        ? 'brew install podman, then podman machine init --now'
        : 'sudo apt install podman';
    return { reason: 'neither docker nor podman is on the PATH', remedy: `Install one: ${install}` };
  }

  private constructor(program: string, supervisor: Supervisor) {
    this.name = basename(program);
    this.#program = program;
    this.#supervisor = supervisor;
  }

  /** The label by which whatever this run made is removed, even after a kill. Ask for it before making anything. */
  get label(): string {
    recordEngine(this.#supervisor.scratch, this.#program, this.id);
    return `${runLabel}=${this.id}`;
  }

  newName(kind: string): string {
    return `seatrial-${this.id}-${kind}-${++this.#made}`;
  }

  /** The client gets the user's whole environment, which says where the engine is. None of it reaches a container. */
  start(
    args: readonly string[],
    options: Partial<Pick<Launch, 'cwd' | 'env' | 'keepStdout' | 'rawStdout'>> = {},
  ): Child {
    const env = { ...(process.env as Record<string, string>), ...options.env };
    return this.#supervisor.startClient({ program: this.#program, args, cwd: '/', ...options, env });
  }

  /** Gives what the client printed. It rejects with the client's complaint. */
  async run(
    args: readonly string[],
    {
      input,
      ms,
      signal = never,
      ...options
    }: { input?: Readable | string; ms?: number; signal?: AbortSignal; cwd?: string } = {},
  ): Promise<string> {
    const child = this.start(args, { ...options, keepStdout: true });
    const { stdin } = child.process;
    let unsent: Error | undefined;
    if (typeof input !== 'object') stdin?.end(input);
    else if (stdin)
      input
        .once('error', (error) => {
          unsent = error;
          void child.kill();
        })
        .pipe(stdin);
    const exit = await child.finish(ms ?? 3_600_000, signal);
    if (unsent) throw new HarnessError(unsent.message);
    if (exit?.type === 'exited' && exit.code === 0) return child.stdout().trim();
    const ending = exit ? describeExit(exit) : 'did not finish in time';
    throw new HarnessError((exit && child.takeStderr()) || `"${this.name} ${args[0]}" ${ending}`);
  }

  /** Gives the complaint, if the engine does not answer. */
  async #identify(): Promise<string | undefined> {
    type Side = { Version?: string; OsArch?: string; Os?: string; Arch?: string } | null;
    try {
      const text = await this.run(['version', '--format', '{{json .}}'], { ms: answerMs });
      // Podman on Linux has no server.
      const { Server, Client } = JSON.parse(text) as Record<string, Side>;
      const { Version = '', OsArch, Os, Arch } = Server ?? Client ?? {};
      this.version = Version;
      this.platform = OsArch ?? `${Os}/${Arch}`;
      return undefined;
    } catch (error) {
      return (error as Error).message.trim().split('\n').at(-1);
    }
  }
}
