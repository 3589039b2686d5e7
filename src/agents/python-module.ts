import { relative, resolve } from 'node:path';
import { realPath } from '../core/paths.ts';
import { activated, hostArguments, interpreterFor, targetOf } from '../env/python/interpreter.ts';
import { type Fork, Imports, readAtStart, Template } from '../env/python/template.ts';
import type { Limits } from '../env/sandbox/limits.ts';
import type { Launch } from '../env/sandbox/supervisor.ts';
import type { SlotContext, TurnContext } from './agent-kind.ts';

interface Options {
  module: string;
  isolate?: boolean;
  fork?: boolean;
  limits?: Limits;
}

/** By agent, so that what one slot has learnt serves the others. */
const importsOf = new WeakMap<Options, Imports>();

/** Starts a Python agent's process for each trial of one slot: by a fork where it can, and afresh otherwise. */
export class PythonModule {
  readonly #options: Options;
  readonly #context: SlotContext;
  readonly #imports: Imports;
  #found: string | undefined;
  #template: Template | undefined;
  /** The variables that the template's interpreter read as it started. */
  #startedWith = '';

  constructor(options: Options, context: SlotContext) {
    this.#options = options;
    this.#context = context;
    this.#imports = importsOf.get(options) ?? new Imports(true);
    importsOf.set(options, this.#imports);
  }

  /** The turn's variables, as the agent is to have them. */
  envOf(turn: TurnContext): Record<string, string> {
    return turn.inContainer ? turn.env : activated(turn.env, this.#interpreter);
  }

  async start(turn: TurnContext): Promise<Fork> {
    const { module, isolate = true, fork = true, limits = {} } = this.#options;
    const { specDir, slotDir, supervisor, sources, gateway } = this.#context;
    const target = targetOf(module);
    const program = turn.inContainer ? 'python3' : this.#interpreter;
    const launch = {
      program,
      args: hostArguments,
      cwd: turn.inContainer ? turn.dir : specDir,
      env: this.envOf(turn),
      ipc: true,
      keepLeftovers: true,
    };
    const isolated = { ...launch, named: [program, ...sources], limits };
    const file = resolve(specDir, target.file);
    const request = {
      agent: { ...target, file: turn.inContainer ? file : relative(specDir, file) },
      specDir: realPath(specDir) ?? specDir,
      slot: slotDir,
    };
    for (;;) {
      const calls = gateway.steps.length;
      let started: Fork | undefined;
      // After a crash, an import may well look for what the first process left behind.
      if (isolate && fork && turn.keep && turn.again !== 'restarted') {
        const { template, env, cwd, confined } = await this.#templateFor(
          { ...isolated, helpers: 1 },
          turn.keep,
        );
        started = await template.fork({ ...request, forks: true, env, cwd, confined }, turn.signal);
      } else {
        const child = isolate ? await turn.exec(isolated) : supervisor.start(launch);
        started = await new Template(child, new Imports(false)).fork(
          { ...request, forks: false, env: {}, cwd: '.' },
          turn.signal,
        );
      }
      // An import that calls a service must do so in every trial.
      if (gateway.steps.length > calls) this.#imports.own = false;
      if (started) return started;
    }
  }

  async close(): Promise<void> {
    await this.#template?.child.kill();
    this.#template = undefined;
  }

  get #interpreter(): string {
    this.#found ??= interpreterFor(this.#options.module, this.#context.specDir);
    return this.#found;
  }

  async #templateFor(launch: Launch, keep: NonNullable<TurnContext['keep']>) {
    const startsWith = readAtStart(launch.env);
    if (!this.#template?.usable || this.#startedWith !== startsWith) await this.close();
    this.#startedWith = startsWith;
    const { child, ...place } = await keep(launch, this.#template?.child);
    if (child !== this.#template?.child) this.#template = new Template(child, this.#imports);
    return { template: this.#template, ...place };
  }
}
