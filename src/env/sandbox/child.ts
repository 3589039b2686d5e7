import type { ChildProcess } from 'node:child_process';
import { type EventEmitter, once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf } from '../../core/errors.ts';
import { within } from '../../core/time.ts';
import { bytes, defaultLimits, type Limits, limitPassed, wentOver } from './limits.ts';

export type Exit =
  | { type: 'exited'; code: number }
  | { type: 'killed'; signal: string }
  | { type: 'not-started'; error: string };

/** From the arguments of Node's `exit` event. */
function exitOf(code: number | null, signal: string | null): Exit {
  return code === null ? { type: 'killed', signal: signal ?? 'a signal' } : { type: 'exited', code };
}

/** `exited with code 3`, to follow the program's name. */
export function describeExit(exit: Exit): string {
  if (exit.type === 'not-started') return `could not be started: ${exit.error}`;
  return exit.type === 'exited' ? `exited with code ${exit.code}` : `was killed by ${exit.signal}`;
}

const stderrKept = 4000;
/** Turns of the event loop. It is enough to empty a pipe, and a bound in case a leftover process keeps writing. */
const mostReadingTurns = 8;

/** How many programs are being measured against their limits. */
let sampled = 0;
/** With hundreds at once, measuring each ten times a second would take half of our time. */
const sampleEveryMs = (): number => Math.max(100, 2.5 * sampled);

/** How a program's processes are held together: by a process group, or by a sandbox. */
export interface ProcessGroup {
  /** How many processes at the top of the tree are not the program's. */
  wrappers: number;
  kill(): Promise<void>;
  /** Ends whatever the program left running. */
  sweep(): Promise<void>;
  /**
   * In place of `sweep`: resolves once the program and all that it started are gone, by themselves or by `kill`.
   * If the program goes before the rest, `onLeftovers` is told how it ended.
   */
  outlast?(top: Promise<Exit>, onLeftovers: (exit: Exit) => void): Promise<void>;
  /** The program's live processes, its own included. A sandbox does not list them. */
  members?(): Promise<number[]>;
  /** How the program ended, given how the top process did and what was logged. */
  exit(top: Exit, log: string): Exit;
  /** What the log shows to have been out of the program's reach, and how to allow it. */
  hint(log: string): string | undefined;
}

export interface ChildOptions {
  /** Keep the whole of standard output, as a result. Otherwise it is a log, of which only the end is kept. */
  keepStdout?: boolean;
  /** The caller reads standard output itself, as bytes. */
  rawStdout?: boolean;
  /** Without this, only kept output is limited. */
  limits?: Limits;
  /** What the program leaves running goes on after it, until `finish` or `kill`. */
  keepLeftovers?: boolean;
  /** How many of its processes are ours, and do not count toward `limits.processes`. */
  helpers?: number;
}

/** What a process that runs a user's module has in common with a fork of one. */
export interface Program
  extends Pick<
    Child,
    'exited' | 'running' | 'overLimit' | 'takeStderr' | 'hint' | 'members' | 'kill' | 'finish'
  > {
  process: Pick<EventEmitter, 'on'> & { pid?: number; send?(message: object, done: () => void): unknown };
}

/** A running program. When it ends, everything that it started is ended too, unless `keepLeftovers` is set. */
export class Child {
  readonly process: ChildProcess;
  /** Resolves once the whole tree is gone and its output has been read. */
  readonly ended: Promise<Exit>;
  /** Resolves once the program itself is gone and its output has been read. Only kept leftovers outlast that. */
  readonly exited: Promise<Exit>;
  /** `went over limits.memory (4GB)`, if it was killed for that. */
  overLimit: string | undefined;
  /** Undefined while it runs. */
  exit: Exit | undefined;
  readonly #group: ProcessGroup;
  readonly #stdout: Buffer[] = [];
  #stderr = '';
  #outputRead = false;
  #gone = false;

  constructor(child: ChildProcess, group: ProcessGroup, options: ChildOptions) {
    const { keepStdout, rawStdout, limits, keepLeftovers, helpers = 0 } = options;
    this.process = child;
    this.#group = group;
    // A program need not read its input.
    child.stdin?.on('error', () => {});
    for (const log of keepStdout || rawStdout ? [child.stderr] : [child.stderr, child.stdout]) {
      log?.setEncoding('utf8').on('data', (text: string) => {
        this.#stderr = (this.#stderr + text).slice(-stderrKept);
      });
    }
    if (keepStdout) this.#keepStdout(limits ?? {});
    let onLeftovers = (_exit: Exit): void => {};
    const outlived = new Promise<Exit>((resolve) => {
      onLeftovers = resolve;
    });
    this.ended = this.#end(keepLeftovers ? onLeftovers : undefined);
    this.exited = Promise.race([this.ended, outlived.then((exit) => this.#exitEarly(exit))]);
    if (limits) this.#holdTo(limits, helpers);
  }

  get running(): boolean {
    return this.exit === undefined;
  }

  stdout(): string {
    return Buffer.concat(this.#stdout).toString();
  }

  /** What `takeStderr` would give, left in place. */
  get log(): string {
    return this.#stderr;
  }

  /** Tells of its kept output and of its log, from their start, as they come. */
  follow(onOutput: (bytes: Buffer) => void, onLog: (text: string) => void): void {
    onOutput(Buffer.concat(this.#stdout));
    onLog(this.#stderr);
    this.process.stdout?.on('data', (bytes: Buffer) => this.overLimit || onOutput(bytes));
    this.process.stderr?.on('data', onLog);
  }

  /** The end of what it has logged since this was last called. */
  takeStderr(): string {
    const text = this.#stderr.trim();
    this.#stderr = '';
    return text;
  }

  /** A sentence on what a sandbox kept from the program, if its log shows that. */
  hint(log: string): string | undefined {
    return this.#group.hint(log);
  }

  /** The ids of its live processes, orphans included. Empty in a sandbox. */
  async members(): Promise<number[]> {
    return (await this.#group.members?.()) ?? [];
  }

  async kill(): Promise<Exit> {
    if (!this.#gone) await this.#group.kill();
    return this.ended;
  }

  /** Waits for the whole tree to end, and kills it if the time passes or the signal aborts first. */
  async finish(ms: number, signal: AbortSignal): Promise<Exit | undefined> {
    const exit = await within(this.ended, ms, signal);
    if (!exit) await this.kill();
    return exit?.value;
  }

  #keepStdout(limits: Limits): void {
    let room = bytes(limits.output ?? defaultLimits.output);
    this.process.stdout?.on('data', (chunk: Buffer) => {
      // What a leftover prints is no part of the program's result.
      if (this.#outputRead) return;
      room -= chunk.length;
      if (room >= 0) this.#stdout.push(chunk);
      else this.#stopFor('output', limits);
    });
  }

  #holdTo(limits: Limits, helpers: number): void {
    const allowed = { ...limits, processes: (limits.processes ?? defaultLimits.processes) + helpers };
    const { pid } = this.process;
    const sample = (): void => {
      const passed = pid && !this.#gone && limitPassed(pid, this.#group.wrappers, allowed);
      if (passed) this.#stopFor(passed, limits);
      timer = setTimeout(sample, sampleEveryMs());
    };
    sampled++;
    let timer = setTimeout(sample, sampleEveryMs());
    void this.ended.then(() => {
      sampled--;
      clearTimeout(timer);
    });
  }

  #stopFor(limit: keyof Limits, limits: Limits): void {
    if (this.overLimit) return;
    this.overLimit = wentOver(limit, limits);
    void this.kill();
  }

  /** Leftovers may hold the pipes open, so the program's output has all been read once none comes in a turn. */
  async #exitEarly(exit: Exit): Promise<Exit> {
    for (let turn = 0, seen = -1; turn < mostReadingTurns && seen < this.#stdout.length; turn++) {
      seen = this.#stdout.length;
      // The first may come before the event loop next looks at the pipes.
      await nextTurn();
      await nextTurn();
    }
    this.#outputRead = true;
    this.exit = this.#group.exit(exit, this.#stderr);
    return this.exit;
  }

  async #end(onLeftovers?: (exit: Exit) => void): Promise<Exit> {
    const closed = new Promise((resolve) => this.process.once('close', resolve));
    const top = once(this.process, 'exit').then(
      ([code, signal]) => exitOf(code, signal),
      (error: unknown): Exit => ({ type: 'not-started', error: messageOf(error) }),
    );
    const outlasting = onLeftovers && this.#group.outlast?.(top, onLeftovers);
    const exit = await top;
    this.exit = exit;
    await outlasting;
    this.#gone = true;
    if (!outlasting) await this.#group.sweep();
    // The pipes stay open only if a descendant that could not be found still holds them.
    // Many short waits, since on a busy machine one long one can pass before the pipes are ever read.
    for (let wait = 0; wait < 20; wait++) if (await within(closed, 100)) break;
    for (const pipe of this.process.stdio) pipe?.destroy();
    this.exit = this.#group.exit(exit, this.#stderr);
    return this.exit;
  }
}

/** A sentence about a program, and under it what the program logged. */
export function withLog(sentence: string, child: Child): string {
  return `${sentence}\n${child.takeStderr()}`.trim();
}
