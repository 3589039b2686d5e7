import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { type ServicePlace, TrialPython } from '../python/trial-python.ts';
import { Mirror, TrialCopy } from '../sandbox/mirror.ts';
import { CompiledModules, TrialModules } from './trial-modules.ts';

/** What the services of one trial have of the user's project. No other trial sees what they do to it. */
export interface TrialProject {
  files: TrialCopy;
  modules: TrialModules;
  python: TrialPython;
  /** Where its Python services run. */
  servicePlace(): ServicePlace;
  /** Only once its services have stopped. */
  close(): Promise<void>;
}

/** The user's own files and code, which each trial gets afresh. */
export class Project {
  readonly mirror: Mirror;
  readonly #compiled = new CompiledModules();
  readonly #specDir: string;
  readonly #scratch: string;

  /** `named` are the files that the spec's agents and services may name. */
  constructor(specDir: string, named: readonly string[], scratch: string) {
    this.mirror = new Mirror(specDir, named, scratch);
    this.#specDir = specDir;
    this.#scratch = scratch;
  }

  /**
   * `folder` gives an empty folder of the trial's. Without one, this is for work that belongs to no trial.
   * `env` is what every program of the trial has in its environment.
   */
  open(
    folder = (name: string): string => this.#spareFolder(name),
    env: Record<string, string> = {},
  ): TrialProject {
    const files = new TrialCopy(this.mirror);
    const modules = new TrialModules(this.#compiled, files, folder);
    const python = new TrialPython(this.#specDir, env);
    return {
      files,
      modules,
      python,
      servicePlace: () => ({ cwd: files.at(this.#specDir), home: folder('home'), tmp: folder('tmp') }),
      async close() {
        modules.close();
        await python.close();
        files.giveBack();
      },
    };
  }

  #spareFolder(name: string): string {
    const path = join(this.#scratch, 'modules', name);
    mkdirSync(path, { recursive: true });
    return path;
  }
}
