// A template is a Python process that has done the imports, and forks for each trial. Its side is
// hooks/python/seatrial_host/template.py.
import { EventEmitter } from 'node:events';
import { constants } from 'node:os';
import { within } from '../../core/time.ts';
import type { Child, Exit, Program } from '../sandbox/child.ts';

/** What one trial's process is to be. */
export interface ForkRequest {
  /** With false, the template imports nothing ahead, and is itself the process. */
  forks: boolean;
  env: Readonly<Record<string, string>>;
  /** The spec's folder, or the trial's copy of it. */
  cwd: string;
  specDir: string;
  /** Without one, the process serves checks and the like. */
  agent?: { file: string; name?: string };
  /** The folder that holds the files of each trial. */
  slot?: string;
  /** Whether the template is in a sandbox, which its forks share. */
  confined?: boolean;
}

type FromTemplate =
  | { template: 'forked' }
  /** It serves this trial itself, and no other. */
  | { template: 'alone' }
  /** It cannot serve this trial: for what the user's module or a package did as it was imported, or for neither. */
  | { template: 'retired'; own: boolean; package: string | null }
  /** From a fork: the packages that it imported, and the variables that it set. */
  | { template: 'imported'; packages: string[]; changed: Record<string, string | null> }
  /** The fork has ended, and then all that it started. A negative code is a signal. */
  | { template: 'exited' | 'ended'; code: number };

/** What templates import ahead. It is learnt from trials, and only shrinks once something has proved unsafe. */
export class Imports {
  /** Whether the user's own module is among it. */
  own: boolean;
  readonly packages: string[] = [];
  readonly changed: Record<string, string | null> = {};
  #seen: Set<string> | undefined = new Set();

  constructor(own: boolean) {
    this.own = own;
  }

  learn({ packages, changed }: Extract<FromTemplate, { template: 'imported' }>): void {
    Object.assign(this.changed, changed);
    const seen = this.#seen;
    if (seen) for (const name of packages) if (seen.size < seen.add(name).size) this.packages.push(name);
  }

  /** The packages after this one may import it too. */
  stopBefore(name: string): void {
    if (this.packages.includes(name)) this.packages.length = this.packages.indexOf(name);
    this.#seen = undefined;
  }
}

/** The variables that no fork can change: Python reads them as it starts, and packages read the home as they load. */
export function readAtStart(env: ForkRequest['env']): string {
  return JSON.stringify(
    Object.entries(env).filter(([name]) => /^(PYTHON|LD_|LC_)|^(LANG|TZ|HOME|SEATRIAL_CLOCK)$/.test(name)),
  );
}

export const importLimitMs = 120_000;
/** A template that has not ended its fork by then is killed with it. */
const killPatienceMs = 2000;

export class Template {
  readonly child: Child;
  readonly #imports: Imports;
  /** What it has been asked to import so far. */
  #asked = { own: false, packages: 0 };
  #spent = false;
  #onMessage = (_message: FromTemplate | object): void => {};

  constructor(child: Child, imports: Imports) {
    this.child = child;
    this.#imports = imports;
    child.process.on('message', (message: FromTemplate | null) => {
      if (message?.template === 'imported') imports.learn(message);
      else if (message) this.#onMessage(message);
    });
  }

  /** Whether it can be asked for another fork, once the last has ended. */
  get usable(): boolean {
    const { own, packages } = this.#imports;
    return (
      this.child.running &&
      !this.#spent &&
      (own || !this.#asked.own) &&
      this.#asked.packages <= packages.length
    );
  }

  /** Undefined if it has retired, and another template must be started. A process that failed to start has ended. */
  async fork(request: ForkRequest, signal?: AbortSignal): Promise<Fork | undefined> {
    const { own, packages, changed } = this.#imports;
    const isUsed = latest.has(this.child);
    const fork = new Fork(this.child);
    const answered = new Promise<FromTemplate>((resolve) => {
      this.#onMessage = (message) => {
        if (!('template' in message)) fork.process.emit('message', message);
        else if ('code' in message) fork.noteExit(exitOf(message.code), message.template === 'ended');
        else resolve(message);
      };
    });
    // What the last fork logged as it ended belongs to no later trial.
    if (isUsed) this.child.takeStderr();
    const news = { importsOwn: own, packages: packages.slice(this.#asked.packages), changed };
    fork.process.send({ template: 'fork', ...request, ...news });
    this.#asked = { own, packages: packages.length };

    const answer = (await within(Promise.race([answered, fork.ended]), importLimitMs, signal))?.value;
    const said = answer && 'template' in answer ? answer : undefined;
    if (said?.template === 'forked') return fork;
    this.#spent = true;
    fork.alone = true;
    if (said?.template === 'alone' || (said?.template === 'retired' && said.own)) this.#imports.own = false;
    if (said?.template === 'retired' && said.package) this.#imports.stopBefore(said.package);
    if (said?.template !== 'alone') await this.child.kill();
    if (!answer)
      fork.exited = Promise.resolve({
        type: 'not-started',
        error: `its import took over ${importLimitMs / 1000}s`,
      });
    return said?.template === 'retired' ? undefined : fork;
  }
}

function exitOf(code: number): Exit {
  if (code >= 0) return { type: 'exited', code };
  const [signal = 'a signal'] =
    Object.entries(constants.signals).find(([, number]) => number === -code) ?? [];
  return { type: 'killed', signal };
}

/** One trial's process, and all that it starts. */
export class Fork implements Program {
  readonly process: EventEmitter & { pid: number | undefined; send(message: object): void };
  readonly ended: Promise<Exit>;
  exited: Promise<Exit>;
  running = true;
  /** Whether it is the template's own process. */
  alone = false;
  readonly #template: Child;
  readonly #events = new EventEmitter();
  #gone = false;

  constructor(template: Child) {
    this.#template = template;
    const { process } = template;
    this.process = Object.assign(new EventEmitter(), {
      pid: process.pid,
      // With a callback, a closed channel is no error.
      send: (message: object) => void (this.#gone || process.send?.(message, () => {})),
    });
    this.exited = new Promise((resolve) => this.#events.once('exited', resolve));
    this.ended = new Promise((resolve) => this.#events.once('ended', resolve));
    // Not with `then`, which would keep every fork in memory for as long as the template lasts.
    if (!latest.has(template)) {
      void template.exited.then((exit) => latest.get(template)?.noteExit(exit, false));
      void template.ended.then((exit) => latest.get(template)?.noteExit(exit, true));
    }
    latest.set(template, this);
    if (!template.running) void template.ended.then((exit) => this.noteExit(exit, true));
  }

  noteExit(exit: Exit, isAllGone: boolean): void {
    this.running = false;
    this.#gone ||= isAllGone;
    this.#events.emit('exited', exit);
    if (isAllGone) this.#events.emit('ended', exit);
  }

  get overLimit(): string | undefined {
    return this.#template.overLimit;
  }

  takeStderr(): string {
    return this.#template.takeStderr();
  }

  hint(log: string): string | undefined {
    return this.#template.hint(log);
  }

  members(): Promise<number[]> {
    return this.#template.members();
  }

  async kill(): Promise<Exit> {
    if (this.#gone) return this.ended;
    if (!this.alone) this.process.send({ template: 'kill' });
    if (this.alone || !(await within(this.ended, killPatienceMs))) await this.#template.kill();
    return this.ended;
  }

  async finish(ms: number, signal?: AbortSignal): Promise<Exit | undefined> {
    const exit = await within(this.ended, ms, signal);
    if (!exit) await this.kill();
    return exit?.value;
  }
}

/** Each template's last fork. */
const latest = new WeakMap<Child, Fork>();
