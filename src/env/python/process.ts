// A Python process whose functions we call. Its side is hooks/python/seatrial_host/functions.py.
import { HarnessError, messageOf } from '../../core/errors.ts';
import { isObject, type Json } from '../../core/json.ts';
import { within } from '../../core/time.ts';
import { TimeLimitError } from '../../core/user-code.ts';
import { describeExit } from '../sandbox/child.ts';
import { targetOf } from './interpreter.ts';
import { type Fork, importLimitMs } from './template.ts';

/** The job of a function, which is also its name if the spec gives none. */
export type Role = 'check' | 'monitor' | 'script' | 'app' | 'operations' | 'operation' | 'request';

/** A specifier, or the number of something that an earlier call made. */
type Target = string | number;

type FromProcess =
  | { type: 'result'; id: number; value?: Json; error?: string; answerId?: number | null; busy?: boolean }
  | { type: 'ask'; id: number; call: number; path: string; args: Json[] };

type Callbacks = Map<string, { kind: 'lazy' | 'sync' | 'async'; run: (...args: unknown[]) => unknown }>;

/** How long its threads and exit handlers have. */
const exitGraceMs = 1000;

export class PythonProcess {
  readonly #fork: Fork;
  readonly #pending = new Map<number, { resolve(value: Json): void; reject(error: unknown): void }>();
  /** By call. A service's stay, since its handlers go on using them. */
  readonly #callbacks = new Map<number, Callbacks>();
  /** What callbacks threw, by the id of the question. */
  readonly #thrown = new Map<number, unknown>();
  #calls = 0;
  /** How it ended, to follow "it". */
  death: string | undefined;

  constructor(fork: Fork) {
    this.#fork = fork;
    fork.process.on('message', (message: FromProcess) => {
      if (message.type === 'result') this.#settle(message);
      else if (message.type === 'ask') void this.#answer(message);
    });
    void fork.exited.then((exit) => {
      this.death = `${describeExit(exit)}\n${fork.takeStderr()}`.trim();
      for (const id of this.#pending.keys())
        this.#settle({ type: 'result', id, error: `its Python process ${this.death}` });
    });
  }

  /** Imports the file, and sees that it has the function. */
  async load(role: Role, specifier: string): Promise<void> {
    const target = targetOf(specifier);
    if (!(await within(this.#send({ role, ...target, loadOnly: true }, {}), importLimitMs)))
      throw new HarnessError(
        `${target.file} did not load in ${importLimitMs / 1000}s. If it starts a server or a loop, put that under: if __name__ == "__main__":`,
      );
  }

  /** The function's one argument has the fields of `context`. Its getters and functions run here, when they are used. */
  call(role: Role, target: Target, context: object): Promise<Json> {
    return this.#send(
      { role, ...(typeof target === 'string' ? targetOf(target) : { made: target }) },
      context,
    );
  }

  addVariables(env: Readonly<Record<string, string>>): this {
    this.#fork.process.send({ type: 'variables', env });
    return this;
  }

  async close(): Promise<void> {
    this.#fork.process.send({ type: 'exit' });
    await this.#fork.finish(exitGraceMs);
  }

  #send(call: { role: Role; loadOnly?: true }, context: object): Promise<Json> {
    if (this.death) return Promise.reject(new HarnessError(`its Python process ${this.death}`));
    const id = ++this.#calls;
    const { fields, callbacks } = split(context);
    this.#callbacks.set(id, callbacks);
    const kinds = Object.fromEntries([...callbacks].map(([path, { kind }]) => [path, kind]));
    return new Promise<Json>((resolve, reject) => {
      this.#pending.set(id, { resolve, reject });
      this.#fork.process.send({ type: 'call', id, ...call, fields, callbacks: kinds });
    }).finally(() => call.role === 'operations' || this.#callbacks.delete(id));
  }

  #settle({ id, value = null, error, answerId, busy }: Extract<FromProcess, { type: 'result' }>): void {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    if (error === undefined) pending?.resolve(value);
    else
      pending?.reject(this.#thrown.get(answerId ?? 0) ?? new (busy ? TimeLimitError : HarnessError)(error));
  }

  async #answer({ id, call, path, args }: Extract<FromProcess, { type: 'ask' }>): Promise<void> {
    try {
      const callback = this.#callbacks.get(call)?.get(path);
      if (!callback) throw new HarnessError(`"${path}" was used after its function had returned`);
      // None stands for an argument that is left out.
      const value = await callback.run(...args.map((given) => given ?? undefined));
      this.#fork.process.send({ type: 'answer', id, path, value });
    } catch (error) {
      this.#thrown.set(id, error);
      this.#fork.process.send({ type: 'answer', id, error: messageOf(error) });
    }
  }
}

/** Sets a context's data apart from its getters and functions. An object of functions gives `store.get` and the like. */
function split(context: object): { fields: Record<string, unknown>; callbacks: Callbacks } {
  const fields: Record<string, unknown> = {};
  const callbacks: Callbacks = new Map();
  const isFunction = (value: unknown): value is () => unknown => typeof value === 'function';
  const add = (path: string, run: () => unknown): void =>
    void callbacks.set(path, { kind: run.constructor.name === 'AsyncFunction' ? 'async' : 'sync', run });
  for (const [name, { get, value }] of Object.entries(Object.getOwnPropertyDescriptors(context))) {
    if (get) callbacks.set(name, { kind: 'lazy', run: () => get.call(context) });
    else if (isFunction(value)) add(name, value);
    else if (isObject(value) && Object.values(value).some(isFunction))
      for (const [member, run] of Object.entries(value)) add(`${name}.${member}`, run as () => unknown);
    else fields[name] = value ?? null;
  }
  return { fields, callbacks };
}
