import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { messageOf } from '../core/errors.ts';
import { within } from '../core/time.ts';

export type Exit =
  | { type: 'exited'; code: number }
  | { type: 'killed'; signal: string }
  | { type: 'not-started'; error: string };

/** From the arguments of Node's `exit` event. */
export function exitOf(code: number | null, signal: string | null): Exit {
  return code === null ? { type: 'killed', signal: signal ?? 'a signal' } : { type: 'exited', code };
}

/** `exited with code 3`, to follow the name of what did. */
export function describeExit(exit: Exit): string {
  if (exit.type === 'not-started') return `could not be started: ${exit.error}`;
  return exit.type === 'exited' ? `exited with code ${exit.code}` : `was killed by ${exit.signal}`;
}

const stderrKept = 4000;
const stdoutLimitBytes = 16 * 1024 * 1024;

/** A running program. When it ends, for any reason, everything that it started is ended too. */
export class Child {
  readonly process: ChildProcess;
  /** Resolves once the whole tree is gone and its output has been read. */
  readonly ended: Promise<Exit>;
  /** True if it was killed for writing too much to a standard output that is being kept. */
  flooded = false;
  /** Undefined while it runs. */
  exit: Exit | undefined;
  readonly #killTree: () => Promise<void>;
  readonly #stdout: Buffer[] = [];
  #stderr = '';

  /** Without `keepStdout`, standard output is a log like standard error, and only the end of both is kept. */
  constructor(child: ChildProcess, killTree: () => Promise<void>, keepStdout: boolean) {
    this.process = child;
    this.#killTree = killTree;
    // A program need not read its input.
    child.stdin?.on('error', () => {});
    for (const log of keepStdout ? [child.stderr] : [child.stderr, child.stdout]) {
      log?.setEncoding('utf8').on('data', (text: string) => {
        this.#stderr = (this.#stderr + text).slice(-stderrKept);
      });
    }
    if (keepStdout) this.#keepStdout();
    this.ended = this.#end();
  }

  get running(): boolean {
    return this.exit === undefined;
  }

  stdout(): string {
    return Buffer.concat(this.#stdout).toString();
  }

  /** The end of what it has logged since this was last called. */
  takeStderr(): string {
    const text = this.#stderr.trim();
    this.#stderr = '';
    return text;
  }

  async kill(): Promise<Exit> {
    if (this.running) await this.#killTree();
    return this.ended;
  }

  /** Waits for the program to end, and kills it if the time passes or the signal aborts first. */
  async finish(ms: number, signal: AbortSignal): Promise<Exit | undefined> {
    const exit = await within(this.ended, ms, signal);
    if (!exit) await this.kill();
    return exit?.value;
  }

  #keepStdout(): void {
    let size = 0;
    this.process.stdout?.on('data', (bytes: Buffer) => {
      size += bytes.length;
      if (size <= stdoutLimitBytes) this.#stdout.push(bytes);
      else if (!this.flooded) {
        this.flooded = true;
        void this.kill();
      }
    });
  }

  async #end(): Promise<Exit> {
    const closed = new Promise((resolve) => this.process.once('close', resolve));
    const exit = await once(this.process, 'exit').then(
      ([code, signal]) => exitOf(code, signal),
      (error: unknown): Exit => ({ type: 'not-started', error: messageOf(error) }),
    );
    this.exit = exit;
    await this.#killTree();
    // The pipes stay open only if a descendant that could not be found still holds them.
    await within(closed, 2000);
    for (const pipe of this.process.stdio) pipe?.destroy();
    return exit;
  }
}

/** A sentence about a program, and under it what the program logged. */
export function withLog(sentence: string, child: Child): string {
  return `${sentence}\n${child.takeStderr()}`.trim();
}
